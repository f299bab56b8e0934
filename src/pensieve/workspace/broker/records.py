"""What people give the broker, and what it tells them. No answer holds a credential."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from pensieve.workspace.broker.names import LONGEST_DESCRIPTION
from pensieve.workspace.broker.offers.records import Skipped
from pensieve.workspace.services import Json

Kind = Literal["openapi", "mcp"]
CredentialKind = Literal[
    "none", "bearer", "basic", "header", "query", "client_credentials", "oauth"
]
Outcome = Literal["ok", "refused", "invalid", "failed", "unfinished"]
Description = Annotated[str, Field(max_length=LONGEST_DESCRIPTION)]
Short = Annotated[str, Field(max_length=16_000)]

MOST_SECONDS = 600


class Given(BaseModel):
    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True
    )


class Credential(Given):
    kind: CredentialKind = "none"
    name: Short = ""
    """The user, the header, the query parameter or the client id."""
    secret: Short = Field(default="", repr=False)
    token_url: str = ""
    scopes: Short = ""
    """Separated by spaces."""


class ToolChanges(Given):
    """What is left out stays as it is."""

    name: str | None = None
    description: Description | None = None
    """An empty one brings back the service's own, here and in `method_descriptions`."""
    method_descriptions: dict[str, Description] = {}
    url: str | None = None
    """The API's base URL, in place of the document's, or the MCP server's URL."""
    document: str | Json | None = None
    document_base64: str | None = None
    """A file as it is, in any encoding."""
    document_url: str | None = None
    command: list[Short] | None = None
    environment: dict[Short, Short] | None = Field(default=None, repr=False)
    cwd: Short | None = None
    credential: Credential | None = None
    allow_private: bool | None = None
    timeout_seconds: Annotated[float, Field(gt=0, le=MOST_SECONDS)] | None = None


class NewTool(ToolChanges):
    kind: Kind | None = None
    """By default `openapi` if there is a document, and otherwise `mcp`."""


class Granting(Given):
    agent: str
    """An id or a name."""
    methods: list[str] | None = None
    """None is the whole tool, with the methods that it gains later."""
    only: bool = False
    """These take the place of the methods granted before, rather than joining them."""


@dataclass(frozen=True, slots=True)
class Outline:
    kind: Kind
    target: str
    """Where calls go, less whatever in a URL or a command may be a key."""
    is_command: bool
    document_url: str
    credential: CredentialKind
    credential_name: str
    """Of the header or the query parameter."""
    allow_private: bool
    timeout_seconds: float


@dataclass(frozen=True, slots=True)
class Grant:
    tool: str
    tool_name: str
    agent: str
    agent_name: str
    methods: list[str] | None
    """None is all of them."""


@dataclass(frozen=True, slots=True)
class Tool(Outline):
    id: str
    name: str
    description: str
    owner: str
    owner_name: str
    method_count: int
    skipped_count: int
    grants: list[Grant]
    created_at: datetime
    refreshed_at: datetime | None
    """None until someone has signed in to it."""


@dataclass(frozen=True, slots=True)
class MethodSummary:
    name: str
    operation: str
    description: str


@dataclass(frozen=True, slots=True)
class ToolDetails(Tool):
    methods: list[MethodSummary]
    skipped: list[Skipped]
    added: list[str]
    """The methods that this request brought, and those that it took away."""
    removed: list[str]


@dataclass(frozen=True, slots=True)
class LoggedCall:
    id: str
    at: datetime
    agent: str | None
    caller: str
    """The name of the agent, or of the person who tried the call."""
    tool: str
    tool_name: str
    method: str
    arguments: str
    """JSON, redacted and cut short."""
    outcome: Outcome
    error: str
    seconds: float | None


@dataclass(frozen=True, slots=True)
class CallPage:
    calls: list[LoggedCall]
    next: str | None
    """Give this as `before` for the older ones."""
    kept_days: int
