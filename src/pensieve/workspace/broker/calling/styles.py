"""OpenAPI's ways of writing a value in a path, a query, a header or a form."""

import json
from collections.abc import Callable, Iterator
from urllib.parse import quote

from pensieve.workspace.broker.offers.records import Style

_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def escaped(text: str) -> str:
    return quote(text, safe="")


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def plain(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return value if isinstance(value, str) else "" if value is None else compact(value)


def _items(value: object, explode: bool, escape: Callable[[str], str]) -> list[str]:
    if not isinstance(value, dict):
        return [escape(plain(each)) for each in (value if isinstance(value, list) else [value])]
    between = "=" if explode else ","
    return [f"{escape(name)}{between}{escape(plain(each))}" for name, each in value.items()]


def inline(name: str, value: object, how: Style, escape: Callable[[str], str] = escaped) -> str:
    """For a path or a header."""
    style, explode = how["style"], how["explode"]
    if style == "json":
        return escape(compact(value))
    items = _items(value, explode, escape)
    if style == "label":
        return "." + ("." if explode else ",").join(items)
    if style == "matrix":
        lead = ";" if explode and isinstance(value, dict) else f";{escape(name)}="
        return lead + (lead if explode else ",").join(items)
    return (escape(_SEPARATORS[style]) if style in _SEPARATORS else ",").join(items)


def pairs(
    name: str, value: object, how: Style, escape: Callable[[str], str] = escaped
) -> Iterator[tuple[str, str]]:
    """For a query, a cookie or a form. The values are escaped, and the names are not."""
    if value is None or value == []:
        return
    if how["style"] == "deepObject":
        yield from ((key, escape(plain(each))) for key, each in _bracketed(name, value))
    elif how["style"] == "json" or not how["explode"] or not isinstance(value, dict | list):
        yield name, inline(name, value, how, escape)
    elif isinstance(value, list):
        yield from ((name, escape(plain(each))) for each in value)
    else:
        for key, inner in value.items():
            values = inner if isinstance(inner, list) else [inner]
            yield from ((key, escape(plain(each))) for each in values if each is not None)


def _bracketed(name: str, value: object) -> Iterator[tuple[str, object]]:
    if not isinstance(value, dict | list):
        yield name, value
        return
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _bracketed(f"{name}[{key}]", each)
