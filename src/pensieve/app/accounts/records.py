"""What accounts tell the outside. None of it holds a secret, but for a new token or link."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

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


@dataclass(frozen=True, slots=True)
class Account:
    id: str
    name: str
    role: Role
    disabled: bool
    created_at: datetime


class LinkKind(StrEnum):
    FIRST = "first"
    """Makes the first admin, and is void once there is any account."""
    INVITATION = "invitation"
    RESET = "reset"


@dataclass(frozen=True, slots=True)
class Invitation:
    id: str
    note: str
    role: Role
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class NewLink:
    id: str
    link: str
    """Shown this once."""
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class LinkPurpose:
    kind: LinkKind
    role: Role
    name: str | None
    """Whose password it resets."""


@dataclass(frozen=True, slots=True)
class Consent:
    """What a person is asked to allow."""

    app: str
    """As the app names itself, which nobody has checked."""
    redirect_uri: str
    is_local: bool
    """Whether the answer goes to a program on the browser's machine."""
    scopes: list[Right]
    agents: list[WorkspaceAgent]
    person: str | None
