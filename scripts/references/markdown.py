"""Tables, and the cells that the references share."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

Schema = Mapping[str, Any]


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |\n"

    headings = list(headings)
    return line(headings) + "|---" * len(headings) + "|\n" + "".join(map(line, rows))


def codes(names: Iterable[object], between: str = ", ") -> str:
    return between.join(f"`{each}`" for each in names)


def field(name: str, schema: Schema, *, is_required: bool) -> str:
    """A name, with its choices and its default."""
    options = [schema, *schema.get("anyOf", ())]
    notes = [codes(each["enum"], " or ") for each in options if "enum" in each]
    if (default := schema.get("default")) not in (None, "", [], {}) and default is not False:
        notes.append(f"default {json.dumps(default)}")
    shown = f"**`{name}`**" if is_required else f"`{name}`"
    return f"{shown} ({'; '.join(notes)})" if notes else shown


def fields(schema: Schema) -> list[str]:
    return [
        field(name, each, is_required=name in schema.get("required", ()))
        for name, each in schema.get("properties", {}).items()
    ]
