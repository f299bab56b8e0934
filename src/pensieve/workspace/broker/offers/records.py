"""What a tool offers, in the form in which it is stored."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal, NotRequired, TypedDict

from pensieve.workspace.services import Json

Place = Literal["path", "query", "header", "cookie"]


class Style(TypedDict):
    style: str
    """One of OpenAPI's, or `json` or `tabDelimited`."""
    explode: bool


class Parameter(Style):
    argument: str
    """Its name in the method's params, which is `name` unless two have that."""
    name: str
    place: Place


class Body(TypedDict):
    argument: str
    media: str
    kind: Literal["json", "form", "multipart", "text", "binary"]
    styles: NotRequired[dict[str, Style]]
    files: NotRequired[list[str]]


class Plan(TypedDict):
    """How arguments become an HTTP request."""

    verb: str
    path: str
    base: str | None
    """The path of the operation's own server, in place of that of the tool's address."""
    parameters: list[Parameter]
    body: Body | None
    accept: str
    reply: Literal["json", "text", "binary", "any"]


@dataclass(slots=True)
class Method:
    name: str
    alias: str
    """What the service calls it."""
    operation: str
    """What it does, such as `GET /pets/{id}`, or an MCP tool's name. Grants are tied to this."""
    description: str
    params: Json
    result: Json
    plan: Plan | None = None

    @property
    def key(self) -> str:
        return sha256(self.operation.encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Skipped:
    operation: str
    reason: str


@dataclass(slots=True)
class Offer:
    title: str = ""
    description: str = ""
    methods: list[Method] = field(default_factory=list)
    types: dict[str, Json] = field(default_factory=dict)
    routes: list[str] = field(default_factory=list)
    """Every operation of the document, whether it is offered or not."""
    skipped: list[Skipped] = field(default_factory=list)


class UnofferableError(Exception):
    """One operation cannot be offered. The message says why."""
