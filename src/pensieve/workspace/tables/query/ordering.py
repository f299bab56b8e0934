"""Puts records in order. A place compares across blocks, and codes do so within one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pensieve.workspace.tables.query.blocks import Block, Need
from pensieve.workspace.tables.query.columns import EMPTY, Codes, Mask, Ranked, codes, sort_key
from pensieve.workspace.tables.shapes import Value
from pensieve.workspace.tables.values import Field

Place = tuple[Any, ...]
"""Something for each key of the order, and then the record's id. Smaller comes first."""

_LAST = 2**63 - 1
_LAST_TEXT = b"\xff\xff"
_INVERSE = bytes(range(255, -1, -1))


class Key:
    """One field of an order, other than text."""

    def __init__(self, field: Field, descending: bool) -> None:
        self.field, self.descending = field, descending
        self.need = Need(field, Ranked if field.type == "text" else codes)

    def column(self, block: Block) -> Codes:
        """Smaller comes first."""
        return self._directed(block.column(self.need))

    def of_value(self, value: Value) -> Any:
        return self._directed(codes(self.field, [value])).item()

    def of_codes(self, block: Block, some: list[int]) -> list[Any]:
        return some

    def code_in(self, block: Block, part: Any) -> int:
        code: int = part
        return code

    def _directed(self, column: Codes) -> Codes:
        # The inverse of EMPTY is _LAST.
        return ~column if self.descending else np.where(column == EMPTY, _LAST, column)


class TextKey(Key):
    def column(self, block: Block) -> Codes:
        return self._directed(block.column(self.need).codes)

    def of_value(self, value: Value) -> bytes:
        return _LAST_TEXT if value is None else self._part(sort_key(str(value)))

    def of_codes(self, block: Block, some: list[int]) -> list[Any]:
        key, flip = block.column(self.need).key, -self.descending
        return [_LAST_TEXT if code == _LAST else self._part(key(code ^ flip)) for code in some]

    def code_in(self, block: Block, part: Any) -> int:
        if part == _LAST_TEXT:
            return _LAST
        ranked: Ranked = block.column(self.need)
        return ~ranked.code(part[:-1].translate(_INVERSE)) if self.descending else ranked.code(part)

    def _part(self, key: bytes) -> bytes:
        # The closing byte puts "ab" before "a".
        return key.translate(_INVERSE) + b"\xff" if self.descending else key


def key_for(field: Field, descending: bool) -> Key:
    return (TextKey if field.type == "text" else Key)(field, descending)


class Run(NamedTuple):
    """A block under an order."""

    block: Block
    keys: Sequence[Key]
    columns: list[Codes]

    @classmethod
    def of(cls, block: Block, keys: Sequence[Key]) -> "Run":
        return cls(block, keys, [key.column(block) for key in keys])

    def after(self, place: Place) -> Mask:
        later: Mask = self.block.ids > place[-1]
        for at in reversed(range(len(self.keys))):
            column, code = self.columns[at], self.keys[at].code_in(self.block, place[at])
            later = (column > code) | ((column == code) & later)
        return later

    def first(self, among: Mask, count: int) -> Codes:
        """The rows of the first `count` of these, in order."""
        rows = np.flatnonzero(among)
        if len(rows) > count:
            leading = self.columns[0][rows]
            rows = rows[leading <= np.partition(leading, count - 1)[count - 1]]
        # Rows are in the order of their ids, and this sort is stable.
        ordered: Codes = rows[np.lexsort([column[rows] for column in reversed(self.columns)])]
        return ordered[:count]

    def places(self, rows: Codes) -> list[Place]:
        parts = [
            key.of_codes(self.block, column[rows].tolist())
            for key, column in zip(self.keys, self.columns, strict=True)
        ]
        return list(zip(*parts, self.block.ids[rows].tolist(), strict=True))
