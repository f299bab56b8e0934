"""Finds the commits that brought a session's lines into a history, and what each line replaced."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from pensieve.sources.git.patches import Change, Commit, Hunk
from pensieve.threads.lines import NONE, Lines, Marks, bare, each_mark, mostly_in, negated
from pensieve.threads.work import Edited

_COMMITTING_SECONDS = 600
"""A commit made this soon after a file's last edit may hold a draft of it."""


class Run(NamedTuple):
    """One unbroken run of changed lines, by their marks."""

    removed: tuple[int, ...]
    added: tuple[int, ...]
    hunk: Hunk


@dataclass
class Step:
    """A commit whose lines are marked when they are first asked for."""

    commit: Commit
    reverts: Sequence[str] = ()
    """The ids that its message gives, as `git revert` writes them."""
    _runs: dict[str, list[Run]] = field(default_factory=dict)

    def runs(self, path: str) -> list[Run]:
        if path not in self._runs:
            self._runs[path] = [
                Run(tuple(each_mark(hunk.removed)), tuple(each_mark(hunk.added)), hunk)
                for hunk in self.commit.changes.get(path, Change("")).hunks
            ]
        return self._runs[path]

    def balance(self, paths: Sequence[str]) -> Counter[int]:
        """Count each line that some files gained, and below zero each that they lost."""
        counts: Counter[int] = Counter()
        for run in (run for path in paths for run in self.runs(path)):
            counts.update(run.added)
            counts.subtract(run.removed)
        return counts

    @cached_property
    def whole_balance(self) -> Counter[int]:
        return self.balance(list(self.commit.changes))


class Line(NamedTuple):
    """One line of a session's that a commit has."""

    mark: int
    sign: int
    """1 if the session wrote it, and -1 if taking it out was all that an edit did."""
    commit: str
    replaced: Marks = NONE
    original: Marks = NONE
    """What was there before the session's own drafts."""


class Arrivals(NamedTuple):
    lines: list[Line]
    """Only of the files that have most of what the session wrote there."""
    written: int
    found: int
    """How many of the lines written are in some commit."""


def arrivals(
    written: Mapping[str, Edited], steps: Sequence[Step], present: Mapping[str, Marks]
) -> Arrivals:
    """`steps` are oldest first. `present` has the lines, today, of the files written whole."""
    lines: dict[tuple[int, int], Line] = {}
    total = found = 0
    for path, edited in written.items():
        touching = [step for step in steps if path in step.commit.changes]
        seen, arrived = _in_file(path, edited, touching)
        expected = edited.lines
        if edited.is_whole_file:
            # The transcript does not say which lines were there already.
            gone = {mark for step in touching for run in step.runs(path) for mark in run.removed}
            expected -= (present.get(path, NONE) | gone) - seen
        total, found = total + len(expected), found + len(seen)
        for line in arrived if mostly_in(expected, seen) else ():
            lines.setdefault((line.mark, line.sign), line)
    return Arrivals(list(lines.values()), total, found)


def _in_file(path: str, edited: Edited, steps: Sequence[Step]) -> tuple[Marks, list[Line]]:
    seen, arrived = NONE, list[Line]()
    drafts: dict[int, Marks] = {}
    for step in steps:
        if seen == edited.lines:
            break
        balance, sha, before = step.balance([path]), step.commit.sha, seen
        for run in step.runs(path):
            own = edited.among([Lines.of(run.hunk.added, run.hunk.removed)]) - before
            replaced = frozenset(mark for mark in run.removed if balance[mark] < 0)
            original = NONE.union(*{drafts.get(mark, frozenset([mark])) for mark in replaced})
            if step.commit.author_time < edited.time + _COMMITTING_SECONDS:
                drafts |= dict.fromkeys(run.added, original)
            seen |= own
            for mark, sign in _own_lines(run.hunk, own, edited.pieces) if own else ():
                if balance[mark] * sign > 0:
                    arrived.append(Line(mark, sign, sha, *((replaced, original) * (sign > 0))))
    return seen, arrived


def _own_lines(hunk: Hunk, own: Marks, pieces: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    parts = [each for each in pieces if crc32(each) in own]
    for sign, lines in ((1, hunk.added), (-1, hunk.removed)):
        for key in filter(None, map(bare, lines)):
            signed = key if sign > 0 else negated(key)
            if crc32(signed) in own or any(each in signed for each in parts):
                yield crc32(key), sign
