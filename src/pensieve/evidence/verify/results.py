"""What the examiner makes of records, segments and runs."""

from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from pensieve.evidence.format.bodies import Body, Change, Gap, SessionStart
from pensieve.evidence.format.records import Environment, Record
from pensieve.evidence.format.statements import Storage
from pensieve.evidence.verify.problems import Problem

Presence = Literal["present", "expected-but-absent", "not-expected"]


class Examined(NamedTuple):
    """One entry of the log, with its record and payload checked. Believe it if no problems."""

    position: int
    statement: bytes
    storage: Storage
    record: Record | None
    """None if it is missing or was changed."""
    body: Body | None
    locked_until: datetime | None
    """The earlier of the record's and the payload's locks, as the store has them today."""
    disposed: bool
    """Its payload is gone, and a custody record accounts for that."""
    problems: tuple[Problem, ...]

    @property
    def digest(self) -> str:
        return self.storage.record.digest


class Segment(Struct, frozen=True, kw_only=True):
    """The records that a `commit-evidence` record seals. Its session may still be going on."""

    digest: str
    run: str
    attempt: int
    first: int
    last: int
    commit: Change | None
    identity: str
    policy_digest: str
    start: SessionStart | None
    authoritative: bool
    observed: bool
    started_at: datetime
    """When its attempt's first record was made."""
    locked_until: datetime | None
    """The earliest lock among its records and payloads."""
    kinds: frozenset[str]
    """Those of its whole attempt, so far."""
    ended: Literal["sealed", "failed-evidence"] | None
    """How its attempt ended, going by the records. None while it has no closing record."""
    gaps: tuple[Gap, ...]
    calls: tuple[tuple[str, str], ...]
    """The digest and version of each tool call, for `Examiner.calls`."""
    problems: tuple[Problem, ...]


class Attempt(Struct, frozen=True, kw_only=True):
    run: str
    attempt: int
    identity: str
    environment: Environment
    repository: str | None
    harness: str | None
    version: str | None
    install_scope: str | None
    authoritative: bool
    """Installed in the managed scope, where the session cannot switch it off."""
    privileged: bool | None
    """The agent ran as root, and so could have changed even a managed install."""
    provenance: Literal["observed", "imported"]
    status: Literal["sealed", "failed-evidence", "unclosed", "standalone"]
    outcome: str | None
    records: int
    disposed_payloads: int
    locked_until: datetime | None
    kinds: dict[str, Presence]
    gaps: tuple[Gap, ...]
    commits: tuple[str, ...]


class Run(NamedTuple):
    name: str
    attempts: tuple[Attempt, ...]
    segments: dict[str, Segment]
    """By the digest of the record that seals each."""
    problems: tuple[Problem, ...]
