"""Months and years by the calendar, since evidence that is kept for `7y` may not go days early."""

import re
from calendar import monthrange
from datetime import datetime, timedelta


def by_the_calendar(length: str | None, now: datetime) -> str | None:
    """Turn months or years into the time at which they end, and leave any other text as it is."""
    if not (found := re.fullmatch(r"([0-9]{1,3}) ?([my])", (length or "").strip().lower())):
        return length
    years, month = divmod(now.month - 1 + int(found[1]) * (12 if found[2] == "y" else 1), 12)
    first = now.replace(year=now.year + years, month=month + 1, day=1)
    days = min(now.day - 1, monthrange(first.year, first.month)[1])
    return (first + timedelta(days=days)).isoformat()
