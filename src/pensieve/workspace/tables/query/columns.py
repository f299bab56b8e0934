"""One field's values in one block of records, in the forms that NumPy can test all at once."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pensieve.workspace.tables.values import Field

Mask = NDArray[np.bool_]
Codes = NDArray[np.int64]

EMPTY = -(2**63)
"""The code of an empty cell. It is also NumPy's for a missing time."""
SORTED_CHARACTERS = 200
_ACCENTS = re.compile("[\u0300-\u036f]")


def codes(field: Field, values: Sequence[Any]) -> Codes:
    """Integers that are equal where the values are and, except for text, in their order."""
    if field.type == "number":
        numbers = np.array(values, np.float64)
        bits = numbers.view(np.int64)
        return np.where(np.isnan(numbers), EMPTY, np.where(bits < 0, EMPTY - bits, bits))
    if field.type in ("date", "datetime"):
        times = [each and each.removesuffix("Z") for each in values]
        return np.array(times, "datetime64[us]").view(np.int64)
    if field.type == "text":
        # Python's keyed 64-bit hash, which stays in this process. Nobody can aim at a collision.
        return np.array([hash(each.encode()) if each else EMPTY for each in values], np.int64)
    order: Sequence[object] = field.options or (False, True)
    ranks = {option: rank for rank, option in enumerate(order)}
    return np.array([ranks.get(each, EMPTY) for each in values], np.int64)


def folded(text: str) -> bytes:
    if text.isascii():
        return text.lower().encode()
    return unicodedata.normalize("NFC", text.casefold()).encode()


def sort_key(text: str) -> bytes:
    text = text[:SORTED_CHARACTERS]
    if text.isascii():
        return text.lower().encode()
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold())).encode()


class Strings:
    """Byte strings in one buffer, with a NUL before and after each, which no text holds."""

    def __init__(self, strings: Sequence[bytes]) -> None:
        self.buffer = b"\0".join([b"", *strings, b""])
        self.starts = np.array([0, *accumulate(len(each) + 1 for each in strings)], np.int64)
        self.nbytes = len(self.buffer) + self.starts.nbytes

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, at: int) -> bytes:
        return self.buffer[self.starts.item(at) + 1 : self.starts.item(at + 1)]


class Ranked:
    """Texts by their places in the block's own order."""

    def __init__(self, _: Field, values: Sequence[Any]) -> None:
        keys = [sort_key(each) if each else None for each in values]
        distinct = sorted({each for each in keys if each is not None})
        # Even, so that a text from another block has an odd code between its neighbours'.
        ranks: dict[bytes | None, int] = {key: 2 * at for at, key in enumerate(distinct)}
        self.codes = np.array([ranks.get(each, EMPTY) for each in keys], np.int64)
        self._keys = Strings(distinct)
        self.nbytes = self.codes.nbytes + self._keys.nbytes

    def key(self, code: int) -> bytes:
        return self._keys[code // 2]

    def code(self, key: bytes) -> int:
        at = bisect_left(self._keys, key)
        return 2 * at if at < len(self._keys) and self._keys[at] == key else 2 * at - 1
