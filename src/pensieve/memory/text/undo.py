"""Keeps a revision as its difference from the next, so that an append costs a few bytes."""

from collections.abc import Callable
from typing import NamedTuple

WHOLE_EVERY = 500
"""So many revisions apart a whole text is kept, which bounds the steps back to any of them."""


class Undo(NamedTuple):
    """The text before: the first `head` characters, then `middle`, then the last `tail`."""

    head: int = 0
    tail: int = 0
    middle: str = ""

    def applied(self, after: str) -> str:
        return after[: self.head] + self.middle + after[len(after) - self.tail :]


def undo_of(before: str, after: str, rev: int) -> Undo:
    """`rev` is that of `after`."""
    if rev % WHOLE_EVERY == 0:
        return Undo(middle=before)
    most = min(len(before), len(after))
    head = _longest(most, lambda low, high: before[low:high] == after[low:high])
    tail = _longest(
        most - head,
        lambda low, high: (
            before[len(before) - high : len(before) - low]
            == after[len(after) - high : len(after) - low]
        ),
    )
    return Undo(head, tail, before[head : len(before) - tail])


def _longest(most: int, agree: Callable[[int, int], bool]) -> int:
    """By halving, since comparing slices is a hundred times quicker than a loop over characters."""
    low, high = 0, most
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if agree(low, middle) else (low, middle - 1)
    return low
