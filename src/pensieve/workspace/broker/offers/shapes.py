"""Walks over schemas that `schemas.Types` has made, in which every keyword has its proper form."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from pensieve.workspace.services import Json

PREFIX = "#/$defs/"
ONE_SCHEMA = frozenset("items additionalProperties propertyNames contains not if then else".split())
LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
MAPS = ("properties", "patternProperties", "dependentSchemas")


def reference(name: str) -> Json:
    return {"$ref": PREFIX + name}


def named(schema: Json) -> str:
    return str(schema.get("$ref", "")).removeprefix(PREFIX)


def rebuilt(schema: Json, change: Callable[[Json], Json]) -> Json:
    """Return a copy in which `change` has been applied to each schema directly inside."""

    def inner(each: Any) -> Any:
        return change(each) if isinstance(each, dict) else each

    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in ONE_SCHEMA:
            copy[keyword] = inner(value)
        elif keyword in LISTS:
            copy[keyword] = [inner(each) for each in value]
        elif keyword in MAPS:
            copy[keyword] = {name: inner(each) for name, each in value.items()}
    return copy


def within(schema: Json) -> Iterator[Json]:
    """Yield it and every schema inside it, without following references."""
    pending: list[Any] = [schema]
    while pending:
        if isinstance(each := pending.pop(), dict):
            yield each
            for keyword, value in each.items():
                if keyword in ONE_SCHEMA:
                    pending.append(value)
                elif keyword in LISTS:
                    pending += value
                elif keyword in MAPS:
                    pending += value.values()


def uses(schema: Json) -> set[str]:
    return {named(each) for each in within(schema) if "$ref" in each}


def reached(schemas: Iterable[Json], types: Mapping[str, Json]) -> dict[str, Json]:
    """Return the types that these schemas need."""
    found: set[str] = set()
    pending = list(schemas)
    while pending:
        new = uses(pending.pop()) - found
        found |= new
        pending += (types[name] for name in new)
    return {name: each for name, each in types.items() if name in found}


def with_users(names: Iterable[str], types: Mapping[str, Json]) -> dict[str, str]:
    """Return these types and all that need one of them, each with the one that it needs."""
    found = {name: name for name in names}
    users: dict[str, list[str]] = {}
    for user, schema in types.items() if found else ():
        for name in uses(schema):
            users.setdefault(name, []).append(user)
    pending = list(found)
    while pending:
        for user in users.get(name := pending.pop(), ()):
            if user not in found:
                found[user] = found[name]
                pending.append(user)
    return found
