"""What custody records say became of an object."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from pensieve.evidence.format.authorizations import is_authentic
from pensieve.evidence.format.bodies import Custody
from pensieve.evidence.verify.problems import Problem, short, tampered


class Event(NamedTuple):
    position: int
    time: datetime
    custody: Custody


class History(NamedTuple):
    until: datetime | None = None
    is_held: bool = False
    disposed_at: datetime | None = None


def history_of(events: Iterable[Event], stated_at: int) -> History:
    """Replay the events that follow a statement. Earlier ones may be of an earlier copy."""
    history = History()
    for position, time, custody in events:
        if position < stated_at:
            continue
        match custody.operation:
            case "extend" if custody.until:
                history = history._replace(until=max(custody.until, history.until or custody.until))
            case "hold" | "release":
                history = history._replace(is_held=custody.operation == "hold")
            case "dispose":
                return history._replace(disposed_at=time)
    return history


def authorization_fault(custody: Custody, digest: str) -> Iterator[Problem]:
    leave = custody.authorization
    if not is_authentic(leave) or leave.operation != custody.operation:
        said = f"The custody record {short(digest)} has no authorization to {custody.operation}."
        yield tampered("unauthorized", said, record=digest)
