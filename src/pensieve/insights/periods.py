"""A run of this machine's local days, and the bars that a chart cuts it into."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Literal

Step = Literal["day", "week", "month", "year"]

EARLIEST = date(1971, 1, 1)
"""A time before this is a missing one, which git and transcripts both write as 0."""
DAY = timedelta(days=1)
_MOST_DAYS: dict[Step, int] = {"day": 92, "week": 2 * 366, "month": 10 * 366}


@dataclass(frozen=True, slots=True)
class Bar:
    first: date
    last: date


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    """Both days are in it."""
    chosen_step: Step | None = None

    @property
    def step(self) -> Step:
        days = (self.last - self.first).days + 1
        fitting = (step for step, most in _MOST_DAYS.items() if days <= most)
        return self.chosen_step or next(fitting, "year")

    @cached_property
    def span(self) -> tuple[float, float]:
        """From its first moment to the first one after it. Days need not have 24 hours."""
        return midnight(self.first), midnight(self.last + DAY)

    @cached_property
    def bars(self) -> list[Bar]:
        """Weeks start on Monday. The first and the last bar stop where the period does."""
        bars, first = [], self.first
        while first <= self.last:
            after = _next_start(first, self.step)
            bars.append(Bar(first, min(after - DAY, self.last)))
            first = after
        return bars

    def holds(self, moment: float) -> bool:
        return self.span[0] <= moment < self.span[1]

    def bar_at(self, moment: float) -> int:
        """Number the bar of a moment that the period holds."""
        return bisect_right(self._starts, moment) - 1

    def since(self, earliest: float | None) -> "Period":
        """Give "all time" the start that its data has. A chart needs at least a week."""
        if self.first != EARLIEST:
            return self
        first = self.last if earliest is None else date.fromtimestamp(earliest)
        return Period(max(EARLIEST, min(first, self.last - 6 * DAY)), self.last)

    @cached_property
    def _starts(self) -> list[float]:
        return [midnight(bar.first) for bar in self.bars]


def last_days(days: int, today: date) -> Period:
    """Today is one of them."""
    return Period(max(EARLIEST, today - (days - 1) * DAY), today)


def midnight(day: date) -> float:
    return datetime.combine(day, time.min).timestamp()


def _next_start(day: date, step: Step) -> date:
    match step:
        case "day":
            return day + DAY
        case "week":
            return day + (7 - day.weekday()) * DAY
        case "month":
            return (day.replace(day=1) + 31 * DAY).replace(day=1)
        case "year":
            return date(day.year + 1, 1, 1)
