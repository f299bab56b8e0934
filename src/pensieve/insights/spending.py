"""Agents' tokens over a period. The four counts are never added to one another here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from pensieve.insights.periods import Bar, Period, Step, midnight
from pensieve.people.answers import Answer
from pensieve.sources.transcripts.record import Tokens


class Spent(NamedTuple):
    """One project's day."""

    day: date
    root: str
    project: str
    by_agent: Mapping[str, Tokens]
    by_model: Mapping[str, Tokens]


@dataclass(frozen=True, slots=True)
class Spender:
    id: str
    name: str
    total: Tokens = field(default_factory=Tokens)
    bars: dict[date, Tokens] = field(default_factory=dict)
    """By each bar's first day. A bar with no tokens is left out."""


@dataclass(frozen=True, slots=True)
class Spending(Answer):
    step: Step
    bars: list[Bar]
    total: Tokens
    agents: list[Spender]
    models: list[Spender]
    projects: list[Spender]
    """Each of the three lists adds up to the total, and has the most input and output first."""
    silent: dict[str, int]
    """The agents whose transcripts give no tokens, each with its number of sessions."""


def spending(period: Period, days: Iterable[Spent], sessions: Mapping[str, int]) -> Spending:
    """`sessions` has how many each agent had in the period."""
    days = [each for each in days if period.first <= each.day <= period.last]
    period = period.since(min((midnight(each.day) for each in days), default=None))
    total = Tokens()
    agents, models, projects = (dict[str, Spender]() for _ in range(3))
    for day in days:
        first = period.bars[period.bar_at(midnight(day.day))].first
        for agent, tokens in day.by_agent.items():
            total.add(tokens)
            _add(agents, agent, agent, first, tokens)
            _add(projects, day.root, day.project, first, tokens)
        for model, tokens in day.by_model.items():
            _add(models, model, model, first, tokens)
    silent = {agent: count for agent, count in sorted(sessions.items()) if agent not in agents}
    return Spending(
        period.step, period.bars, total, _ranked(agents), _ranked(models), _ranked(projects), silent
    )


def _add(spenders: dict[str, Spender], id: str, name: str, bar: date, tokens: Tokens) -> None:
    if tokens != Tokens():
        spender = spenders.setdefault(id, Spender(id, name))
        spender.total.add(tokens)
        spender.bars.setdefault(bar, Tokens()).add(tokens)


def _ranked(spenders: dict[str, Spender]) -> list[Spender]:
    return sorted(spenders.values(), key=lambda e: (-e.total.input - e.total.output, e.id))
