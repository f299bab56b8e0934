"""Reads JSON or YAML into plain values, and follows pointers inside them."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import yaml
from pydantic_core import from_json

from pensieve.core.errors import InvalidRequestError, TooLargeError, first_line
from pensieve.workspace.broker.offers.records import UnofferableError
from pensieve.workspace.services import Json

MOST_DOCUMENT_BYTES = 32_000_000
_DEEPEST, _MOST_VALUES, _LONGEST_CHAIN = 200, 5_000_000, 50
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,40})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def load_json(text: str) -> Any:
    """Half a surrogate pair, which a service leaves when it cuts a text short, becomes U+FFFD."""
    mended = _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    return from_json(mended.encode(errors="replace"))


def load(text: str) -> Json:
    if len(text) > MOST_DOCUMENT_BYTES:
        raise TooLargeError(f"A document may be at most {MOST_DOCUMENT_BYTES // 10**6} MB.")
    text = text.removeprefix("\ufeff")
    if (start := text.lstrip()[:1]) == "<":
        raise InvalidRequestError(
            "That is a web page, not an OpenAPI document. The document is often at /openapi.json."
        )
    problem = ""
    if start == "{":
        try:
            return as_object(load_json(text))
        except ValueError as error:
            problem = first_line(error)
    try:
        return as_object(_from_yaml(_UNPRINTABLE.sub("\ufffd", text)))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = problem or f"{error.problem} at line {line}."
    raise InvalidRequestError(f"The document is neither JSON nor YAML: {problem}")


def _from_yaml(text: str) -> Any:
    """PyYAML's composer recurses in C until it crashes, and reads `no` and dates as YAML 1.1."""
    anchors: dict[str, tuple[Any, int]] = {}
    unfinished: list[tuple[yaml.CollectionStartEvent, list[Any], int]] = []
    size = 0
    for event in yaml.parse(text, _LOADER):
        before, anchor = size, getattr(event, "anchor", None)
        if isinstance(event, yaml.ScalarEvent):
            is_key = (
                unfinished and _is_mapping(unfinished[-1][0]) and len(unfinished[-1][1]) % 2 == 0
            )
            value = _scalar(event.value) if event.implicit[0] and not is_key else event.value
            size += 1 + len(event.value) // 20
        elif isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event, [], size))
            if len(unfinished) > _DEEPEST:
                raise TooLargeError(f"The document is nested more than {_DEEPEST} levels deep.")
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            opening, items, before = unfinished.pop()
            value, anchor = _mapping(items) if _is_mapping(opening) else items, opening.anchor
            size += 1
        elif isinstance(event, yaml.AliasEvent):
            if anchor not in anchors:
                raise InvalidRequestError(f"The alias *{anchor:.40} is used before it is complete.")
            (value, more), anchor = anchors[anchor], None
            size += more
        else:
            continue
        if size > _MOST_VALUES:
            raise TooLargeError(f"With its aliases, the document has over {_MOST_VALUES:,} values.")
        if anchor:
            anchors[anchor] = value, size - before
        if not unfinished:
            return value
        unfinished[-1][1].append(value)
    return None


def _is_mapping(event: yaml.Event) -> bool:
    return isinstance(event, yaml.MappingStartEvent)


def _scalar(text: str) -> object:
    if len(text) < 6 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[2] or number[3] else int(text)
    return text


def _mapping(items: list[Any]) -> Json:
    own = {
        key: value for key, value in zip(items[::2], items[1::2], strict=True) if type(key) is str
    }
    if not (merged := own.pop("<<", None)):
        return own
    sources = reversed(merged) if isinstance(merged, list) else [merged]
    return {key: value for each in sources for key, value in as_object(each).items()} | own


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def pointed_at(root: Json, reference: str) -> Any:
    if reference != "#" and not reference.startswith("#/"):
        raise UnofferableError(f"It refers to {reference[:100]}, which is outside the document.")
    value: Any = root
    for part in unquote(reference).split("/")[1:]:
        step = part.replace("~1", "/").replace("~0", "~")
        with suppress(LookupError, ValueError, TypeError):
            value = value[int(step) if isinstance(value, list) else step]
            continue
        raise UnofferableError(f"It refers to {reference[:100]}, which the document lacks.")
    return value


def followed(root: Json, value: object) -> Json:
    """Return a parameter, body, response or path, which may be given by reference."""
    found = as_object(value)
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(reference := found.get("$ref"), str):
            return found
        beside = {key: each for key, each in found.items() if key != "$ref"}
        found = as_object(pointed_at(root, reference)) | beside
    raise UnofferableError("Its references go round in a circle.")
