"""What git knows of a checkout at the time when a page was written. Its answers are remembered."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from pensieve.core.lossless import as_bytes
from pensieve.sources.files.reading import decode_text
from pensieve.sources.git.checkout import Checkout
from pensieve.sources.git.command import BRIEF_SECONDS, git, records

_MOST_COMMITS, _LATEST_OF_A_FILE, _MOST_FILES = 20_000, 12, 400
_MOST_BYTES = 2_000_000
_NOT_THE_FILE = ("version https://git-lfs", "\0")


class Commit(NamedTuple):
    id: str
    authored: int
    committed: int


def head_stamp(checkout: Checkout) -> tuple[int, ...]:
    """Return a value that differs after a commit, a pull or a switch of branch."""
    files = [os.path.join(checkout.git_dir, name) for name in ("HEAD", "logs/HEAD", "index")]
    return tuple(os.stat(each).st_mtime_ns for each in files if os.path.exists(each))


class Past:
    """Each `stamp` is there only to be part of what an answer is remembered under."""

    def __init__(self) -> None:
        self._timeline = lru_cache(16)(_timeline)
        self.text = lru_cache(64)(_text)
        self.changed = lru_cache(64)(_changed)
        self.naming = lru_cache(1000)(_naming)
        self.touching = lru_cache(1000)(_touching)

    def base(self, checkout: Checkout, moment: float) -> Commit | None:
        """Return the last commit of this branch from before a moment."""
        timeline = self._timeline(checkout.root, head_stamp(checkout))
        return next((e for e in timeline if is_before(checkout, e, e.committed, moment)), None)


def is_before(checkout: Checkout, commit: Commit, time: int, moment: float) -> bool:
    if time == int(moment):
        # Git counts whole seconds, and an agent does several things in one.
        with suppress(OSError):
            made = os.path.join(checkout.common_dir, "objects", commit.id[:2], commit.id[2:])
            return os.stat(made).st_mtime <= moment
    return time <= moment


def was_made_here(checkout: Checkout, commit: Commit) -> bool:
    """Go by the reflog. Anything else came from another machine, or was rewritten."""
    asked = ("log", "-g", "--all", "-n", "2000", "--grep-reflog=^commit", "--format=%H")
    return commit.id in _git(checkout.root, *asked)


def _git(root: str, *arguments: str, reads_files: bool = False) -> str:
    literally = ("--literal-pathspecs", *arguments)
    return git(root, *literally, seconds=BRIEF_SECONDS, reads_files=reads_files)


def _commits(root: str, *arguments: str) -> tuple[Commit, ...]:
    lines = _git(root, "log", "--format=%H %at %ct", *arguments).splitlines()
    return tuple(Commit(id, int(a), int(c)) for id, a, c in map(str.split, lines))


def _timeline(root: str, stamp: object) -> tuple[Commit, ...]:
    return _commits(root, "--first-parent", f"-n{_MOST_COMMITS}", "--ignore-missing", "HEAD", "--")


def _touching(root: str, path: str, base: str, where: str, stamp: object) -> tuple[Commit, ...]:
    """Return the latest commits to change a file, among those that `base` does not have."""
    return _commits(root, f"-n{_LATEST_OF_A_FILE}", "--full-history", where, f"^{base}", "--", path)


def _text(root: str, commit: str, path: str) -> str | None:
    """None if there was no such file, or what git holds cannot be compared with a working file."""
    fields = _git(root, "ls-tree", "-l", commit, "--", path).split()
    if not (fields and fields[0].startswith("100") and int(fields[3]) <= _MOST_BYTES):
        return None
    text = decode_text(as_bytes(_git(root, "cat-file", "blob", fields[2])))
    return None if text.startswith(_NOT_THE_FILE) else text


def _changed(root: str, commit: str, stamp: object) -> dict[str, str]:
    """Return `D` or `M` for each file of a commit that the working tree lacks or has otherwise."""
    asked = ("diff-index", "-z", "--name-status", "--ignore-submodules", "--diff-filter=DM")
    fields = records(_git(root, *asked, commit, "--", reads_files=True))
    return dict(zip(fields[1::2], fields[::2], strict=True))


def _naming(root: str, commit: str, names: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Return those of some files that had any of some words."""
    words = [part for name in names for part in ("-e", name)]
    among = paths if len(paths) <= _MOST_FILES else ()
    asked = ("grep", "-z", "-l", "-w", "-F", "-I", "--no-color", *words, commit, "--", *among)
    found = {each.removeprefix(f"{commit}:") for each in records(_git(root, *asked))}
    return [each for each in paths if each in found]
