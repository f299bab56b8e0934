"""Writes a table's records as CSV or as a workbook, in which no text can become a formula."""

import csv
import io
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pensieve.core.errors import InvalidRequestError, TooLargeError
from pensieve.workspace.tables.stored import Cells, Stored
from pensieve.workspace.tables.transfer.guarding import guarded
from pensieve.workspace.tables.transfer.sheets import TYPE_LETTERS, TYPES_PROPERTY
from pensieve.workspace.tables.values import Field, as_text, shown

_EXCEL_ROWS = 1_048_575
_EXCEL_CHARACTERS = 32_767
_WIDTHS = {"text": 32, "datetime": 24}


class Export(NamedTuple):
    filename: str
    media_type: str
    record_count: int
    content: Iterator[bytes]


def export(table: Stored, count: int, records: Iterator[Cells], format: str) -> Export:
    name = "".join("_" if each in '\\/:*?"<>|' else each for each in table.name)
    if format == "csv":
        return Export(f"{name}.csv", "text/csv; charset=utf-8", count, _csv(table.fields, records))
    if count > _EXCEL_ROWS:
        raise TooLargeError(f"Excel holds {_EXCEL_ROWS:,} records. Filter them, or export as CSV.")
    content = _workbook(table.fields, records)
    next(content)
    media_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    return Export(f"{name}.xlsx", media_type, count, content)


def _headings(fields: Sequence[Field]) -> list[str]:
    """The labels, unless an import could not tell them apart."""
    is_shared = max(Counter(each.label for each in fields).values()) > 1
    return [each.key if is_shared else each.label for each in fields]


def _csv(fields: Sequence[Field], records: Iterator[Cells]) -> Iterator[bytes]:
    def written(rows: list[list[Any]]) -> bytes:
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
        return text.getvalue().encode()

    def cell(value: Any) -> Any:
        return value if type(value) in (int, float) else guarded(as_text(value))

    # Without the mark, Excel reads the file in the system's old code page.
    yield "\ufeff".encode() + written([[*map(guarded, _headings(fields))]])
    while some := list(islice(records, 1000)):
        yield written([[cell(each.get(field.slot)) for field in fields] for each in some])


def _workbook(fields: Sequence[Field], records: Iterator[Cells]) -> Iterator[bytes]:
    """Yields nothing first, once the file is whole: an error can then still be the answer."""
    import xlsxwriter

    with tempfile.TemporaryDirectory(prefix="pensieve-export-") as folder:
        path = Path(folder, "export.xlsx")
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(path, options) as book:
            _fill(book, fields, records)
        yield b""
        with path.open("rb") as file:
            yield from iter(lambda: file.read(1 << 20), b"")


def _fill(book: Any, fields: Sequence[Field], records: Iterator[Cells]) -> None:
    book.set_custom_property(TYPES_PROPERTY, "".join(TYPE_LETTERS[f.type] for f in fields), "text")
    sheet, bold, row = book.add_worksheet("Records"), book.add_format({"bold": True}), 0
    formats = {
        "date": book.add_format({"num_format": "yyyy-mm-dd"}),
        "datetime": book.add_format({"num_format": 'yyyy-mm-dd hh:mm:ss "UTC"'}),
    }
    for at, (field, heading) in enumerate(zip(fields, _headings(fields), strict=True)):
        sheet.set_column(at, at, _WIDTHS.get(field.type, 14))
        _write_text(sheet, 0, at, heading, bold)
    sheet.freeze_panes(1, 0)
    for row, cells in enumerate(records, 1):
        for at, field in enumerate(fields):
            value = cells.get(field.slot)
            if isinstance(value, bool):
                sheet.write_boolean(row, at, value)
            elif isinstance(value, int | float) and float(f"{value:.16G}") == value:
                sheet.write_number(row, at, value)
            elif field.type in formats and isinstance(value, str) and _suits_excel(value):
                moment = datetime.fromisoformat(value.removesuffix("Z"))
                sheet.write_datetime(row, at, moment, formats[field.type])
            elif value is not None:
                if len(text := as_text(value)) > _EXCEL_CHARACTERS:
                    raise InvalidRequestError(
                        f"Row {row}, field {shown(field.key)}: Excel holds {_EXCEL_CHARACTERS:,} "
                        "characters in a cell. Export as CSV."
                    )
                _write_text(sheet, row, at, text)
    sheet.autofilter(0, 0, row, len(fields) - 1)


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as XML, in which it could add a formula.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)


def _suits_excel(moment: str) -> bool:
    """Its days start in 1900 with one that never was, and its times stop at milliseconds."""
    return "1900-03" <= moment < "3000" and len(moment) <= len("2026-08-26T00:00:00.000Z")
