"""How long things are locked. Nobody can undo a lock, so what a record may ask for is bounded."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pensieve.core.errors import InvalidRequestError
from pensieve.evidence.format.records import Record
from pensieve.evidence.format.refusals import Reason, RefusedError

_LONGEST = timedelta(days=36_000)
"""With its slack, a lock on the log stays within the hundred years that S3 allows."""
_MOST_SLACK = timedelta(days=365)


@dataclass(frozen=True, slots=True)
class Limits:
    floor: timedelta = timedelta(days=1)
    ceiling: timedelta = timedelta(days=3660)

    def __post_init__(self) -> None:
        if not timedelta(0) < self.floor <= self.ceiling <= _LONGEST:
            raise InvalidRequestError(
                "The least retention must be above zero, and the most between that and "
                f"{_days(_LONGEST)}."
            )

    def check(self, record: Record, received: datetime) -> None:
        """The floor counts from when a record was made, so that one may arrive late."""
        asked = record.retention
        if asked.record_until < asked.payload_until:
            raise _refusal("A record must be kept at least as long as its payload.")
        if asked.payload_until - record.created_at < self.floor:
            raise _refusal(f"This sink keeps evidence for at least {_days(self.floor)}.")
        self.check_ceiling(asked.record_until, received)

    def check_ceiling(self, until: datetime, now: datetime) -> None:
        if until - now > self.ceiling:
            raise _refusal(f"This sink locks evidence for at most {_days(self.ceiling)}.")

    def deadline(self, asked: datetime, received: datetime) -> datetime:
        """What arrives late is still locked for the floor."""
        return max(asked, received + self.floor)


def with_slack(horizon: datetime, now: datetime) -> datetime:
    """The log is locked for longer than it must be, so that it is seldom locked anew."""
    return max(horizon, now) + min(max(horizon - now, timedelta(minutes=1)), _MOST_SLACK)


def _days(span: timedelta) -> str:
    days = span / timedelta(days=1)
    return f"{days:,g} day{'s' * (days != 1)}"


def _refusal(message: str) -> RefusedError:
    return RefusedError(message, Reason.BAD_RETENTION)
