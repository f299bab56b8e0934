"""What the outbox keeps. A record waits there as a draft, with no place in a chain yet."""

from typing import Any, NamedTuple

from msgspec import Struct

from pensieve.evidence.format.bodies import Gap
from pensieve.evidence.format.records import Environment, Kind


class Draft(Struct, frozen=True, kw_only=True):
    kind: Kind
    body: dict[str, Any]
    at: float
    policy_digest: str
    repository: str | None
    redactions: tuple[str, ...] = ()
    media_type: str = "application/json"

    @property
    def is_closing(self) -> bool:
        return self.kind == Kind.SESSION and self.body["phase"] == "end"

    @property
    def is_verdict(self) -> bool:
        """It says whether anything before it is missing, which is known once that is answered."""
        return self.is_closing or self.kind == Kind.COMMIT_EVIDENCE


class Waiting(NamedTuple):
    id: int
    draft: Draft
    payload: bytes | None


class Head(Struct, frozen=True, kw_only=True):
    """An attempt, and how far the sink has answered for its chain."""

    run: str
    stream: str
    harness: str
    repository: str | None
    seed: bytes
    """Its own private key, which is deleted with it. Nobody can add to a chain that is closed."""
    environment: Environment
    record_days: int
    payload_days: int
    required: tuple[str, ...]
    observes: tuple[str, ...]
    is_imported: bool = False
    identity: str | None = None
    number: int = 1
    supersedes: str | None = None
    sequence: int = 0
    previous: str | None = None
    first: int = 0
    """Where the open segment began."""
    captured: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    has_failed: bool = False
    holes: tuple[Draft, ...] = ()
    """Refused records that are still to be declared."""
    problem: str | None = None
    """Why it waits, while other attempts are delivered."""
    failure: Draft | None = None
    """What the emergency sink is told about the outage under way."""
    is_reported: bool = False


class Stream(Struct, kw_only=True):
    """What a projection remembers between one event and the next."""

    key: str
    collector: str = ""
    run: str = ""
    attempt: int | None = None
    """The row of the open one."""
    owner: str | None = None
    repository: str | None = None
    required: tuple[str, ...] = ()
    at: float = 0.0
    state: dict[str, Any] = {}
    losses: list[tuple[str, str]] = []
    """The class and cause of what was lost since the last event that arrived."""
