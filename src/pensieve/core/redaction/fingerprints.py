"""Recognises a text that was to be forgotten, without keeping that text."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

from pensieve.core.redaction.patterns import compiled
from pensieve.core.redaction.spans import Span

FORGOTTEN = "[forgotten]"

SHORTEST_LINE = 16
"""A text's lines are forgotten singly too, if they are long enough to be particular to it."""
_MOST_WORDS_WRAPPED = 12
_SHAPE_BYTES, _START_BYTES = 12, 4
# Two bits of each byte, the same for both letter cases: enough to find places worth hashing.
_SHAPE = bytes((low ^ low >> 2 ^ low >> 4) & 3 for low in bytes(range(256)).lower())


class Fingerprint(NamedTuple):
    length: int
    shape: bytes
    salt: bytes
    digest: bytes


def fingerprints(text: str) -> list[Fingerprint]:
    """Return one for each way that a transcript may hold the text."""
    spellings = {text, text.upper(), text.title(), text.lower(), text.replace("\n", "\r\n")}
    if len(words := text.split(" ")) <= _MOST_WORDS_WRAPPED:
        cuts = range(1, len(words))
        spellings |= {f"{' '.join(words[:cut])}\n{' '.join(words[cut:])}" for cut in cuts}
    # A tool shows a file with numbers or diff marks between its lines.
    lines = (line.strip() for line in text.splitlines())
    spellings |= {line for line in lines if len(line) >= SHORTEST_LINE}
    for _ in range(3):
        spellings |= {
            json.dumps(each, ensure_ascii=in_ascii)[1:-1]
            for each in spellings
            for in_ascii in (True, False)
        }
    salt = os.urandom(16)
    return [
        Fingerprint(len(each), each[:_SHAPE_BYTES].translate(_SHAPE), salt, _digest(each, salt))
        for each in sorted({spelling.encode().lower() for spelling in spellings})
    ]


def find_forgotten(text: bytes, forgotten: Sequence[Fingerprint]) -> Iterator[Span]:
    if not forgotten:
        return
    any_shape, by_start = _arranged(tuple(forgotten))
    shapes, start = text.translate(_SHAPE), -1
    while match := any_shape.search(shapes, start + 1):
        start = match.start()
        for length, shape, salt, digest in by_start[shapes[start : start + _START_BYTES]]:
            candidate = text[start : start + length]
            if shapes.startswith(shape, start) and _digest(candidate.lower(), salt) == digest:
                yield Span(start, start + length, FORGOTTEN.encode())


@lru_cache(maxsize=2)
def _arranged(forgotten: tuple[Fingerprint, ...]) -> tuple[Any, dict[bytes, list[Fingerprint]]]:
    """One pass over a text then does for any number of them."""
    by_start = defaultdict(list)
    for each in forgotten:
        by_start[each.shape[:_START_BYTES]].append(each)
    shapes = {"".join(f"\\x{byte:02x}" for byte in each.shape) for each in forgotten}
    return compiled("|".join(sorted(shapes))), by_start


def _digest(text: bytes, salt: bytes) -> bytes:
    return blake2b(text, digest_size=16, salt=salt).digest()
