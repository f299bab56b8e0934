"""How many commits, sessions and changed files each bar of a period has."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from itertools import chain
from typing import NamedTuple

from pensieve.insights.periods import Period, Step
from pensieve.people.answers import Answer


class Committed(NamedTuple):
    time: float
    is_yours: bool
    root: str
    paths: tuple[str, ...]


class Worked(NamedTuple):
    """A moment at which a session had a turn of its own."""

    time: float
    agent: str
    session: str


class Saved(NamedTuple):
    """The last change of a file that no repo tracks."""

    time: float
    root: str
    path: str


@dataclass(frozen=True, slots=True)
class Tally:
    first: date
    last: date
    your_commits: int
    other_commits: int
    sessions: dict[str, int]
    """By agent."""
    files: int


@dataclass(frozen=True, slots=True)
class Listed:
    repo: str
    commit: str
    subject: str
    is_yours: bool
    files: int
    paths: list[str]
    """The first few."""


@dataclass(frozen=True, slots=True)
class Activity(Answer):
    step: Step
    total: Tally
    """A session or a file counts once here, however many bars it is in."""
    bars: list[Tally]
    commits: list[Listed] = field(default_factory=list)
    """The latest, in a period of one day."""


class _Pile:
    def __init__(self) -> None:
        self.commits: Counter[bool] = Counter()
        self.sessions: set[tuple[str, str]] = set()
        self.files: dict[str, set[str]] = defaultdict(set)

    def tally(self, first: date, last: date) -> Tally:
        sessions = dict(sorted(Counter(agent for agent, _ in self.sessions).items()))
        files = sum(map(len, self.files.values()))
        return Tally(first, last, self.commits[True], self.commits[False], sessions, files)


def activity(
    period: Period, commits: Iterable[Committed], turns: Iterable[Worked], saves: Iterable[Saved]
) -> Activity:
    everything = chain[Committed | Worked | Saved](commits, turns, saves)
    events = [each for each in everything if period.holds(each.time)]
    period = period.since(min((each.time for each in events), default=None))
    whole, piles = _Pile(), [_Pile() for _ in period.bars]
    for event in events:
        for pile in (whole, piles[period.bar_at(event.time)]):
            if isinstance(event, Committed):
                pile.commits[event.is_yours] += 1
                pile.files[event.root].update(event.paths)
            elif isinstance(event, Worked):
                pile.sessions.add((event.agent, event.session))
            else:
                pile.files[event.root].add(event.path)
    bars = [pile.tally(bar.first, bar.last) for bar, pile in zip(period.bars, piles, strict=True)]
    return Activity(period.step, whole.tally(period.first, period.last), bars)
