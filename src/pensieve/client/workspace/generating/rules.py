"""A JSON Schema as a flat list of rules, all of which must hold.

That makes `allOf`, and keywords beside a `$ref` or a `oneOf`, a matter of joining lists.
"""

import json
import math
from collections.abc import Sequence
from typing import Any

from pensieve.client.workspace.generating.shapes import Exactly, Plain, Shape

Rules = list[tuple[str, Any]]

KINDS = {
    "string": Plain.STRING,
    "integer": Plain.INTEGER,
    "number": Plain.NUMBER,
    "boolean": Plain.BOOLEAN,
    "null": Plain.NULL,
}
_TAKES: dict[str, type | tuple[type, ...]] = {
    "$ref": str,
    "type": (str, list),
    "const": object,
    "enum": list,
    "anyOf": list,
    "oneOf": list,
    "properties": dict,
    "patternProperties": dict,
    "additionalProperties": (dict, bool),
    "required": list,
    "items": (dict, bool),
    "prefixItems": list,
    "minItems": int,
    "maxItems": int,
}
_IMPLY = {
    "object": ("properties", "patternProperties", "additionalProperties", "required"),
    "array": ("items", "prefixItems"),
}
_NOTED = ("format", "default", "minimum", "maximum", "maxLength", "maxItems", "pattern")
_MOST_NOTE_CHARS = 120


def rules_of(schemas: Sequence[object]) -> Rules:
    """A keyword with a value of the wrong kind is passed over."""
    rules: Rules = []
    for schema in _with_parts(schemas):
        if schema is False:
            rules.append(("enum", []))
        elif isinstance(schema, dict):
            rules += [(k, v) for k, v in schema.items() if isinstance(v, _TAKES.get(k, ()))]
    return rules


def _with_parts(schemas: Sequence[object]) -> list[object]:
    found = list(schemas)
    for each in found:
        if isinstance(each, dict) and isinstance(each.get("allOf"), list):
            found += each["allOf"]
    return found


def values(rules: Rules, *keywords: str) -> list[Any]:
    return [value for keyword, value in rules if keyword in keywords]


def is_nullable(schemas: Sequence[object]) -> bool:
    """OpenAPI 3.0's way to say it."""
    return bool(schemas) and all(isinstance(s, dict) and s.get("nullable") is True for s in schemas)


def kinds_of(rules: Rules) -> list[str] | None:
    """Return the JSON types that the rules leave, or None if they say nothing of it."""
    stated = [
        [each] if isinstance(each, str) else list(map(str, each)) for each in values(rules, "type")
    ]
    if not stated:
        return [kind for kind, keywords in _IMPLY.items() if values(rules, *keywords)] or None
    return [
        kind
        for kind in dict.fromkeys(kind for each in stated for kind in each)
        if all(kind in each or (kind == "integer" and "number" in each) for each in stated)
    ]


def constants_of(rules: Rules) -> list[Shape] | None:
    lists = [*values(rules, "enum"), *([each] for each in values(rules, "const"))]
    if not lists:
        return None
    first, *others = (dict.fromkeys(map(_constant, each)) for each in lists)
    return [each for each in first if all(each in other for other in others)]


def _constant(value: object) -> Shape:
    match value:
        case None:
            return Plain.NULL
        case bool():
            return Exactly(value, Plain.BOOLEAN)
        case int():
            return Exactly(value, Plain.INTEGER) if abs(value) < 2**53 else Plain.INTEGER
        case float():
            return Exactly(value, Plain.NUMBER) if math.isfinite(value) else Plain.NUMBER
        case str():
            return Exactly(value, Plain.STRING)
    return Plain.ANY


def doc_of(schemas: Sequence[object]) -> str:
    """The description, and the limits that no type can state."""
    parts = [each for each in _with_parts(schemas) if isinstance(each, dict)]
    said = next((s["description"] for s in parts if isinstance(s.get("description"), str)), "")
    # An optional value's limits are in the branch that is not null.
    for branches in [each.get("anyOf") for each in parts]:
        match branches:
            case [dict(branch), {"type": "null"}]:
                parts.append(branch)
    facts = {key: each[key] for key in _NOTED for each in parts if each.get(key) is not None}
    notes = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in facts.items()]
    notes = [note for note in notes if len(note) <= _MOST_NOTE_CHARS]
    notes += ["deprecated"] * any(each.get("deprecated") is True for each in parts)
    return "\n".join(filter(None, (said.strip(), f"({', '.join(notes)})" if notes else "")))
