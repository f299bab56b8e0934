"""Plain text and times, from the ways in which services write them."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import jmespath

from pensieve.core.text import encodable

_ZONE = re.compile(r"\s+(?:(?:UTC|GMT)?([+-])(\d{1,2}):?(\d\d)?|([A-Z]{3,5}))$")
_SPOKEN_TIMES = ("%b %d, %Y %I:%M %p", "%b %d, %Y")
_YEAR_5000 = 95_617_584_000
_ADF_INLINE = ("text", "mention", "emoji", "inlineCard", "status", "date")


def pick(path: str, record: Any) -> Any:
    return jmespath.search(path, record) if path else None


def from_json(text: str) -> Any:
    """Some servers put a notice before their JSON, or after it."""
    start = re.search(r'^[ \t]*(?=\{|\[\s*[\[\]{"])', text[:4000], re.MULTILINE)
    body = json.JSONDecoder().raw_decode(text[start.end() if start else 0 :].lstrip())[0]
    if not isinstance(body, dict | list):
        raise ValueError("neither an object nor a list")
    return body


def as_text(value: Any, separator: str = " ") -> str:
    if isinstance(value, str):
        # JSON can spell half a surrogate pair, which nothing can then store.
        return encodable(value).replace("\0", "").strip()
    if isinstance(value, list):
        return separator.join(filter(None, (as_text(each, separator) for each in value)))
    if isinstance(value, dict):
        return as_text(_from_adf(value) if value.get("type") == "doc" else value.get("name"))
    return "" if value is None or isinstance(value, bool) else str(value)


def as_line(value: Any) -> str:
    return " ".join(as_text(value).split())


def as_url(value: Any) -> str:
    url = as_text(value)
    return url if re.fullmatch(r"https?://\S+", url) else ""


def as_time(value: Any) -> float:
    """Return 0 for what is not a time. One with no known zone is in this machine's."""
    text = as_text(value)
    if re.fullmatch(r"\d{9,13}(\.\d+)?", text):
        return float(text) / (1000 if float(text) > _YEAR_5000 else 1)
    offset = None
    if zone := _ZONE.search(text[-16:]):
        sign, hours, minutes, name = zone.groups()
        text = text.removesuffix(zone[0])
        if sign:
            offset = int(f"{sign}1") * (int(hours) * 3600 + int(minutes or 0) * 60)
        elif name in ("UTC", "GMT"):
            offset = 0
    for form in (None, *_SPOKEN_TIMES):
        with suppress(ValueError, OverflowError, OSError):
            moment = datetime.strptime(text, form) if form else datetime.fromisoformat(text)
            if offset is None:
                return max(moment.timestamp(), 0.0)
            return max(moment.replace(tzinfo=UTC).timestamp() - offset, 0.0)
    return 0.0


def as_iso(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def from_html(markup: str) -> str:
    from bs4 import BeautifulSoup

    if "<" not in markup:
        return markup
    soup = BeautifulSoup(markup, "html.parser")
    for block in soup.select("p, div, br, li"):
        block.insert_after("\n")
    return soup.get_text().strip()


def _from_adf(node: Any) -> str:
    """The words of an Atlassian document, a block a line."""
    if not isinstance(node, dict):
        return ""
    own = pick("text || attrs.text || attrs.url || attrs.shortName", node) or ""
    text = f"{own}{''.join(map(_from_adf, node.get('content') or ()))}"
    return text if node.get("type") in _ADF_INLINE or text.endswith("\n") else f"{text}\n"
