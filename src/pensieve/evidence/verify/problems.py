"""What a verification can find wrong. Evidence passes only when there is nothing."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

UNREADABLE = (ValueError, RecursionError)
"""What decoding raises for bytes from a stranger."""


class Aspect(StrEnum):
    INTACT = "intact"
    """Digests, chains, proofs and signatures."""
    CONFORMING = "conforming"
    """The store's guarantees, and who vouches for them."""
    COMPLETE = "complete"
    """What was not captured, or not covered."""


class Problem(Struct, frozen=True, omit_defaults=True):
    code: str
    message: str
    breaks: Aspect
    run: str | None = None
    record: str | None = None
    commit: str | None = None


def tampered(code: str, message: str, run: str | None = None, record: str | None = None) -> Problem:
    return Problem(code, message, Aspect.INTACT, run, record)


def unguarded(
    code: str, message: str, run: str | None = None, record: str | None = None
) -> Problem:
    return Problem(code, message, Aspect.CONFORMING, run, record)


def lacking(code: str, message: str, run: str | None = None, record: str | None = None) -> Problem:
    return Problem(code, message, Aspect.COMPLETE, run, record)


def holds(aspect: Aspect, problems: Iterable[Problem]) -> bool:
    return all(each.breaks != aspect for each in problems)


def short(name: str) -> str:
    """A digest, a commit or a key's id, as a sentence has it."""
    return name.removeprefix("sha256:")[:12]


def day(moment: datetime) -> str:
    return moment.date().isoformat()
