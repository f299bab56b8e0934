"""Stretches of bytes, and what takes their place."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    mask: bytes


def masked(text: bytes, spans: Iterable[Span]) -> bytes:
    pieces, position = [], 0
    for start, end, mask in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= position:
            pieces += [text[position:start], mask]
        position = max(position, end)
    return b"".join([*pieces, text[position:]]) if pieces else text
