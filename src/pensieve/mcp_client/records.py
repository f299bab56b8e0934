"""What the client takes and gives. Importing this does not load the MCP SDK."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pensieve.core.errors import PensieveError

Trouble = Literal[
    "unreachable", "hung", "died", "flooded", "rate_limited", "sign_in", "tool_failed", "misfit"
]
"""`misfit` is a tool or a reply that is not what its caller expects."""


class ServerError(PensieveError):
    code = "server_failed"
    status = 502

    def __init__(self, trouble: Trouble, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.trouble, self.retry_after = trouble, retry_after


@dataclass(frozen=True, slots=True)
class Server:
    """Where a server is: at a URL, or behind a command."""

    url: str = ""
    command: tuple[str, ...] = field(default=(), repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str = ""
    schema: Mapping[str, Any] = field(default_factory=dict)
    read_only_hint: bool | None = None
    destructive_hint: bool | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    structured: Any = None


class Session(Protocol):
    """An open line to one server. Both methods block, have deadlines, and raise `ServerError`."""

    def tools(self) -> Sequence[Tool]: ...

    def call(self, name: str, arguments: Mapping[str, Any]) -> Reply: ...
