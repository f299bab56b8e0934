"""Masks a stream of any length in bounded memory, wherever its reads happen to cut a secret."""

import re
from collections.abc import Iterator, Mapping

from pensieve.core.lossless import as_bytes
from pensieve.core.redaction.spans import Span
from pensieve.evidence.collect.masking import Masking
from pensieve.evidence.collect.profile import Profile, Rule

_REACH = 24_000
"""How far a rule looks before and after a secret. A private key is the longest."""
PIECE_BYTES = 2**20
_SECRET_NAME = re.compile(r"(?:TOKEN|SECRET|PASSWORD|PASSWD|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)$")
_SHORTEST_SECRET = 12


def rules_for(profile: Profile, environ: Mapping[str, str]) -> list[Rule]:
    return [*profile.rules, *profile.prohibited_rules, *_of_environment(environ)]


def _of_environment(environ: Mapping[str, str]) -> Iterator[Rule]:
    """A secret of no known shape still gives itself away, if the command was handed it."""
    for name, value in environ.items():
        if _SECRET_NAME.search(name) and _SHORTEST_SECRET <= len(value) <= 4000:
            yield Rule("environment", "".join(f"\\x{byte:02x}" for byte in as_bytes(value)))


class Pieces:
    """Each piece is masked with the text on both sides of it in view."""

    def __init__(self, masking: Masking) -> None:
        self._masking = masking
        self._text = bytearray()
        self._given = 0
        """How much of the text has been given out, and is kept only as context."""
        self._aged = 0

    def add(self, content: bytes) -> bytes:
        self._text += content
        is_due = len(self._text) - self._given >= PIECE_BYTES + _REACH
        return self._give(len(self._text) - _REACH) if is_due else b""

    def age(self) -> bytes:
        """Give the whole lines that were here at the last call already."""
        end, self._aged = self._text.rfind(b"\n", self._given, self._aged) + 1, len(self._text)
        return self._give(end) if end else b""

    def finish(self) -> bytes:
        return self._give(len(self._text))

    def _give(self, end: int) -> bytes:
        text, start = bytes(self._text), self._given
        inside = []
        for span in sorted(self._masking.spans(text)):
            if span.start < end and span.end > start:
                # A piece never ends inside a secret.
                inside.append(Span(max(span.start - start, 0), span.end - start, span.mask))
                end = max(end, span.end)
        piece = self._masking.applied(text[start:end], inside)
        dropped = max(end - _REACH, 0)
        del self._text[:dropped]
        self._given, self._aged = end - dropped, max(self._aged - dropped, 0)
        return piece
