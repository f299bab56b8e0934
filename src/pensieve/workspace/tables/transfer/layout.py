"""Finds the table in a sheet: its headings, and which rows are records."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from pensieve.core.errors import InvalidRequestError
from pensieve.workspace.tables.transfer.options import OpenQuestionError
from pensieve.workspace.tables.transfer.sheets import Row, Sheet
from pensieve.workspace.tables.transfer.spelling import Cell, cell_text, moments, numbers
from pensieve.workspace.tables.values import shown

_LOOKED_AT = 100
_MOST_COLUMNS = 1000
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|totaal|totale|合计|合計):?", re.I)
_UNIT = re.compile(r"\[.{0,20}\]|\(\D{0,20}\)|[$€£¥₹%]|°[CF]")
_FENCE = re.compile(r"```\w*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DECOMPOSED = re.compile(".[\u0300-\u036f\u1160-\u11ff\u3099\u309a]+")


def _tidy(text: str) -> str:
    """Join the accents that macOS stores apart. All of NFC would also replace some kanji."""
    if text.isascii():
        return text.strip()
    return _DECOMPOSED.sub(lambda found: unicodedata.normalize("NFC", found[0]), text).strip()


def _filled(cells: list[Cell]) -> list[str]:
    return [text for each in cells if (text := cell_text(each).strip())]


def _has_data(cells: list[Cell]) -> bool:
    return any((numbers(c) or moments(c)) and not _YEAR.fullmatch(c) for c in _filled(cells))


def _narrowed(line: int, cells: list[Cell]) -> list[Cell]:
    """Spreadsheets sometimes save thousands of empty columns."""
    if any(cells[_MOST_COLUMNS:]):
        raise InvalidRequestError(f"Line {line} has over {_MOST_COLUMNS:,} columns.")
    return cells[:_MOST_COLUMNS]


def _is_units(cells: list[Cell]) -> bool:
    units = [each for each in _filled(cells) if each != "-"]
    # Alone in its row, a word in brackets may well be a record, such as "(none)".
    is_plain = len(_filled(cells)) > 1 or (len(cells) > 1 and "".join(units)[:1] not in "([")
    return is_plain and bool(units) and all(map(_UNIT.fullmatch, units))


def _is_totals(cells: list[Cell]) -> bool:
    """Only with a gap in it: a full row that starts with the word may well be a record."""
    first, *rest = _filled(cells)
    return bool(_TOTAL.fullmatch(first) and rest and "" in cells and all(map(numbers, rest)))


def _likely_header(rows: list[Row]) -> Row:
    """The first row about as full as the records are. Titles and remarks above it are emptier."""
    usual = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    fullest = max(len(_filled(cells)) for _, cells in rows if len(cells) <= usual)
    at = next(at for at, (_, cells) in enumerate(rows) if len(_filled(cells)) >= fullest)
    # Headings may be missing here and there, as over the index column that pandas writes.
    gappy = [r for r in rows[:at] if len(_filled(r[1])) * 2 >= fullest and len(r[1]) >= fullest]
    gappy = [row for row in gappy if not _has_data(row[1])]
    if _has_data(rows[at][1]):
        return max(gappy, key=lambda row: len(_filled(row[1])), default=rows[at])
    is_only_words = not any(_has_data(cells) for _, cells in rows[at:])
    if is_only_words and gappy and len(_filled(gappy[-1][1])) > 1 and gappy[-1] == rows[at - 1]:
        return gappy[-1] if gappy[-1][0] + 1 == rows[at][0] else rows[at]
    return rows[at]


class Layout:
    def __init__(self, sheet: Sheet, header_row: int | None) -> None:
        self._sheet = sheet
        rows = (row for row in sheet.rows() if row[0] >= (header_row or 0) and _filled(row[1]))
        if not (start := list(islice(rows, _LOOKED_AT))):
            raise InvalidRequestError("There is no table in this file: it has no rows to read.")
        is_given = header_row is not None or sheet.is_verbatim
        self.header_row, cells = start[0] if is_given else _likely_header(start)
        if header_row == 0:
            self.header_row, cells = 0, [""] * max(len(each) for _, each in start)
        elif not is_given and _has_data(cells):
            found = shown(", ".join(_filled(cells)))
            cause = (
                f"{sheet.row_name} {self.header_row} looks like a record, not headings: {found}."
            )
            raise OpenQuestionError(cause, "headerRow")
        self._header = cells = _narrowed(self.header_row, cells)
        self.headings = [" ".join(_tidy(cell_text(each)).split()) for each in cells]
        self._skipped: Counter[str] = Counter()

    def records(self) -> Iterator[Row]:
        """Yield rows as wide as the headings, without a row of units first or of totals last."""
        rows = self._body()
        if self._sheet.is_verbatim:
            yield from rows
            return
        last = next(rows, None)
        if last and _is_units(last[1]):
            self._skipped[f"Rows of units, skipped (line {last[0]})"] += 1
            last = next(rows, None)
        for row in rows:
            assert last
            yield last
            last = row
        if last and _is_totals(last[1]):
            self._skipped[f"Rows of totals, skipped (line {last[0]})"] += 1
        elif last and not _FENCE.fullmatch("".join(_filled(last[1]))):
            yield last

    def _body(self) -> Iterator[Row]:
        width, is_verbatim = len(self._header), self._sheet.is_verbatim
        (skipped := self._skipped).clear()
        for line, given in self._sheet.rows():
            cells = given if is_verbatim else [_tidy(c) if type(c) is str else c for c in given]
            if line == self.header_row:
                continue
            if cells.count("") == len(cells):
                skipped["Empty rows, skipped"] += 1
            elif line < self.header_row:
                skipped["Rows above the headings, skipped"] += 1
            elif given == self._header and width > 1 and not is_verbatim:
                skipped["Rows that repeat the headings, skipped"] += 1
            else:
                yield line, cells if len(cells) == width else self._fitted(line, cells)

    def _fitted(self, line: int, cells: list[Cell]) -> list[Cell]:
        width = len(self._header)
        if _filled(_narrowed(line, cells)[width:]):
            raise OpenQuestionError(
                f"Line {line} has {len(cells)} cells, but the headings on line {self.header_row} "
                f"have {width}, with {shown(self._sheet.read_as['separator'])} as the separator.",
                "separator",
            )
        if len(cells) < width and any(self.headings[len(cells) :]):
            self._skipped["Rows with fewer cells than headings, filled up with empty ones"] += 1
        return [*cells, *[""] * width][:width]

    def notes(self) -> list[str]:
        return [f"{what}: {count:,}." for what, count in self._skipped.items()]
