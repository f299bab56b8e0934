"""Fits a call's arguments to the schema that the server gives today."""

import re
from collections.abc import Mapping
from typing import Any

from pensieve.mcp_client.records import ServerError, Tool
from pensieve.sources.connections.reading.recipe import Call, Row
from pensieve.sources.connections.reading.values import as_text, pick

VARIABLE = re.compile(r"\{([a-z_]+(?:\.[A-Za-z_]+)*)\}")


def arguments_for(call: Call, tool: Tool, variables: Row) -> dict[str, Any]:
    variables = {**variables, "size": page_size(call, tool)}
    arguments = {}
    for key, template in call.arguments.items():
        name, schema = _parameter(key, tool)
        value = _fill(template, variables)
        if name and value is not None and (value := _fit(value, schema)) is not None:
            arguments[name] = value
        elif not key.endswith("?"):
            wanted = key.partition("|")[0]
            raise ServerError("misfit", f"The tool {tool.name} no longer takes {wanted} as it did.")
    for name in tool.schema.get("required") or ():
        if name not in arguments:
            if (default := _parameter(name, tool)[1].get("default")) is None:
                raise ServerError("misfit", f"The tool {tool.name} now needs {name}.")
            arguments[name] = default
    return arguments


def page_size(call: Call, tool: Tool) -> int:
    keys = (key for key, template in call.arguments.items() if template == "{size}")
    return _at_most(call.size, _parameter(next(keys, ""), tool)[1])


def _parameter(key: str, tool: Tool) -> tuple[str, Row]:
    names = key.removesuffix("?").split("|")
    properties = tool.schema.get("properties")
    if not isinstance(properties, Mapping):
        return names[0], {}
    by_letters = {_letters(name): name for name in properties}
    for wanted in names:
        if name := (wanted if wanted in properties else by_letters.get(_letters(wanted))):
            return name, properties[name] if isinstance(properties[name], Mapping) else {}
    return "", {}


def _letters(name: str) -> str:
    return re.sub("[_.-]", "", name).lower()


def _fill(template: Any, variables: Row) -> Any:
    if isinstance(template, Mapping):
        return {key: _fill(each, variables) for key, each in template.items()}
    if isinstance(template, list):
        return [_fill(each, variables) for each in template]
    if not isinstance(template, str):
        return template
    if whole := VARIABLE.fullmatch(template):
        return pick(whole[1], variables)
    return VARIABLE.sub(lambda match: as_text(pick(match[1], variables)), template)


def _choices(schema: Row) -> list[Row]:
    choices = schema.get("anyOf") or schema.get("oneOf") or [schema]
    return [each for each in choices if isinstance(each, Mapping) and each.get("type") != "null"]


def _at_most(number: int, schema: Row) -> int:
    maxima = (each.get("maximum") for each in _choices(schema))
    return int(min([number, *(most for most in maxima if isinstance(most, int | float))]))


def _fit(value: Any, schema: Row) -> Any:
    """Return the value in a type that the schema takes, or None."""
    choices = _choices(schema)
    if choices and all("enum" in each for each in choices):
        return value if any(value in each["enum"] for each in choices) else None
    types = {kind for each in choices for kind in as_text(each.get("type")).split()}
    if "number" in types:
        types.add("integer")
    own = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
    if not types or own.get(type(value), "object") in types:
        return _at_most(value, schema) if type(value) is int else value
    if isinstance(value, bool | dict):
        return None
    if "string" in types:
        return as_text(value, ",")
    if "array" in types:
        return [value]
    return int(value) if "integer" in types and str(value).isdecimal() else None
