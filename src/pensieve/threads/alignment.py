"""Finds where some lines are in a text, however a formatter has split or joined them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from pensieve.threads.lines import MOVED_WEIGHT, plain_lines, weight_of

_MOST_PLACES = 200
_GAP = 3
"""Lines that may have been changed between two others, which still tie each other."""


class Text:
    """Lines without their layout. Those that are nothing but layout have no place in it."""

    def __init__(self, lines: Sequence[str]) -> None:
        every = plain_lines(lines)
        self.numbers = [at for at, key in enumerate(every) if key]
        """Where each key is among the lines given, from 0."""
        self.keys = list(filter(None, every))
        self.stream = b"".join(self.keys)

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.keys))]

    def places_of(self, key: bytes) -> Iterator[int]:
        """Yield each line at which the text goes on with a key."""
        at = self.stream.find(key)
        while at >= 0:
            if self.starts[line := bisect_left(self.starts, at)] == at:
                yield line
                line += 1
            at = self.stream.find(key, self.starts[line])


class Block(NamedTuple):
    """The fewest whole lines on each side that say the same. Both count keys."""

    here: range
    there: range


class Match(NamedTuple):
    """Blocks that are in the same order on both sides, with hardly anything between them."""

    blocks: list[Block]
    rivals: tuple[int, ...] = ()
    """Where each of the places starts that fit equally well, if there are several."""

    def weight(self, text: Text) -> int:
        return sum(weight_of(text.keys[at]) for block in self.blocks for at in block.here)


def align(text: Text, sought: Text) -> list[Match]:
    """Each line sought is found once, where most of its neighbours are too."""
    matches: list[Match] = []
    taken: set[int] = set()
    there = 0
    while there < len(sought.keys):
        last = matches[-1].blocks[-1] if matches and not matches[-1].rivals else None
        is_close = last and there - last.there.stop <= _GAP
        near = range(last.here.stop, last.here.stop + _GAP + 1) if last and is_close else range(0)
        places = {*near, *islice(text.places_of(sought.keys[there]), _MOST_PLACES)}
        runs = [run for here in sorted(places) if (run := _run(text, sought, here, there, taken))]
        if not runs:
            there += 1
            continue
        reach = max(run[-1].there.stop for run in runs)
        runs = [run for run in runs if run[-1].there.stop == reach]
        if following := [run for run in runs if run[0].here.start in near]:
            runs = following[:1]
            matches[-1].blocks.extend(runs[0])
        else:
            rivals = tuple(run[0].here.start for run in runs) if len(runs) > 1 else ()
            matches += [Match(run, rivals) for run in runs]
        # A short run may be chance, and must not keep a longer one from its place.
        if len(runs) == 1 and (following or len(runs[0]) > 2):
            taken.update(range(runs[0][0].here.start, runs[0][-1].here.stop))
        there = reach
    return matches


def _run(text: Text, sought: Text, here: int, there: int, taken: set[int]) -> list[Block]:
    blocks: list[Block] = []
    ours, theirs = text.keys, sought.keys
    while here < len(ours) and there < len(theirs) and here not in taken:
        left, right, next_here, next_there = ours[here], theirs[there], here + 1, there + 1
        while left != right:
            if next_here < len(ours) and right.startswith(left):
                left, right, next_here = ours[next_here], right[len(left) :], next_here + 1
            elif next_there < len(theirs) and left.startswith(right):
                left, right, next_there = left[len(right) :], theirs[next_there], next_there + 1
            else:
                return blocks
        blocks.append(Block(range(here, next_here), range(there, next_there)))
        here, there = next_here, next_there
    return blocks


def carried(added: Sequence[str], removed: Text, *, is_in_place: bool) -> dict[int, int]:
    """Return, for each added line that only says again what was removed, the line that it was.

    Away from where they were removed, a few common words are no sign of a move.
    """
    if not removed.keys:
        return {}
    sought, found = Text(added), dict[int, int]()
    for match in align(removed, sought):
        if is_in_place or match.weight(removed) >= MOVED_WEIGHT:
            for here, there in match.blocks:
                # Of lines that were joined, the one that says most stands for them all.
                was = max(here, key=lambda at: len(removed.keys[at]))
                for at in there:
                    found.setdefault(sought.numbers[at], removed.numbers[was])
    return found
