"""What the sink answers with. These come from its index, so only `verify` is proof of them."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from pensieve.evidence.format.bodies import Gap, InstallScope
from pensieve.evidence.format.records import Environment, Kind
from pensieve.evidence.format.statements import Storage

_T = TypeVar("_T")

Status = Literal["open", "incomplete", "sealed", "failed-evidence"]
"""`open` has no closing record yet, and `incomplete` has one but lacks some before it."""


class Filter(Struct, frozen=True, kw_only=True):
    identity: str | None = None
    """`ci:shop` also finds each of its jobs, such as `ci:shop#7`."""
    repository: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    """These two bound when an attempt started."""
    kind: Kind | None = Kind.SESSION
    """`session` is what collectors write. The other kinds stand alone, and None is all."""


class Page(Struct, Generic[_T], frozen=True):
    items: list[_T]
    cursor: str | None
    """None on the last page."""


class Commit(Struct, frozen=True, kw_only=True):
    sha: str
    repository: str | None
    run: str
    attempt: int
    session: str | None
    observed: bool
    status: str | None
    """That of its segment. None if it is only derived from another commit."""
    relation: str | None


class Attempt(Struct, frozen=True, kw_only=True):
    attempt: int
    kind: str
    identity: str
    repository: str | None
    environment: Environment
    started: datetime
    last: datetime
    provenance: str
    harness: str | None
    version: str | None
    install_scope: InstallScope | None
    session: str | None
    status: Status
    outcome: str | None
    records: int
    holes: int
    """How many records have neither arrived nor been declared lost."""
    classes: dict[str, Literal["present", "absent"]]
    """`absent` was required. A kind that is not here was not expected."""
    gaps: list[Gap]
    commits: list[Commit]


class Run(Struct, frozen=True, kw_only=True):
    run: str
    is_held: bool
    attempts: list[Attempt]


class Event(Struct, frozen=True, kw_only=True):
    position: int
    digest: str
    record: dict[str, Any] | None
    """Read from the store and hashed again. None if the store does not have these bytes."""
    storage: Storage
    statement: str
    """The DSSE envelope around `storage`."""
    is_disposed: bool
    """Of its payload."""


class Content(Struct, frozen=True, kw_only=True):
    content: bytes
    digest: str
    media_type: str
    locator: str
    version: str
    locked_until: datetime | None
    """As the store has it now."""
    is_held: bool
    statement: str


class Done(Struct, frozen=True, kw_only=True):
    operation: str
    run: str
    """The run in which the event is recorded."""
    statements: list[str]
    records: int = 0
    payloads: int = 0
    missing: list[str] = []
    """The digests of what the store should have, and does not."""
    retained: int = 0
    """The payloads that a disposal had to leave."""
    has_more: bool = False
    """A disposal stopped at its limit."""
