"""Follows the lines that a session wrote in one file to the commits and stashes they are in."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from pensieve.core.paths import join
from pensieve.threads.clone import Clone, Made, lines_in
from pensieve.threads.lines import NONE, Marks, mostly_in
from pensieve.threads.trees import Tree
from pensieve.threads.work import Edited

_TICK_SECONDS = 2
_MOST_FILES_SEARCHED = 200


@dataclass(slots=True)
class Traced:
    checkout: str
    path: str
    edited: Edited
    in_trunk: list[Made] = field(default_factory=list)
    """The trunks' commits that have its lines, if they have most of them."""
    dirty: list[str] = field(default_factory=list)
    """The uncommitted files that are its: itself, or those that it was moved to."""
    stashes: list[str] = field(default_factory=list)
    is_found: bool = False
    """Most of its lines are in a commit, a stash or the working tree, or git ignores the file."""
    is_whole: bool = False
    """All of its lines are in commits."""
    has_lost_end: bool = False
    """What it wrote after its last commit is nowhere."""


@dataclass(frozen=True, slots=True)
class Search:
    """Where one thread's lines may be."""

    clone: Clone
    since: float
    off_trunk: Callable[[], list[Made]]
    """The commits that are known to be the thread's, and are in no trunk."""
    adopt: Callable[[Callable[[list[Made]], bool]], object]
    """Gives the thread a branch whose commits pass a test."""

    def trace(self, traced: Traced, tree: Tree | None, *, is_last: bool) -> Traced:
        """`is_last` says that no later session edited the file."""
        path, edited = traced.path, traced.edited
        history = self.clone.history(path, self.since)

        def among(commits: Iterable[Made]) -> Marks:
            return edited.among(lines_in(commits, path))

        lines = edited.lines
        if edited.is_whole_file:
            # The transcript does not say which lines were there already.
            lines -= self.clone.lines_of(path) - among(history)
        is_dirty = bool(tree and tree.is_dirty(path))
        waiting = edited.among([tree.added(path)]) if tree and is_dirty else NONE
        if rest := lines - among([*history, *self.off_trunk()]) - waiting:
            self.adopt(lambda theirs: mostly_in(rest, among(theirs)))
        commits = [*history, *self.off_trunk()]
        committed = among(commits)

        if tree and is_dirty:
            is_later = any(
                path in c.lines and c.time >= edited.time - _TICK_SECONDS for c in commits
            )
            is_gone_by = edited.is_before_a_commit or not lines or mostly_in(lines, committed)
            is_there = bool(waiting) or (
                edited.is_whole_file and tree.lines_of(path) == edited.lines
            )
            is_own = (is_there and not edited.is_before_a_commit) or not (is_later and is_gone_by)
            if waiting - committed or (is_last and is_own):
                traced.dirty.append(path)
        found = committed | waiting | self._elsewhere(traced, tree, lines - committed - waiting)

        is_exempt = bool(traced.dirty or (tree and tree.ignores(join(traced.checkout, path))))
        if mostly_in(lines, among(history)):
            traced.in_trunk = [each for each in history if among([each])]
        traced.is_found = is_exempt or not lines or mostly_in(lines, found)
        traced.is_whole = lines <= committed
        late = lines & edited.late
        traced.has_lost_end = bool(late) and not (is_exempt or mostly_in(late, found))
        return traced

    def _elsewhere(self, traced: Traced, tree: Tree | None, rest: Marks) -> Marks:
        found, edited = NONE, traced.edited
        for stash in self.clone.stashes() if rest else ():
            if there := rest & edited.among(lines_in([stash], traced.path)):
                traced.stashes.append(stash.sha)
                found |= there
        if tree and (rest := rest - found):
            for other in sorted(tree.changed | tree.untracked)[:_MOST_FILES_SEARCHED]:
                there = rest & tree.added(other).marks
                # One line in common with another file is chance, unless the file had no more.
                if mostly_in(rest, there) and len(there) >= min(2, len(edited.lines)):
                    traced.dirty.append(other)
                    found |= there
        return found
