"""Hides a tool's credentials wherever its service repeats them, and secrets in logged arguments."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus, urlsplit

from pensieve.core.redaction.redactor import Redactor
from pensieve.mcp_client.secrets import HIDDEN, SECRET_NAME, credentials
from pensieve.workspace.broker.access import Access
from pensieve.workspace.broker.names import storable

SHORTEST_SECRET, _SHORTEST_IN_A_DOCUMENT = 4, 12
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.+=~-]{20,}")
_SECRET_FIELD = re.compile(
    r"(pass(word|wd|phrase)?|secret|token|authorization|cookie|cvc|(api|access|private).?key)$",
    re.IGNORECASE,
)
_LOGGED_CHARACTERS, _LOGGED_TEXT, _LOGGED_VALUES, _LOGGED_DEPTH = 2_000, 200, 60, 6
_READ_AHEAD = 2_000


def basic(user: str, password: str) -> str:
    """With no user, the password stands in that place."""
    return b64encode((f"{user}:{password}" if user else f"{password}:").encode()).decode()


def secrets_of(access: Access) -> Iterator[str]:
    credential = access.credential
    yield credential.secret
    if credential.kind in ("basic", "client_credentials"):
        yield basic(credential.name, credential.secret)
    elif credential.kind == "header":
        yield credential.secret.rpartition(" ")[2]
    yield from credentials(access.server())
    url = urlsplit(access.url)
    beside = [*access.environment.items(), *parse_qsl(url.query)]
    beside += parse_qsl(urlsplit(access.document_url).query)
    beside += (("", part) for part in url.path.split("/") if access.kind == "mcp")
    for name, value in beside:
        is_named = SECRET_NAME.search(name) or name.lower().endswith("key")
        if (is_named and len(value) > 2 * SHORTEST_SECRET) or _RANDOM.fullmatch(value):
            yield value


class Mask:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._forms: list[str] = []
        self.add(*secrets)

    def add(self, *secrets: str) -> None:
        forms = {f for each in secrets if len(each) >= SHORTEST_SECRET for f in _spellings(each)}
        self._forms = sorted({*self._forms, *forms}, key=len, reverse=True)

    def for_documents(self) -> "Mask":
        """A short password may well be a word that a path or a field also has."""
        narrower = Mask()
        narrower._forms = [each for each in self._forms if len(each) >= _SHORTEST_IN_A_DOCUMENT]
        return narrower

    def text(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, HIDDEN)
        return text

    def data(self, data: bytes) -> bytes:
        for form in self._forms:
            data = data.replace(form.encode(), HIDDEN.encode())
        return data

    def value(self, value: Any) -> Any:
        whole = json.dumps(value) if self._forms else ""
        return self._value(value) if any(form in whole for form in self._escaped()) else value

    def _escaped(self) -> Iterator[str]:
        return (json.dumps(form)[1:-1] for form in self._forms)

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(name): self._value(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self._value(each) for each in value]
        if isinstance(value, str):
            return self.text(value)
        return HIDDEN if type(value) is int and str(value) in self._forms else value


def _spellings(secret: str) -> set[str]:
    escaped, encoded = json.dumps(secret)[1:-1], quote(secret, safe="")
    return {
        *(secret, escaped, escaped.replace("/", "\\/"), html.escape(secret)),
        *(encoded, quote(secret), quote_plus(secret)),
        re.sub("%..", lambda found: found[0].lower(), encoded),
        b64encode(secret.encode()).decode().rstrip("="),
    }


def for_the_log(arguments: object, mask: Mask, payload: str = "base64") -> str:
    """The work is bounded whatever the size. A text is masked before it is cut.

    Of a text called `payload` only the length is kept. It is a file's bytes, in which encoding
    hides secrets from the patterns, and which must not outlast the file.
    """
    redactor, room = Redactor(), _LOGGED_VALUES

    def text(value: str) -> str:
        return storable(
            redactor.text(mask.text(value[: _READ_AHEAD * 10])[:_READ_AHEAD]), _LOGGED_TEXT
        )

    def brief(value: object, depth: int) -> object:
        nonlocal room
        room -= 1
        if isinstance(value, str):
            return text(value)
        if not isinstance(value, dict | list):
            return mask.value(value)
        shown = max(0, min(room, 5 if isinstance(value, list) else 30)) * (depth < _LOGGED_DEPTH)
        more = [f"{len(value) - shown:,} more"] * (len(value) > shown)
        if isinstance(value, list):
            return [brief(each, depth + 1) for each in value[:shown]] + [f"… {m}" for m in more]
        return {
            text(name): member(name, each, depth) for name, each in islice(value.items(), shown)
        } | ({"…": more[0]} if more else {})

    def member(name: str, value: object, depth: int) -> object:
        if name == payload and isinstance(value, str):
            return f"({len(value):,} characters)"
        return HIDDEN if _SECRET_FIELD.search(name[-30:]) else brief(value, depth + 1)

    return storable(json.dumps(brief(arguments, 0), ensure_ascii=False), _LOGGED_CHARACTERS)
