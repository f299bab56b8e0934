"""What a repo's own folder shows without running git."""

import os
import re
import time
from contextlib import suppress
from typing import NamedTuple

from pensieve.core.lossless import as_text
from pensieve.core.paths import ancestors, changed_ns

_SETTLING_NANOSECONDS = 20_000_000
"""File times move in ticks, so a change this soon after another may leave them as they were."""
_SHARED = ("config", "packed-refs", "shallow", "reftable", "logs/refs/stash", "info/exclude")
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_START": "bisect",
}
_MOVE = re.compile(r"^([0-9a-f]++) ([0-9a-f]++) [^\t\n]*? (\d++) [+-]\d++\t(.*)", re.MULTILINE)
_BRANCH_IN_OPERATION = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def text_of(*path: str) -> str:
    with suppress(OSError):
        if os.path.isfile(name := os.path.join(*path)):
            with open(name, "rb") as file:
                return as_text(file.read()).strip()
    return ""


def is_root(folder: str) -> bool:
    marker = os.path.join(folder, ".git")
    return os.path.isfile(marker) or os.path.isfile(os.path.join(marker, "HEAD"))


def find_root(folder: str) -> str | None:
    """Return the working tree around a folder.

    A home folder kept in git (for its dotfiles) does not make one repo of everything below it.
    """
    root = next((each for each in ancestors(folder) if is_root(each)), None)
    return None if root != folder and root == os.path.realpath(os.path.expanduser("~")) else root


def git_dirs(root: str) -> tuple[str, str]:
    """Return a working tree's own git folder, and the one that its clone shares."""
    own = os.path.join(root, text_of(root, ".git").removeprefix("gitdir: ") or ".git")
    return os.path.realpath(own), os.path.realpath(os.path.join(own, text_of(own, "commondir")))


def operation_in(git_dir: str) -> tuple[str, str]:
    """Return what git is halfway through, if anything, and the branch that it left for that."""
    found = (
        name for file, name in _OPERATIONS.items() if os.path.exists(os.path.join(git_dir, file))
    )
    if not (operation := next(found, "")):
        return "", ""
    left = next(filter(None, (text_of(git_dir, file) for file in _BRANCH_IN_OPERATION)), "")
    return operation, "" if left == "detached HEAD" else left.removeprefix("refs/heads/")


def has_own_refs(git_dir: str) -> bool:
    """Tell whether a linked worktree's git folder holds history that would go with it."""
    folders = (os.path.join(git_dir, name) for name in ("refs", "modules"))
    return any(files for folder in folders for _, _, files in os.walk(folder))


class Move(NamedTuple):
    """A line of a reflog."""

    old: str
    new: str
    time: float
    message: str


def reflog(git_dir: str, ref: str) -> list[Move]:
    """Oldest first. Empty where reflogs are off, or are kept in a reftable."""
    return moves_in(text_of(git_dir, "logs", ref))


def moves_in(text: str) -> list[Move]:
    found = _MOVE.findall(text)
    return [Move(old, new, float(time), message) for old, new, time, message in found]


def refs_stamp(common_dir: str) -> object:
    """Return a value that changes with any ref, the config, or a worktree's HEAD or index.

    Git renames such files into place, so a folder's time stands for all that is in it.
    """
    paths = [common_dir, *(f"{common_dir}/{each}" for each in ("HEAD", "refs", *_SHARED))]
    paths += _folders_below(f"{common_dir}/refs/heads", deep=True)
    paths += _folders_below(f"{common_dir}/refs/remotes", deep=True)
    paths += _folders_below(f"{common_dir}/worktrees", deep=False)
    return _stamp(paths)


def settled_refs_stamp(common_dir: str) -> object:
    """Wait out a change that was made a moment ago, so that the stamp can be compared later."""
    if not isinstance(stamp := refs_stamp(common_dir), int):
        time.sleep(_SETTLING_NANOSECONDS / 1e9)
        return refs_stamp(common_dir)
    return stamp


def index_stamp(git_dir: str) -> object:
    return _stamp([os.path.join(git_dir, "index")])


def files_stamp(*paths: str) -> object:
    return _stamp(list(paths))


def lasting_stamp(path: str) -> str:
    """Return a value that changes with a file, and that another run can compare."""
    try:
        status = os.stat(path)
    except OSError:
        return "-"
    return f"{status.st_size}:{changed_ns(status)}"


def _folders_below(folder: str, *, deep: bool) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            inner = [each.path for each in entries if each.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    if deep:
        inner = [path for each in inner for path in _folders_below(each, deep=True)]
    return [folder, *inner]


def _stamp(paths: list[str]) -> object:
    now, marks = time.time_ns(), []
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        if 0 <= now - changed_ns(status) < _SETTLING_NANOSECONDS:
            return object()
        marks.append((path, status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_size))
    return hash(frozenset(marks))
