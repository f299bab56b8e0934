"""Every route, from the OpenAPI documents of the daemon and of a team's server."""

import re
from collections import defaultdict
from collections.abc import Iterator

from pensieve.server.doors import door_of
from scripts.references.markdown import Schema, codes, field, fields, table

_HEADINGS = ["Route", "Does", "Takes", "Gives", "Scope", "On"]


def operations(document: Schema) -> dict[str, Schema]:
    return {
        f"{verb.upper()} {path}": operation
        for path, verbs in document["paths"].items()
        for verb, operation in verbs.items()
    }


def reference(own: Schema, team: Schema) -> str:
    servers = {"daemon": operations(own), "team": operations(team)}
    groups = defaultdict(list)
    for route, operation in (servers["team"] | servers["daemon"]).items():
        hosts = [name for name, routes in servers.items() if route in routes]
        document = own if "daemon" in hosts else team
        does = operation.get("description", "")
        takes = ", ".join(_arguments(operation, document))
        row = [f"`{route}`", does, takes, _reply(operation, document), _scope(route)]
        groups[operation.get("tags", ["server"])[0]].append(
            [*row, "both" if hosts[1:] else hosts[0]]
        )
    return "\n".join(
        f"## {tag.capitalize()}\n\n{table(_HEADINGS, rows)}" for tag, rows in sorted(groups.items())
    )


def route_of(verb: str, path: str, routes: list[str]) -> str | None:
    plainest_first = sorted(routes, key=lambda each: each.count("{"))
    patterns = ((each, re.sub(r"{\w+}", "[^/]+", each)) for each in plainest_first)
    return next((each for each, shape in patterns if re.fullmatch(shape, f"{verb} {path}")), None)


def _resolved(schema: Schema, document: Schema) -> Schema:
    chosen = next((each for each in schema.get("anyOf", ()) if "$ref" in each), schema)
    name = chosen.get("$ref", "").rpartition("/")[2]
    found: Schema = document["components"]["schemas"].get(name, schema)
    return found


def _json_of(message: Schema, document: Schema) -> Schema:
    content = message.get("content", {}).get("application/json", {})
    return _resolved(content.get("schema", {}), document)


def _arguments(operation: Schema, document: Schema) -> Iterator[str]:
    for each in operation.get("parameters", ()):
        if each["in"] != "path":
            yield field(each["name"], each["schema"], is_required=each.get("required", False))
    if body := fields(_json_of(operation.get("requestBody", {}), document)):
        yield f"in the body {', '.join(body)}"


def _reply(operation: Schema, document: Schema) -> str:
    reply = next(each for code, each in operation["responses"].items() if code.startswith("2"))
    return codes(_json_of(reply, document).get("properties", ()))


def _scope(route: str) -> str:
    verb, path = route.split()
    door = door_of(path, verb)
    return "none" if door.is_open else codes(door.needs, " or ") or "any"
