"""Brings the schemas of every dialect, and their usual mistakes, to plain JSON Schema 2020-12.

Only keywords that are known and well formed are kept, and each reference becomes the name of a
type. Nothing downstream can therefore be sent to another document, or trip over a bad keyword.
"""

import math
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from pensieve.core.errors import TooLargeError
from pensieve.workspace.broker.names import LONGEST_DESCRIPTION, Namer, storable, type_name
from pensieve.workspace.broker.offers.documents import as_list, as_object, pointed_at
from pensieve.workspace.broker.offers.records import UnofferableError
from pensieve.workspace.broker.offers.shapes import LISTS, MAPS, ONE_SCHEMA, reference
from pensieve.workspace.services import Json

_DEEPEST, _MOST_SCHEMAS, _MOST_CHARACTERS = 40, 1_000_000, 64_000_000
_KINDS = {name: name for name in "string number integer boolean array object null".split()}
_KINDS |= {"file": "string", "int": "integer", "float": "number", "bool": "boolean"}
_NOT_NULL_BY_TYPE_ALONE = frozenset(("$ref", "allOf", "anyOf", "oneOf", "const"))
_NOTES = ("description", "default", "deprecated", "readOnly", "writeOnly")


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_value(value: object, room: int = 10) -> bool:
    if isinstance(value, dict | list):
        inside = value.values() if isinstance(value, dict) else value
        return room > 0 and all(_is_value(each, room - 1) for each in inside)
    return not isinstance(value, float) or math.isfinite(value)


_KEPT_IF: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _is_number),
    **{
        f"{end}{what}": lambda value: type(value) is int and value >= 0
        for end in ("min", "max")
        for what in ("Length", "Items", "Properties", "Contains")
    },
    **dict.fromkeys(("uniqueItems", "deprecated", "readOnly", "writeOnly"), lambda v: v is True),
    **dict.fromkeys(
        ("pattern", "format", "contentMediaType", "contentEncoding"), lambda v: isinstance(v, str)
    ),
    **dict.fromkeys(("const", "default"), _is_value),
    "multipleOf": lambda value: _is_number(value) and value > 0,
    "enum": lambda value: bool(as_list(value)) and _is_value(value),
}


class Types:
    """Collects the named types of one tool, from one document or from several."""

    def __init__(self) -> None:
        self.named: dict[str, Json] = {}
        self.broken: dict[str, str] = {}
        """Why each of the types that stand for something missing does so."""
        self.namer = Namer()
        self._names: dict[tuple[int, str], str] = {}
        self._pending: list[tuple[str, Json, str]] = []
        self._schemas = self._characters = 0

    def convert(self, schema: object, root: Json) -> Json:
        """`root` is what its references start from, and must outlive this object's use."""
        converted = self._schema(schema, root, 0)
        while self._pending:
            name, root, pointer = self._pending.pop()
            try:
                self.named[name] = self._schema(pointed_at(root, pointer), root, 0)
            except UnofferableError as error:
                self.named[name], self.broken[name] = {}, str(error)
        return converted

    def own(self, wanted: str, schema: Json) -> Json:
        """Return a reference to a type that is Pensieve's, and not the document's."""
        if (0, wanted) not in self._names:
            name = self._names[0, wanted] = self.namer.take(wanted)
            self.named[name] = schema
        return reference(self._names[0, wanted])

    def text(self, value: object) -> str:
        """Return a description. One that many operations refer to counts each time."""
        text = storable(value, LONGEST_DESCRIPTION).strip()
        self._spend(len(text))
        return text

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._schemas > _MOST_SCHEMAS or self._characters > _MOST_CHARACTERS:
            raise TooLargeError(
                f"The tool's methods come to more than {_MOST_SCHEMAS:,} schemas or "
                f"{_MOST_CHARACTERS // 10**6} MB. Register a part of the document."
            )

    def _schema(self, given: object, root: Json, depth: int) -> Json:
        self._schemas += 1
        if given is False:
            return {"not": {}}
        if not isinstance(given, dict) or depth > _DEEPEST:
            return {}
        schema = {k: v for k, v in given.items() if k in _KEPT_IF and _KEPT_IF[k](v)}
        if kinds := _kinds(given.get("type")):
            schema["type"] = kinds[0] if len(kinds) == 1 else kinds
        if given.get("type") == "file":
            schema["format"] = "binary"
        for end in ("Minimum", "Maximum"):
            if given.get(f"exclusive{end}") is True and end.lower() in schema:
                schema[f"exclusive{end}"] = schema.pop(end.lower())
        if required := _names(given.get("required")):
            schema["required"] = required
        if needs := as_object(given.get("dependentRequired")):
            schema["dependentRequired"] = {name: _names(each) for name, each in needs.items()}
        self._spend(len(given) + len(str(schema)))
        if description := self.text(given.get("description")):
            schema["description"] = description
        if isinstance(pointer := given.get("$ref"), str):
            schema |= self._reference(pointer, root)
        schema |= self._inside(given, root, depth + 1)
        is_nullable = given.get("nullable") is True or given.get("x-nullable") is True
        return _or_null(schema) if is_nullable else schema

    def _inside(self, given: Json, root: Json, depth: int) -> Json:
        def inner(each: object) -> Json | bool:
            return each if isinstance(each, bool) else self._schema(each, root, depth)

        if isinstance(given.get("items"), list):
            given = given | {"prefixItems": given["items"], "items": given.get("additionalItems")}
        found: Json = {}
        for keyword, value in given.items():
            if keyword in ONE_SCHEMA and isinstance(value, dict | bool):
                found[keyword] = inner(value)
            elif keyword in LISTS and as_list(value):
                found[keyword] = [inner(each) for each in value]
            elif keyword in MAPS and isinstance(value, dict):
                self._spend(sum(map(len, value)))
                found[keyword] = {name: inner(each) for name, each in value.items()}
        return found

    def _reference(self, pointer: str, root: Json) -> Json:
        if (key := (id(root), pointer)) not in self._names:
            last = unquote(pointer).rpartition("/")[2].removesuffix("#") or "Root"
            self._names[key] = self.namer.take(type_name(last))
            self._pending.append((self._names[key], root, pointer))
        return reference(self._names[key])


def _names(value: object) -> list[str]:
    return list(dict.fromkeys(each for each in as_list(value) if isinstance(each, str)))


def _kinds(value: object) -> list[str]:
    # YAML reads the `null` of `[string, null]` as a value.
    given = ["null" if each is None else each for each in as_list(value)] or [value]
    kinds = [_KINDS.get(each.lower()) if isinstance(each, str) else None for each in given]
    return _names(kinds) if all(kinds) else []


def _or_null(schema: Json) -> Json:
    if schema.keys() & _NOT_NULL_BY_TYPE_ALONE:
        notes = {key: schema.pop(key) for key in _NOTES if key in schema}
        return notes | {"anyOf": [schema, {"type": "null"}]}
    if "type" in schema:
        schema["type"] = _names([*(as_list(schema["type"]) or [schema["type"]]), "null"])
    if None not in schema.get("enum", [None]):
        schema["enum"] = [*schema["enum"], None]
    return schema
