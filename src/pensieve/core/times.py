"""Moments as replies spell them."""

from datetime import UTC, datetime
from typing import overload


def instant(seconds: float) -> str:
    exact = datetime.fromtimestamp(seconds, UTC)
    return exact.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@overload
def moment(seconds: float) -> datetime: ...
@overload
def moment(seconds: None) -> None: ...
def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC)
