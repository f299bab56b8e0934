"""Masks text, JSON values and files of JSON lines."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pensieve.core.redaction.fingerprints import Fingerprint, find_forgotten
from pensieve.core.redaction.patterns import SUSPECT
from pensieve.core.redaction.spans import Span, masked

STRUCTURE = frozenset(("type", "subtype", "role", "timestamp", "kind", "status"))
"""Keys whose one-word values give a record its meaning. To mask one would lose the record."""

_ESCAPED_ASCII = re.compile(rb"\\(?:/|u00[2-7])")
_SHORTEST_SECRET = 4
_BETWEEN_ITEMS = "\n\uffff"


class Redactor:
    def __init__(self, forgotten: Sequence[Fingerprint] = ()) -> None:
        self._forgotten = forgotten
        self.masks = 0
        """How many texts have been changed."""

    def text(self, text: str) -> str:
        if len(text) < _SHORTEST_SECRET:
            return text
        raw = text.encode(errors="replace")
        return text if (result := self._bytes(raw)) is raw else result.decode(errors="replace")

    def value(self, value: Any, key: str = "") -> Any:
        """Return a JSON value with its strings masked."""
        if isinstance(value, str):
            if key in STRUCTURE and len(value) <= 30 and " " not in value:
                return value
            # A secret is often known only by the key that it stands under.
            start = f'{key}: "{value[:99]}'
            if key and "\n" not in value and SUSPECT.search(start.encode(errors="replace")):
                head = f'{key}: "'
                if (both := self.text(head + value)).startswith(head):
                    return both.removeprefix(head)
            return self.text(value)
        if isinstance(value, dict):
            return {self._key(name): self.value(each, name) for name, each in value.items()}
        if not isinstance(value, list):
            return value
        if len(value) > 1 and all(isinstance(each, str) for each in value):
            # These are often the lines of a diff, across which a private key runs.
            joined = self.text(_BETWEEN_ITEMS.join(value)).split(_BETWEEN_ITEMS)
            if len(joined) == len(value):
                return joined
        return [self.value(each) for each in value]

    def lines(self, data: bytes) -> bytes:
        """Mask JSON lines. One that holds nothing to mask, as most do, stays byte for byte."""
        pieces, position = [], 0
        for start in sorted(set(self._suspect_lines(data))):
            end = _end_of_line(data, start)
            pieces += [data[position:start], self._line(data[start:end])]
            position = end
        return b"".join([*pieces, data[position:]]) if pieces else data

    def spans(self, raw: bytes) -> list[Span]:
        found = list(find_forgotten(raw, self._forgotten))
        if not SUSPECT.search(raw):
            return found
        # Compiling these patterns takes a fifth of a hook's time, and few texts need them.
        from pensieve.core.redaction.secrets import find_secrets

        return [*find_secrets(raw), *found]

    def applied(self, raw: bytes, spans: Sequence[Span]) -> bytes:
        result = masked(raw, spans)
        self.masks += result is not raw
        return result

    def _key(self, name: str) -> str:
        return name if re.fullmatch("[A-Za-z_]{0,19}", name) else self.text(name)

    def _bytes(self, raw: bytes) -> bytes:
        return self.applied(raw, self.spans(raw))

    def _suspect_lines(self, data: bytes) -> Iterator[int]:
        for pattern in (SUSPECT, _ESCAPED_ASCII):
            position = 0
            while match := pattern.search(data, position):
                yield data.rfind(b"\n", 0, match.start()) + 1
                position = _end_of_line(data, match.start() + 1)
        position = -1
        for start, _, _ in sorted(find_forgotten(data, self._forgotten)):
            if start > position:
                yield data.rfind(b"\n", 0, start) + 1
                position = _end_of_line(data, start)

    def _line(self, line: bytes) -> bytes:
        from pensieve.core.jsonlines import parse_line

        before = self.masks
        try:
            value = self.value(parse_line(line))
        except (ValueError, RecursionError):
            return self._bytes(line)
        if self.masks == before:
            return line
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _end_of_line(data: bytes, start: int) -> int:
    return end if (end := data.find(b"\n", start)) >= 0 else len(data)
