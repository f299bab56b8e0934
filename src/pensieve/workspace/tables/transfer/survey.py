"""Works out a column's type and spelling from every one of its cells."""

import re
from collections.abc import Iterable, Sequence

from pensieve.workspace.tables.shapes import MOST_OPTIONS, FieldType
from pensieve.workspace.tables.transfer.spelling import (
    DATE_ORDERS,
    DECIMALS,
    TRUTHS,
    UNIT,
    Cell,
    Spelling,
    cell_text,
    is_day,
    moments,
    numbers,
)
from pensieve.workspace.tables.values import shown

NO_VALUE = frozenset(
    ["", *"- – — ? NA N/A n/a NaN nan NULL null None \\N #N/A #DIV/0! #VALUE! #REF! #NUM!".split()]
)
"""Empty, in any column that is not text."""
_CODE = re.compile(r"0[0-9].*|\+[0-9 ]{8,}|[0-9]{16,}|[0-9]{2,}[eE][0-9]+")
"""Postcodes, phone numbers and ids, which would not come back from a number as they were."""
_RECENT_SERIAL = re.compile(r"4[0-9]{4}(?:\.[0-9]{3,})?")
"""A day from 2009 to 2036, as a spreadsheet counts them, or a time on it."""


class Column:
    def __init__(self, declared: FieldType | None) -> None:
        self.declared, self.is_blank = declared, True
        self.options: dict[str, None] = {}
        self.decimals, self.date_orders = DECIMALS, DATE_ORDERS
        self.spoiler: str | None = None
        self._types = [declared] if declared else ["boolean", "number", "date"]
        self._units: set[str] = set()
        self._has_times, self._only_serials, self._seen = False, True, 0

    def look_at(self, lines: Sequence[int], cells: Sequence[Cell]) -> None:
        self.is_blank = self.is_blank and cells.count("") == len(cells)
        if self.declared == "select":
            if len(self.options) <= MOST_OPTIONS:
                self.options |= {cell_text(each): None for each in cells if each != ""}
            return
        for cell in dict.fromkeys(cells) if self._types and self.declared != "text" else ():
            if cell in NO_VALUE:
                continue
            self._types = [each for each in self._types if self._fits(each, cell)]
            if not self._types:
                self.spoiler = _odd_one_out(lines, cells, cell)
                return
            self._seen += 1
            if self._only_serials and not _RECENT_SERIAL.fullmatch(cell_text(cell)):
                self._only_serials = False

    def _fits(self, kind: str, cell: Cell) -> bool:
        if kind == "boolean":
            return cell_text(cell).casefold() in TRUTHS
        if kind == "number":
            if not (ways := self.decimals & numbers(cell).keys()):
                return False
            self.decimals = frozenset(ways)
            if self.declared or not isinstance(cell, str):
                return True
            self._units.update(UNIT.findall(cell))
            return len(self._units) < 2 and not _CODE.fullmatch(cell)
        if not (ways := self.date_orders & (found := moments(cell)).keys()):
            return False
        self.date_orders = frozenset(ways)
        self._has_times = self._has_times or not all(map(is_day, found.values()))
        return True

    @property
    def type(self) -> FieldType:
        if self.declared:
            return self.declared
        if self._seen and "date" in self._types:
            return "datetime" if self._has_times else "date"
        if self._seen and self._types:
            return "number" if "number" in self._types else "boolean"
        return "text"

    @property
    def may_be_dates(self) -> bool:
        return self._only_serials and not self.declared and self.type == "number"

    @property
    def unit(self) -> str:
        return "".join(self._units) if self.type == "number" else ""


def _odd_one_out(lines: Sequence[int], cells: Sequence[Cell], culprit: Cell) -> str | None:
    """Say why a column is text, if most of it looks like numbers or dates."""
    some = [each for each in cells[:100] if each not in NO_VALUE]
    for kind, read in (("number", numbers), ("date", moments)):
        if 2 * sum(bool(read(each)) for each in some) > len(some):
            place = f"{shown(culprit)} on line {lines[cells.index(culprit)]}"
            if _CODE.fullmatch(cell_text(culprit)):
                return f"{place} looks like a code"
            if read(culprit):
                return f"{place} is not written as the {kind}s above it are"
            return f"{place} is not a {kind}"
    return None


def spellings(columns: Sequence[Column], given: Spelling) -> list[Spelling]:
    """A column that leaves a choice open takes it from the others, if those agree."""
    decimals = _agreed(given.decimals, (c.decimals for c in columns if c.type == "number"))
    orders = _agreed(given.date_orders, (c.date_orders for c in columns if "date" in c.type))
    return [
        given._replace(
            decimals=c.decimals if len(c.decimals) < len(given.decimals) else decimals,
            date_orders=c.date_orders if len(c.date_orders) < len(given.date_orders) else orders,
        )
        for c in columns
    ]


def _agreed(given: frozenset[str], found: Iterable[frozenset[str]]) -> frozenset[str]:
    return given.intersection(*found) or given
