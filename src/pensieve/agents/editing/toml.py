"""Adds, replaces and deletes a table of plain values within a table, such as `[servers.name]`.

tomlkit reads and renders. The edit itself is made in the text, because tomlkit counts the comments
above the next table as part of this one, and would delete them with it.
"""

import re
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from pensieve.agents.editing.paragraphs import appended, cut


def parse(text: str) -> dict[str, Any]:
    """Raises `ValueError`."""
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(str(error)) from None


def span(text: str, parent: str, name: str) -> tuple[int, int] | None:
    """Return where a table with a header of its own is, up to the end of its last value."""
    return _span(text, rf"\[\s*{_key(parent)}\s*\.\s*{_key(name)}\s*\]")


def _span(text: str, header: str) -> tuple[int, int] | None:
    gap, last = r"(?:[ \t]*(?:#.*)?\r?\n)*", r"[^\r\n]*"
    table = rf"^[ \t]*{header}{last}(?:\r?\n{gap}[ \t]*[^\s\[#]{last})*"
    found = re.search(table, text, re.MULTILINE)
    return found.span() if found else None


def put(text: str, parent: str, name: str, value: Mapping[str, object]) -> str:
    """Add the table, or set these keys in it and leave its others."""
    if name in parse(text).get(parent, {}):
        start, end = span(text, parent, name) or (0, len(text))
        document: Any = tomlkit.parse(text[start:end])
        for key, each in value.items():
            if document[parent][name].get(key) != each:
                document[parent][name][key] = each
        return text[:start] + tomlkit.dumps(document) + text[end:]
    # An inline table is closed to any header that follows.
    if inline := re.search(rf"^[ \t]*{_key(parent)}[ \t]*=[ \t]*\{{", text, re.MULTILINE):
        comma = "," * bool(parse(text).get(parent))
        return text[: inline.end()] + _inline(name, value) + comma + text[inline.end() :]
    return appended(text, tomlkit.dumps({parent: {name: value}}).strip())


def without_inner_tables(text: str, parent: str, name: str) -> str:
    """Cut out those such as `[servers.name.env]`, wherever they are."""
    while where := _span(text, rf"\[\[?\s*{_key(parent)}\s*\.\s*{_key(name)}\s*\."):
        text = cut(text, *where)
    return text


def delete(text: str, parent: str, name: str) -> str:
    text = without_inner_tables(text, parent, name)
    if where := span(text, parent, name):
        return cut(text, *where)
    if (inline := _inline(name, parse(text)[parent][name])) in text:
        return re.sub(f"{re.escape(inline)},?", "", text, count=1)
    document: Any = tomlkit.parse(text)
    del document[parent][name]
    return tomlkit.dumps(document)


def _inline(name: str, value: Mapping[str, object]) -> str:
    table = tomlkit.inline_table()
    table.update(value)
    return f" {name} = {table.as_string()}"


def _key(name: str) -> str:
    return rf"""["']?{re.escape(name)}["']?"""
