"""A thread as one HTML file, with its JSON inside, and the reading of such files."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from bs4 import BeautifulSoup
from bs4.filter import SoupStrainer
from jinja2 import Environment, PackageLoader, Template

from pensieve.core.errors import InvalidRequestError
from pensieve.sources.files.reading import decode_text
from pensieve.threads.card import SCHEMA, Card, Thread
from pensieve.threads.states import LABELS

_OLDER_SCHEMA = "context-card/1"
_OLDER_STATES = {
    "latent": "todo",
    "conscious": "open",
    "subconscious": "loose_ends",
    "etched": "complete",
    "closed": "complete",
}
_ELEMENT = "pensieve-thread"


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("pensieve.threads", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "indent": 1}
    return environment.get_template("page.html")


def render(title: str, threads: Sequence[Card], data: object) -> str:
    """`data` is what the page holds for programs: one thread, or a list of them."""
    values = {"title": title, "threads": threads, "labels": LABELS, "element": _ELEMENT}
    return _template().render(values, data=msgspec.to_builtins(data))


def style_digest() -> str:
    """What a content security policy must name for a page's style sheet to apply."""
    page = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    style = page.partition("<style>")[2].partition("</style>")[0]
    return base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()


def read(content: bytes) -> list[tuple[Card, dict[str, Any]]]:
    """Take a page or a JSON file. Return each thread, and its JSON with unknown fields kept."""
    text = decode_text(content).strip()
    if text.startswith("<"):
        scripts = BeautifulSoup(text, "html.parser", parse_only=SoupStrainer("script"))
        if not (element := scripts.find(id=_ELEMENT) or scripts.find(type="application/json")):
            raise InvalidRequestError("This page has no thread in it.")
        text = element.get_text() or "".join(map(str, element.contents))
    try:
        value = msgspec.json.decode(text.encode())
        if isinstance(value, dict) and "schema" not in value and "threads" in value:
            value = value["threads"]
        if value == []:
            raise InvalidRequestError("This file has no thread in it.")
        records = [_upgraded(each) for each in (value if isinstance(value, list) else [value])]
        return [(_typed(record), record) for record in records]
    except (msgspec.MsgspecError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InvalidRequestError(f"This is not a valid thread file: {reason}.") from None


def _upgraded(record: object) -> dict[str, Any]:
    if not isinstance(record, dict) or record.get("schema") not in (SCHEMA, _OLDER_SCHEMA):
        raise InvalidRequestError(
            f"This is not a thread file: its `schema` must be {SCHEMA} or {_OLDER_SCHEMA}."
        )
    record = _without_nulls(record) | {"schema": SCHEMA}
    history = record.get("history")
    holders = [(each, "state") for each in history] if isinstance(history, list) else []
    for holder, key in ((record.get("state"), "value"), *holders):
        if isinstance(holder, dict) and isinstance(name := holder.get(key), str):
            holder[key] = _OLDER_STATES.get(name.lower(), name.lower())
    return dict(record)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _typed(record: dict[str, Any]) -> Card:
    try:
        return msgspec.convert(record, Thread)
    except msgspec.ValidationError:
        return msgspec.convert(record, Card)
