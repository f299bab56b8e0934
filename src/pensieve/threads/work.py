"""Sorts what a session did by the clone that it was done in."""

import ntpath
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pensieve.threads.lines import NONE, Lines, Marks, found_in
from pensieve.threads.trace import Deed, Write, unpack

_MOST_PIECES = 50


class Home(NamedTuple):
    """A clone, with all its worktrees."""

    id: str
    """Its shared git folder. For one that is gone, the folder that it was in."""
    root: str
    exists: bool
    repo: str = ""
    """What all clones of the same remote share."""


class Spot(NamedTuple):
    home: Home
    checkout: str
    """The root of the working tree, which may be gone."""
    is_guess: bool = False
    """The folder is gone, and only its name suggests this clone."""
    inner: str = ""
    """The folder's path within the working tree."""


Locate = Callable[[str, str, str], Spot | None]
"""Takes a folder, and the session's own folder and branch. None is outside any repo."""


@dataclass(slots=True)
class Edited:
    time: float
    branch: str
    lines: Marks = NONE
    """Those that the session wrote and did not itself replace."""
    pieces: tuple[bytes, ...] = ()
    late: Marks = NONE
    """Those written after its last commit."""
    is_before_a_commit: bool = False
    is_whole_file: bool = False

    def take(self, write: Write, branch: str, *, is_late: bool) -> None:
        added, undone = unpack(write.added), unpack(write.removed)
        kept = self.lines - undone if write.how == "part" else NONE
        # Taking out lines of its own, which may never have been committed, leaves no trace.
        is_own = (
            write.is_removal and kept != self.lines and not (is_late and self.is_before_a_commit)
        )
        self.lines = kept if is_own else kept | added
        self.late |= added if is_late else NONE
        self.is_whole_file = write.how == "whole" or (self.is_whole_file and write.how == "part")
        self.time, self.branch, self.is_before_a_commit = write.time, branch, not is_late
        self.pieces = (*self.pieces, *write.pieces)[-_MOST_PIECES:]

    def among(self, places: Iterable[Lines]) -> Marks:
        return found_in(self.lines, self.pieces, places)


@dataclass(slots=True)
class Work:
    """What one thread did in one clone. Two are equal when git would be asked the same."""

    started: float
    is_guess: bool = False
    checkouts: dict[str, None] = field(default_factory=dict)
    branches: dict[str, float] = field(default_factory=dict)
    """Those that it wrote to, with the time that it last did."""
    edits: dict[tuple[str, str], Edited] = field(default_factory=dict)
    """By checkout and path."""
    commits: list[Deed] = field(default_factory=list)
    pushes: dict[str, float] = field(default_factory=dict)
    pulls: list[str] = field(default_factory=list)


class Sorted(NamedTuple):
    works: dict[Home, Work]
    outside: list[str]
    """The files written that are in no repo."""


def sort_work(
    writes: Iterable[Write], deeds: Iterable[Deed], started: float, locate: Locate
) -> Sorted:
    works: dict[Home, Work] = {}
    outside: dict[str, None] = {}

    def work_at(spot: Spot, branch: str, time: float) -> Work:
        work = works.setdefault(spot.home, Work(started, spot.is_guess))
        work.checkouts[spot.checkout] = None
        if branch:
            work.branches[branch] = max(work.branches.get(branch, 0), time)
        return work

    places = [(each, locate(each.folder or each.cwd, each.cwd, each.branch)) for each in deeds]
    last_commits = {s.home: d.time for d, s in places if s and d.kind in ("commit", "amend")}
    for write in writes:
        is_link = write.how != "undo" and write.path.isprintable() and os.path.islink(write.path)
        folder, name = ntpath.split(os.path.realpath(write.path) if is_link else write.path)
        spot = locate(folder, write.cwd, write.branch)
        path = f"{spot.inner}/{name}".removeprefix("/") if spot else ""
        if write.how == "undo":
            outside.pop(write.path, None)
            whole = locate(write.path, write.cwd, write.branch)
            if whole and (work := works.get(whole.home)):
                _undo(work, whole.checkout, whole.inner)
        elif not (spot and path) or path.startswith(".git/"):
            outside[write.path] = None
        else:
            branch = _branch(write.branch) if _is_at(spot, write, locate) else ""
            edits = work_at(spot, branch, write.time).edits
            edited = edits.setdefault((spot.checkout, path), Edited(write.time, branch))
            edited.take(write, branch, is_late=write.time > last_commits.get(spot.home, 0))

    for deed, spot in places:
        if not spot:
            continue
        branch = _branch(deed.branch)
        # A command that went to an unknown folder may have been in another repo altogether.
        # And what is pushed may be a tag, or another's branch.
        is_written = deed.folder and deed.kind != "push"
        work = work_at(spot, branch if is_written else "", deed.time)
        if deed.kind == "push":
            work.pushes[branch] = deed.time
        elif deed.kind == "pull":
            work.pulls.append(deed.name)
        elif deed.kind != "create":
            if deed.kind == "amend" and work.commits and work.commits[-1].branch == deed.branch:
                work.commits.pop()
            work.commits.append(deed)
    return Sorted(works, list(outside))


def _branch(name: str) -> str:
    """Claude Code gives `HEAD` when it is detached, and outside a repo."""
    return "" if name == "HEAD" else name


def _is_at(spot: Spot, write: Write, locate: Locate) -> bool:
    own = locate(write.cwd, write.cwd, write.branch)
    return own is not None and own.checkout == spot.checkout


def _undo(work: Work, checkout: str, removed: str) -> None:
    """The files stay on the thread, since deleting a tracked one is a change too."""
    for (root, path), edited in work.edits.items():
        if root == checkout and (not removed or f"{path}/".startswith(f"{removed}/")):
            edited.lines = NONE
