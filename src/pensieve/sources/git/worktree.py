"""What a working tree holds that no commit does, and the one write that Pensieve makes."""

import os
from typing import NamedTuple

from pensieve.core.errors import GitError
from pensieve.sources.git.checkout import is_root
from pensieve.sources.git.command import BRIEF_SECONDS, git, readable, records

# Looking into a submodule would run git under that repo's own config.
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty")
_CHECKOUT_SECONDS = 600


class Status(NamedTuple):
    changed: tuple[str, ...]
    untracked: tuple[str, ...]
    """A repo within this one is given as its folder, with a final slash."""
    ignored: tuple[str, ...]
    """A folder that a rule matches stands for all that is in it, and ends with a slash."""


def status(root: str) -> Status:
    options = ("--untracked-files=all", "--ignored=matching")
    output = git(root, *_STATUS, *options, reads_files=True, seconds=BRIEF_SECONDS)
    found: dict[str, list[str]] = {"": [], "??": [], "!!": []}
    for record in records(readable(output)):
        found.get(record[:2], found[""]).append(record[3:])
    return Status(*map(tuple, found.values()))


def folders(root: str) -> tuple[set[str], list[str]]:
    """Return those that hold files, and the outermost untracked ones, which may be empty."""
    asked = ("ls-files", "-z", "--cached", "--others", "--directory", "--exclude-standard")
    paths = records(git(root, *asked, seconds=BRIEF_SECONDS))
    untracked = [path[:-1] for path in paths if path.endswith("/")]
    return {path.rstrip("/").rpartition("/")[0] for path in paths}, untracked


def beyond_status(root: str) -> list[str]:
    """Return the paths whose changes `status` would not show: submodules, and flagged files."""
    found = []
    for record in records(git(root, "ls-files", "-z", "-v", "--stage", seconds=BRIEF_SECONDS)):
        fields, _, path = record.partition("\t")
        flag, mode = fields.split()[:2]
        place = os.path.join(root, path)
        is_flagged = (flag == "S" or flag.islower()) and os.path.lexists(place)
        if is_flagged or (mode == "160000" and os.path.isdir(place) and os.listdir(place)):
            found.append(readable(path))
    return found


def add_worktree(root: str, folder: str, branch: str, start: str | None) -> None:
    """Check a branch out in a new folder. With `start`, a commit id, the branch is made there."""
    arguments = (
        ("--no-track", "-b", branch, "--", folder, start) if start else ("--", folder, branch)
    )
    git(root, "worktree", "add", *arguments, reads_files=True, seconds=_CHECKOUT_SECONDS)
    if not is_root(folder):
        raise GitError(f"git could not make the worktree {folder}.")
