"""Masks by the built-in rules and a profile's own, and notes which of them fired."""

from collections.abc import Iterator, Sequence
from typing import Any

from pensieve.core.redaction.fingerprints import Fingerprint
from pensieve.core.redaction.patterns import compiled
from pensieve.core.redaction.redactor import STRUCTURE, Redactor
from pensieve.core.redaction.spans import Span
from pensieve.evidence.collect.profile import Rule


class Masking(Redactor):
    def __init__(self, rules: Sequence[Rule] = (), forgotten: Sequence[Fingerprint] = ()) -> None:
        super().__init__(forgotten)
        self._rules = [(compiled(each.pattern), f"[REDACTED:{each.name}]") for each in rules]
        self.fired: set[str] = set()

    def spans(self, raw: bytes) -> list[Span]:
        return [*super().spans(raw), *self._own_spans(raw)]

    def applied(self, raw: bytes, spans: Sequence[Span]) -> bytes:
        self.fired.update(map(rule_of, (span.mask for span in spans)))
        return super().applied(raw, spans)

    def raw(self, content: bytes) -> bytes:
        return self.applied(content, self.spans(content))

    def payload(self, content: bytes, media_type: str) -> bytes:
        """JSON stays JSON, whatever a mask cuts through."""
        return self.lines(content) if "json" in media_type else self.raw(content)

    def value(self, value: Any, key: str = "") -> Any:
        # No parser steers by what is masked here, so no key's value is spared.
        value = super().value(value, "" if key in STRUCTURE else key)
        is_words = isinstance(value, list) and all(isinstance(each, str) for each in value)
        return self._words(value) if is_words and len(value) > 1 else value

    def _words(self, words: list[str]) -> list[str]:
        """In a command's arguments, a password is known only by the flag before it."""
        pieces = [word.encode(errors="replace") for word in words]
        spans = self.spans(b" ".join(pieces))
        if not spans:
            return words
        result, start = [], 0
        for piece in pieces:
            end = start + len(piece)
            inside = [
                Span(max(span.start - start, 0), span.end - start, span.mask)
                for span in spans
                if span.start < end and span.end > start
            ]
            result.append(self.applied(piece, inside).decode(errors="replace"))
            start = end + 1
        return result

    def _own_spans(self, raw: bytes) -> Iterator[Span]:
        for pattern, mask in self._rules:
            for match in pattern.finditer(raw):
                if match.end() > match.start():
                    yield Span(match.start(), match.end(), mask.encode())

    def _suspect_lines(self, data: bytes) -> Iterator[int]:
        yield from super()._suspect_lines(data)
        position = 0
        while self._rules and position < len(data):
            # A rule is written for the text, which its spelling in JSON may not match.
            yield position
            position = data.find(b"\n", position) + 1 or len(data)


def rule_of(mask: bytes) -> str:
    return mask.decode().strip("[]").removeprefix("REDACTED:")
