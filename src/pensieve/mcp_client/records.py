"""What the client takes and gives. Importing this does not load the MCP SDK."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pensieve.core.errors import PensieveError

Trouble = Literal[
    "unreachable", "hung", "died", "flooded", "rate_limited", "sign_in", "tool_failed", "misfit"
]
"""`misfit` is a tool or a reply that is not what its caller expects."""

APP_REDIRECT_URI = "http://localhost:18765/callback"
"""A registered app has one address for its callback, so this port cannot be any free one."""


class ServerError(PensieveError):
    code = "server_failed"
    status = 502

    def __init__(self, trouble: Trouble, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.trouble, self.retry_after = trouble, retry_after
        self.http_status = 0
        """Of the request that failed, if it was answered."""


@dataclass(frozen=True, slots=True)
class Server:
    """Where a server is: at a URL, or behind a command."""

    url: str = field(default="", repr=False)
    command: tuple[str, ...] = field(default=(), repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None
    is_sse: bool = False
    """It speaks the older HTTP transport. Without this, that one is tried second."""


@dataclass(frozen=True, slots=True)
class App:
    """An OAuth client that the user registered with a service."""

    client_id: str
    client_secret: str = field(default="", repr=False)
    redirect_uri: str = APP_REDIRECT_URI
    issuer: str = ""
    """Pinned at the first sign-in, so that the secret goes to no other."""


@dataclass(frozen=True, slots=True)
class OAuth:
    folder: str
    """Where the tokens are. Processes can share it."""
    account: str
    scopes: tuple[str, ...] | None = None
    """None asks for what the server suggests."""
    app: App | None = None
    misnames_issuer: bool = False
    """Its metadata is known to name another issuer than the one that it is fetched from."""


@dataclass(frozen=True, slots=True)
class Limits:
    start_seconds: float = 120
    """Long, since `npx` and `uvx` download a server the first time."""
    call_seconds: float = 60
    reply_bytes: int = 16_000_000
    reply_messages: int = 10_000
    tools: int = 5_000


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str = ""
    schema: Mapping[str, Any] = field(default_factory=dict)
    read_only_hint: bool | None = None
    destructive_hint: bool | None = None
    output_schema: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    structured: Any = None
    blocks: Sequence[Mapping[str, Any]] = ()
    """The content as it came, if some of it is not text."""


class Session(Protocol):
    """An open line to one server. Both methods block, have deadlines, and raise `ServerError`."""

    def tools(self) -> Sequence[Tool]: ...

    def call(self, name: str, arguments: Mapping[str, Any]) -> Reply: ...
