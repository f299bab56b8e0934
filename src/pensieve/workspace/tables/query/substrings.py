"""Finds which of a block's texts hold a string, mostly without reading them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pensieve.workspace.tables.query.columns import Mask, Strings, folded
from pensieve.workspace.tables.values import Field

_BYTES_PER_FIND = 400
"""Arrays get through about this much text in the time of one call of `bytes.find`."""
_SHORT_NEEDLE = 4
_HASHED_AT_ONCE = 256


class Searchable(Strings):
    """Beside the texts it has a signature file: for each hash of a trigram, the rows with it."""

    def __init__(self, _: Field, values: Sequence[Any]) -> None:
        super().__init__([folded(each or "") for each in values])
        self._bytes = np.frombuffer(self.buffer, np.uint8)
        sample = self._bytes[:: len(self.buffer) // 5000 + 1]
        self._shares = (np.bincount(sample, minlength=256) / len(sample)).tolist()
        # With twice as many hashes as a text has bytes, a row has about a third of them.
        self._hash_bits = min(max((2 * len(self.buffer) // (len(self) or 1)).bit_length(), 6), 13)
        pieces = range(0, len(self) or 1, _HASHED_AT_ONCE)
        self._signatures = np.hstack([self._signed(first) for first in pieces])
        self.nbytes += self._signatures.nbytes

    def _hashes(self, text: NDArray[np.uint8]) -> NDArray[np.integer[Any]]:
        wide = text.astype(np.uint32)
        trigrams = wide[:-2] << 16 | wide[1:-1] << 8 | wide[2:]
        return (trigrams * np.uint32(2_654_435_761)) >> (32 - self._hash_bits)

    def _signed(self, first: int) -> NDArray[np.uint8]:
        starts = self.starts[first : first + _HASHED_AT_ONCE + 1]
        hashes = self._hashes(self._bytes[starts[0] : starts[-1] + 1])
        rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))[: len(hashes)]
        has = np.zeros((1 << self._hash_bits, _HASHED_AT_ONCE), bool)
        has.ravel()[hashes * _HASHED_AT_ONCE + rows] = True
        return np.packbits(has, axis=1)

    def holding(self, needle: bytes, among: Mask) -> Mask:
        """A NUL at either end of the needle ties it to that end of the text."""
        if len(needle) > 2:
            wanted = self._signatures[self._hashes(np.frombuffer(needle[:64], np.uint8))]
            signed = np.unpackbits(np.bitwise_and.reduce(wanted), count=len(among))
            among = among & signed.view(bool)
        rows = np.flatnonzero(among)
        is_few = len(rows) * _BYTES_PER_FIND < len(self.buffer)
        if not is_few and (scanned := self._scanned(needle)) is not None:
            return scanned & among
        found, find = np.zeros_like(among), self.buffer.find
        starts, ends = self.starts[rows].tolist(), (self.starts[rows + 1] + 1).tolist()
        found[rows] = [find(needle, a, b) >= 0 for a, b in zip(starts, ends, strict=True)]
        return found

    def _scanned(self, needle: bytes) -> Mask | None:
        """Compare all the text with the needle's rarest bytes, and few places with the rest.

        None if a long needle leaves so many places that each row is quicker to ask.
        """
        if (length := len(self.buffer) - len(needle) + 1) <= 0:
            return None
        rarest = sorted(range(len(needle)), key=lambda at: -self._shares[needle[at]])
        likely, share = np.zeros(len(self.buffer), bool), 1.0
        likely[:length] = True
        for _ in range(_SHORT_NEEDLE):
            if rarest and share > 0.002:
                at = rarest.pop()
                likely[:length] &= self._bytes[at : at + length] == needle[at]
                share *= self._shares[needle[at]]
        if not rarest:
            return np.logical_or.reduceat(likely, self.starts[:-1])
        if np.count_nonzero(likely) > 4 * len(self):
            return None
        places, found = np.flatnonzero(likely), np.zeros(len(self), bool)
        while rarest and len(places):
            at = rarest.pop()
            places = places[self._bytes[places + at] == needle[at]]
        found[np.searchsorted(self.starts, places, "right") - 1] = True
        return found
