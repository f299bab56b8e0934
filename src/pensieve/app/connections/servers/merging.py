"""Makes one list of the user's choices and the agents' entries."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Literal

from pensieve.agents.hosts import HOSTS
from pensieve.agents.mcp_servers import Entry
from pensieve.app.connections.servers.catalog import connector_of
from pensieve.app.connections.servers.checks import fault_of
from pensieve.app.connections.servers.choices import Choice
from pensieve.mcp_client.records import Server
from pensieve.mcp_client.secrets import SECRET_NAME, has_own_credentials, package_of

Origin = Literal["built_in", "own", "agent"]
Way = Literal["mcp", "gh", "sessions"]

BUILT_IN: Mapping[str, Way] = {"github": "gh", "sessions": "sessions"}

_GONE = "It is no longer in any agent's settings."


@dataclass(frozen=True, slots=True)
class Connection:
    name: str
    """Safe as a file's name, and the same for as long as the user keeps the connection."""
    origin: Origin
    is_on: bool
    way: Way = "mcp"
    server: Server | None = None
    connector: str = ""
    identity: str = ""
    """Differs when the name stands for another server, and not when a token is renewed."""
    entries: tuple[Entry, ...] = ()
    has_changed: bool = False
    """An agent's server that is not what the user switched on. It is off until they do so again."""
    problem: str = ""


def connections(choices: Mapping[str, Choice], entries: Iterable[Entry]) -> list[Connection]:
    found = {}
    for name, way in BUILT_IN.items():
        is_on, connector = choices.get(name, Choice()).on, name * (way == "gh")
        found[name] = Connection(name, "built_in", is_on, way, connector=connector, identity=way)
    free = _folded(entries)
    for name, choice in choices.items():
        if choice.server:
            found[name] = _of_server(name, "own", choice.server, is_on=choice.on)
        elif choice.places:
            found[name] = _chosen(name, choice, free)
    for each in free:
        name = next(name for name in _names(each.entries[0]) if name not in found)
        found[name] = replace(each, name=name)
    return list(found.values())


def place_of(entry: Entry) -> str:
    return json.dumps([entry.host, entry.project, entry.name])


def found_in(connection: Connection) -> list[str]:
    return list(dict.fromkeys(HOSTS[each.host].label for each in connection.entries))


def can_sign_in(connection: Connection) -> bool:
    server = None if connection.problem else connection.server
    return bool(server and server.url and not has_own_credentials(server))


def without_bridge(server: Server) -> Server:
    """`mcp-remote` would use a grant of its own, or open a browser. We reach its URL ourselves."""
    words = server.command
    url = next((each for each in words if each.startswith(("https://", "http://"))), "")
    if not url or not any(re.fullmatch(r"(.*[/\\])?mcp-remote(@.*)?", each) for each in words):
        return server
    headers = {}
    for flag, header in pairwise(words):
        if flag == "--header":
            filled = re.sub(r"\$\{(\w+)\}", lambda m: server.environment.get(m[1], ""), header)
            name, _, value = filled.partition(":")
            headers[name.strip()] = value.strip()
    return Server(url, headers=headers)


def _chosen(name: str, choice: Choice, free: list[Connection]) -> Connection:
    """Take from `free` the server that a name was given to."""
    same = [each for each in free if set(map(place_of, each.entries)) & set(choice.places)]
    if not same:
        return Connection(name, "agent", False, identity=choice.approved, problem=_GONE)
    free.remove(found := max(same, key=lambda each: each.identity == choice.approved))
    is_wanted = choice.on and not found.problem
    has_changed = is_wanted and found.identity != choice.approved
    return replace(found, name=name, is_on=is_wanted and not has_changed, has_changed=has_changed)


def _folded(entries: Iterable[Entry]) -> list[Connection]:
    """One server in several agents is one connection, unless it is there with other credentials."""
    groups: dict[str, Connection] = {}
    for entry in entries:
        server = without_bridge(
            Server(
                entry.url, entry.command, entry.headers, entry.environment, entry.cwd, entry.is_sse
            )
        )
        one = _of_server("", "agent", server, is_on=False)
        # A package runs the same in every project that lists it.
        anywhere = replace(server, cwd=None) if _is_a_package(server) else server
        key = _digest(_identity(anywhere), server.headers, server.environment, entry.problem)
        first = groups.get(key) or replace(one, problem=entry.problem or one.problem)
        groups[key] = replace(first, entries=(*first.entries, entry))
    return list(groups.values())


def _is_a_package(server: Server) -> bool:
    return bool(package_of(server)) and server.command[0].endswith("x")


def _of_server(name: str, origin: Origin, server: Server, *, is_on: bool) -> Connection:
    known, fault = connector_of(server), fault_of(server)
    return Connection(
        *(name, origin, is_on and not fault, "mcp", server, known.id if known else ""),
        identity=_identity(server),
        problem=fault,
    )


def _identity(server: Server) -> str:
    """What runs, where, and with which variables: `NODE_OPTIONS` alone can run any code."""
    variables = {k: "" if SECRET_NAME.search(k) else v for k, v in server.environment.items()}
    return _digest(server.url, server.command, server.cwd, variables)


def _digest(*facts: str | Sequence[str] | Mapping[str, str] | None) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]


def _names(entry: Entry) -> Iterator[str]:
    name = re.sub(r"[^a-z0-9_]+", "-", entry.name.lower()).strip("-_")[:40] or "server"
    yield from (name, f"{name}-{entry.host}")
    yield from (f"{name}-{entry.host}-{number}" for number in count(2))
