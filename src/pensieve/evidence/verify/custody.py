"""What custody records say became of a record and its payload. Only payloads are disposed of."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from pensieve.evidence.format.authorizations import is_authentic
from pensieve.evidence.format.bodies import Custody
from pensieve.evidence.verify.problems import Problem, short, tampered


class Event(NamedTuple):
    time: datetime
    custody: Custody


class Disposal(NamedTuple):
    time: datetime
    extended_until: datetime | None
    was_held: bool


class History(NamedTuple):
    until: datetime | None = None
    is_held: bool = False
    disposal: Disposal | None = None


def history_of(events: Iterable[Event]) -> History:
    until, is_held, disposal = History()
    for time, custody in events:
        match custody.operation:
            case "extend" if custody.until:
                until = max(custody.until, until or custody.until)
            case "hold" | "release":
                is_held = custody.operation == "hold"
            case "dispose":
                disposal = disposal or Disposal(time, until, is_held)
    return History(until, is_held, disposal)


def authorization_fault(custody: Custody, digest: str) -> Iterator[Problem]:
    leave = custody.authorization
    if not is_authentic(leave) or leave.operation != custody.operation:
        said = f"The custody record {short(digest)} has no authorization to {custody.operation}."
        yield tampered("unauthorized", said, record=digest)
