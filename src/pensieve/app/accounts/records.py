"""What accounts tell the outside. None of it holds a secret, but for a new token or link."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import overload

from pensieve.core.access import Right


class Role(StrEnum):
    MEMBER = "member"
    ADMIN = "admin"


class TokenKind(StrEnum):
    TOKEN = "token"
    APP = "app"
    """What a person allowed on the consent page."""
    SESSION = "session"
    """A browser that is signed in to a team's server."""


@dataclass(frozen=True, slots=True)
class WorkspaceAgent:
    id: str
    name: str
    owner: str
    """An account's id, or `owner` for the data folder's."""
    owner_name: str
    created_at: datetime


@dataclass(frozen=True, slots=True)
class AccessToken:
    id: str
    kind: TokenKind
    name: str
    scopes: list[Right]
    owner: str
    owner_name: str
    agent: str | None
    agent_name: str | None
    created_at: datetime
    expires_at: datetime | None
    used_at: datetime | None


@dataclass(frozen=True, slots=True)
class NewToken(AccessToken):
    token: str
    """Shown this once."""


@overload
def moment(seconds: float) -> datetime: ...
@overload
def moment(seconds: None) -> None: ...
def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC)
