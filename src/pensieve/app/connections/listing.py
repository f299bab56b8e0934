"""What is shown of the connections. No secret of a server's reaches these records."""

from dataclasses import dataclass

from pensieve.app.connections.collecting.report import CollectionState
from pensieve.app.connections.servers.catalog import CONNECTORS, Connector
from pensieve.app.connections.servers.choices import Choice
from pensieve.app.connections.servers.merging import (
    Connection,
    Origin,
    Way,
    can_sign_in,
    found_in,
)
from pensieve.mcp_client.records import APP_REDIRECT_URI
from pensieve.mcp_client.secrets import shown

_CHANGED = "Its command, address or variables have changed. Check them, and switch it on again."


@dataclass(frozen=True, slots=True)
class ConnectionStatus(CollectionState):
    name: str
    on: bool
    origin: Origin
    way: Way
    connector: str | None
    target: str
    """Its URL or its program, without any part that could be a secret."""
    headers: list[str]
    variables: list[str]
    """Of both, the names alone."""
    found_in: list[str]
    projects: list[str]
    disabled_there: bool
    """Every agent that lists it has it switched off."""
    problem: str | None
    """Why it is off, or cannot be switched on."""
    usable: bool
    can_sign_in: bool
    signed_in: bool
    client_id: str | None


@dataclass(frozen=True, slots=True)
class TokenOffer:
    label: str
    help: str
    target: str
    runs_locally: bool


@dataclass(frozen=True, slots=True)
class Offer:
    id: str
    label: str
    brings: str
    tracker: bool
    url: str | None
    app_help: str | None
    """Set if a sign-in needs an app that the user has registered."""
    token: TokenOffer | None


@dataclass(frozen=True, slots=True)
class Connections:
    connections: list[ConnectionStatus]
    connectors: list[Offer]
    problems: list[str]
    redirect_uri: str = APP_REDIRECT_URI


@dataclass(frozen=True, slots=True)
class ToolStatus:
    name: str
    read_only: bool
    description: str


@dataclass(frozen=True, slots=True)
class Tools:
    tools: list[ToolStatus]


@dataclass(frozen=True, slots=True)
class Removal:
    name: str
    still_listed: bool
    """It is built in, or an agent's, so it was only switched off."""
    items: int
    items_deleted: bool
    folder: str


def status_of(connection: Connection, choice: Choice, state: CollectionState) -> ConnectionStatus:
    server, entries = connection.server, connection.entries
    return ConnectionStatus(
        **{name: getattr(state, name) for name in CollectionState.__dataclass_fields__},
        name=connection.name,
        on=connection.is_on,
        origin=connection.origin,
        way=connection.way,
        connector=connection.connector or None,
        target=shown(server) if server and (server.url or server.command) else "",
        headers=sorted(server.headers) if server else [],
        variables=sorted(server.environment.keys() - {"PATH"}) if server else [],
        found_in=found_in(connection),
        projects=sorted({each.project for each in entries} - {""}),
        disabled_there=bool(entries) and all(each.is_disabled for each in entries),
        problem=connection.problem or (_CHANGED if connection.has_changed else None),
        usable=not connection.problem,
        can_sign_in=can_sign_in(connection),
        signed_in=choice.signed_in,
        client_id=choice.app.client_id if choice.app else None,
    )


def offers() -> list[Offer]:
    return list(map(_offer, CONNECTORS.values()))


def _offer(each: Connector) -> Offer:
    way, token = each.token, None
    if way:
        token = TokenOffer(way.label, way.help, shown(way.server), bool(way.server.command))
    facts = (each.id, each.label, each.brings, each.is_tracker)
    return Offer(*facts, each.url or None, each.app_help or None, token)
