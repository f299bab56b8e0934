"""Recognises a text that was to be forgotten, without keeping that text."""

import json
import os
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

from pensieve.core.redaction.spans import Span

FORGOTTEN = "[forgotten]"

_SHAPE_BYTES = 12
# Two bits of each byte, the same for both letter cases: enough to find places worth hashing.
_SHAPE = bytes((low ^ low >> 2 ^ low >> 4) & 3 for low in bytes(range(256)).lower())


class Fingerprint(NamedTuple):
    length: int
    shape: bytes
    salt: bytes
    digest: bytes


def fingerprints(text: str) -> list[Fingerprint]:
    """Return one for each way that a transcript may spell the text."""
    spellings = {text, text.lower(), text.upper(), text.title(), text.replace("\n", "\r\n")}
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


def find_forgotten(text: bytes, forgotten: Iterable[Fingerprint]) -> Iterator[Span]:
    shapes = None
    for length, shape, salt, digest in forgotten:
        shapes = shapes or text.translate(_SHAPE)
        start = shapes.find(shape)
        while 0 <= start <= len(text) - length:
            if _digest(text[start : start + length].lower(), salt) == digest:
                yield Span(start, start + length, FORGOTTEN.encode())
            start = shapes.find(shape, start + 1)


def _digest(text: bytes, salt: bytes) -> bytes:
    return blake2b(text, digest_size=16, salt=salt).digest()
