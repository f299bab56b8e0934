"""A CSV file or a workbook's sheet, as numbered rows of cells."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from pathlib import Path

from pensieve.core.errors import InvalidRequestError, first_line
from pensieve.workspace.tables.shapes import FieldType
from pensieve.workspace.tables.transfer.guarding import unguarded
from pensieve.workspace.tables.transfer.options import ImportOptions, OpenQuestionError
from pensieve.workspace.tables.transfer.spelling import Cell, moments, numbers
from pensieve.workspace.tables.values import shown

Row = tuple[int, list[Cell]]

TYPES_PROPERTY = "Pensieve types"
"""In a workbook that we wrote: a letter for each column's type."""
TYPE_LETTERS: dict[FieldType, str] = {
    "text": "t",
    "number": "n",
    "boolean": "b",
    "date": "d",
    "datetime": "i",
    "select": "s",
}
_SEPARATORS = ",;\t|"
_ENCODINGS = [
    *"utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 mac-roman".split(),
    *"cp874 cp932 cp949 gb18030 big5hkscs".split(),
    *(f"cp{number}" for number in range(1250, 1259)),
]
"""Those in which spreadsheets save."""
_SAMPLE_BYTES = 200_000
_MOST_REMARKS = 5


@dataclass
class Sheet:
    rows: Callable[[], Iterator[Row]]
    read_as: dict[str, str]
    is_verbatim: bool = False
    """It is written as we export, so the spaces around its text are meant."""
    types: list[FieldType] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """The other sheets, when this one was taken because they hold only remarks."""

    @property
    def row_name(self) -> str:
        return "Row" if "sheet" in self.read_as else "Line"


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_workbook(path: Path, wanted: str | None, names: list[str]) -> Sheet:
    """Fills `names` with the sheets that could be chosen."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names += [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        chosen = [n for n in book.sheet_names if n == wanted] if wanted else names
        if wanted is None and len(names) > 1:
            sheets = map(book.get_sheet_by_name, names)
            sizes = {each.name: (each.width, each.height) for each in sheets if each.height}
            names[:] = list(sizes) or names[:1]
            tables = [n for n, (w, h) in sizes.items() if w > 1 or h > _MOST_REMARKS]
            chosen = tables or names
        if len(chosen) != 1:
            cause = f"There is no sheet {shown(wanted)}." if wanted else "It has several sheets."
            raise OpenQuestionError(cause, "sheet", tuple(names))
        sheet = book.get_sheet_by_name(chosen[0])
    except CalamineError as error:
        raise InvalidRequestError(f"The workbook cannot be read: {first_line(error)}") from None

    def rows() -> Iterator[Row]:
        for number, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            yield number, [*map(_cell, cells)]

    types = _exported_types(path)
    others = [] if wanted else [each for each in names if each not in chosen]
    return Sheet(rows, {"sheet": chosen[0]}, bool(types), types, others)


def _cell(value: object) -> Cell:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | float | int):
        return value
    return value.isoformat() if isinstance(value, date) else str(value)


def _exported_types(path: Path) -> list[FieldType]:
    with (
        suppress(KeyError, zipfile.BadZipFile),
        zipfile.ZipFile(path) as archive,
        archive.open("docProps/custom.xml") as part,
    ):
        pattern = rf'"{TYPES_PROPERTY}"[^>]*><vt:lpwstr>([tnbdis]+)<'.encode()
        if found := re.search(pattern, part.read(_SAMPLE_BYTES)):
            kinds = {letter: kind for kind, letter in TYPE_LETTERS.items()}
            return [kinds[letter] for letter in found[1].decode()]
    return []


def open_text(path: Path, options: ImportOptions) -> Sheet:
    encoding = options.encoding or _encoding(path)

    def lines() -> Iterator[str]:
        try:
            with path.open(encoding=encoding, newline="") as file:
                yield file.readline().lstrip("\ufeff")
                yield from file
        except (UnicodeError, LookupError, ValueError):
            cause = f"The file is not text in the encoding {shown(encoding)}."
            raise OpenQuestionError(cause, "encoding") from None

    start = list(islice(lines(), 200))
    if start[0].startswith("%PDF") or re.search("[\0-\x08]{2}", "".join(start)[:2000]):
        raise InvalidRequestError("This is not a table: it is neither CSV nor a workbook.")
    if re.match(r"\s*(?:\[\s*[\[{]|\{\s*\"|<[?!a-z]+[ >])", "".join(start[:3]), re.IGNORECASE):
        raise InvalidRequestError("This is JSON, XML or HTML. Save it as CSV or as a workbook.")
    declared = re.fullmatch(r'"?sep=(.)"?\s*', start[0], re.IGNORECASE)
    separator = options.separator or (declared[1] if declared else _separator(start))
    separator = "\t" if separator in ("tab", r"\t") else separator
    if len(separator) != 1 or separator in '"\r\n\0':
        raise InvalidRequestError("The separator must be one character, or tab.")

    with path.open("rb") as file:
        is_ours = file.read(4) == '\ufeff"'.encode() and separator == ","
    # Being strict finds a quote that is never closed, but would refuse padding after one that is.
    padding = re.compile(rf'(?<!")" +(?={re.escape(separator)}|\r?$)')

    def rows() -> Iterator[Row]:
        tight = (padding.sub('"', each) if '" ' in each else each for each in lines())
        source, line = lines() if is_ours else tight, 1
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if line > 1 or not declared:
                    yield line, [unguarded(each) if each[:1] == "'" else each for each in cells]
                line = reader.line_num + 1
        except csv.Error as error:
            raise InvalidRequestError(
                f"Line {line} cannot be read as CSV ({error}). Look there for a quotation mark "
                "that is not closed or not doubled, or for a cell of over 100,000 characters."
            ) from None

    name = "tab" if separator == "\t" else separator
    return Sheet(rows, {"encoding": encoding, "separator": name}, is_ours)


def _encoding(path: Path) -> str:
    import chardet

    # Only the lines that are not ASCII say anything, and the first may be far down.
    sample = bytearray()
    with path.open("rb") as file:
        if b"\0" in (head := file.read(4096)):
            sample += head
        file.seek(0)
        lines = iter(lambda: file.readline(_SAMPLE_BYTES), b"")
        for line in () if sample else (each for each in lines if not each.isascii()):
            sample += line
            if len(sample) > _SAMPLE_BYTES:
                break
    guess = chardet.detect(sample, include_encodings=_ENCODINGS, empty_input_encoding="utf-8")
    # A sign or an accent or two fit any code page, and then the commonest is the best bet.
    return ((guess["confidence"] > 0.015 and guess["encoding"]) or "windows-1252").lower()


def _separator(lines: list[str]) -> str:
    """The one that gives the most lines one width. `csv.Sniffer` fails on titles and empty rows."""

    def merit(separator: str) -> tuple[float, int, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += csv.reader(io.StringIO("".join(lines), newline=""), delimiter=separator)
        rows = [row for row in rows if "".join(row).strip()]
        width, count = Counter(map(len, rows or [[]])).most_common(1)[0]
        if width < 2:
            return (0, 0, 0)
        cells = [cell.strip() for row in rows for cell in row]
        others = _SEPARATORS.replace(separator, "").replace(",", "")
        is_torn = sum(any(mark in cell for mark in f'{others}"') for cell in cells)
        return (count, -is_torn, sum(bool(numbers(c) or moments(c)) for c in cells))

    is_one_column = "," not in lines[0] and all(numbers(x.strip() or "0") for x in lines[1:])
    has_commas = any("," in each for each in lines)
    return ";" if is_one_column and has_commas else max(_SEPARATORS, key=merit)
