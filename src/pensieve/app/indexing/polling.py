"""Chooses what a search lists again, of the sources whose changes may not have been reported."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

QUICK_SECONDS = 0.25
_OVERDUE_SECONDS = 30
_TURN_SECONDS = 1
_REST = 30
"""Listing slows the searches beside it, so a turn is followed by this many times its length."""


class Doubted(NamedTuple):
    source: str
    cost: float
    """The seconds that listing it takes."""
    age: float
    is_watched: bool
    """Its changes are reported, but a moment late."""

    @property
    def is_overdue(self) -> bool:
        return not self.is_watched and self.age > _OVERDUE_SECONDS


class Choice(NamedTuple):
    before: list[str]
    """The search waits for these."""
    after: list[str]


class Polling:
    """A search's wait depends on the caller's own sources, however many others there are."""

    def __init__(self) -> None:
        self._rests_until = 0.0

    def choose(self, doubted: Iterable[Doubted], own: Collection[str], now: float) -> Choice:
        before, others = [], []
        for each in doubted:
            if each.source not in own:
                others.append(each)
            elif each.cost < QUICK_SECONDS or each.is_overdue:
                before.append(each.source)
        quick = [each for each in others if each.cost < QUICK_SECONDS]
        if sum(each.cost for each in quick) < QUICK_SECONDS:
            before += (each.source for each in quick)
            others = [each for each in others if each.cost >= QUICK_SECONDS]
        return Choice(before, self._turn(others, now) if now >= self._rests_until else [])

    def _turn(self, others: list[Doubted], now: float) -> list[str]:
        chosen, seconds = [], 0.0
        for each in sorted(others, key=lambda each: -each.age):
            if each.is_overdue and seconds < _TURN_SECONDS:
                chosen.append(each.source)
                seconds += each.cost
        self._rests_until = now + _REST * seconds
        return chosen
