"""Reads where and when a request is about."""

from dataclasses import dataclass
from datetime import date

from pensieve.app.overview import choose_repo
from pensieve.app.views import Caller, View, Views
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import relative
from pensieve.insights.periods import EARLIEST, Period, last_days, midnight
from pensieve.search.query import moment

USUAL_DAYS, MOST_DAYS = 30, 36_600


@dataclass(frozen=True, slots=True)
class Where:
    asker: Caller
    root: str | None
    """The one repo or folder that they asked about."""
    caller: Caller
    view: View
    """These two are narrowed to it."""


def where(views: Views, asker: Caller, repo: str | None) -> Where:
    """`repo` is a repo's or a folder's name, or its path."""
    view = views.of(asker)
    if not repo:
        return Where(asker, None, asker, view)
    root = choose_repo(view, repo).root
    # A scope may hold only a part of it.
    parts = (each for each in view.bounds or () if relative(each, root))
    caller = Caller(path=root if view.allows(root) else next(parts))
    return Where(asker, root, caller, views.of(caller))


def period_of(days: int | None, since: str | None, until: str | None) -> Period:
    """0 days are all of them. No period goes past today."""
    if days is not None and since:
        raise InvalidRequestError("Give either days or since, not both.")
    if days is not None and not 0 <= days <= MOST_DAYS:
        raise InvalidRequestError(f"The days must be from 1 to {MOST_DAYS:,}, or 0 for all time.")
    last = min(date.today(), _day(until)) if until else date.today()
    if since:
        period = Period(_day(since), last)
    else:
        period = Period(EARLIEST, last) if days == 0 else last_days(days or USUAL_DAYS, last)
    if period.first > period.last:
        raise InvalidRequestError("The period starts after it ends, or after today.")
    return period


def _day(text: str) -> date:
    return date.fromtimestamp(max(moment(text), midnight(EARLIEST)))
