"""How evidence goes in and comes out, whether in this process, over HTTP or from a file."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Protocol

from pensieve.evidence.format.chain import Submission
from pensieve.evidence.format.refusals import Reason

MOST_AT_ONCE = 200
MOST_BYTES_AT_ONCE = 32 * 1024 * 1024


class Role(StrEnum):
    COLLECTOR = "collector"
    FORGE = "forge"
    """Reads, and writes landings, findings and release bundles."""
    READER = "reader"


class Caller(NamedTuple):
    identity: str
    """A workload's, such as `agent:claude-code@build-7`. A person may only read."""
    role: Role
    repositories: frozenset[str] | None
    """None is all of them, and the runs that have none."""
    address: str


class Accepted(NamedTuple):
    statement: bytes
    position: int


class Refused(NamedTuple):
    reason: Reason
    message: str
    next_attempt: int | None = None
    """For a position that is taken: the first attempt of that run after all that it has."""


class Receipt(NamedTuple):
    outcomes: Sequence[Accepted | Refused]
    checkpoint: bytes | None
    """It covers all that was accepted. Kept outside the sink, it exposes a log that was cut."""
    conforming: bool


class Intake(Protocol):
    def submit(self, submissions: Sequence[Submission]) -> Receipt:
        """Sending a record again is safe, and gives its first statement.

        Any exception means that nothing is acknowledged, and that all may be sent again.
        """


class Entry(NamedTuple):
    position: int
    statement: bytes
    proof: Sequence[bytes]


class Fetched(NamedTuple):
    content: bytes | None
    """None if the store does not have this version, or if only its state was asked for."""
    is_present: bool
    locked_until: datetime | None
    is_held: bool
    is_hidden: bool
    """A delete marker lies over its key."""
    is_overwritten: bool
    """Its key has a version with other bytes."""


class Source(Protocol):
    """A store, a server or an exported file. A verifier believes nothing that it says.

    An outage raises `UnreachableError`, and is never an empty answer.
    """

    def checkpoint(self) -> bytes | None:
        """The newest, or None for an empty log."""

    def entries(self, labels: Sequence[str], size: int, start: int = 0) -> list[Entry]:
        """Those with any of the labels, in order, each proven in the tree of `size` leaves.

        It gives the first `MOST_AT_ONCE` from position `start` on, so fewer means the end.
        """

    def consistency(self, old: int, size: int) -> list[bytes]: ...

    def fetch(self, wanted: Sequence[tuple[str, str]], *, content: bool = True) -> list[Fetched]:
        """Read objects by key and version."""
