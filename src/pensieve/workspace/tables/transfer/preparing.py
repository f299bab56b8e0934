"""Reads a file twice, to settle its types and then to convert it, and writes records to a spool.

Nothing here touches the database, so it can run in a worker, and a bad cell stops the import
before anything is stored.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dateutil import tz

from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.workspace.tables.shapes import MOST_FIELDS, MOST_OPTIONS, Value
from pensieve.workspace.tables.stored import MOST_RECORDS, packed, public_field
from pensieve.workspace.tables.transfer import matching, sheets, survey
from pensieve.workspace.tables.transfer.layout import Layout
from pensieve.workspace.tables.transfer.options import (
    ImportedColumn,
    ImportOptions,
    ImportResult,
    OpenQuestionError,
    Progress,
)
from pensieve.workspace.tables.transfer.spelling import (
    DATE_ORDERS,
    DECIMALS,
    Cell,
    Spelling,
    UnsureError,
    cell_reader,
)
from pensieve.workspace.tables.values import BadValueError, Field, listed, shown

SAMPLE_RECORDS = 10
_CHUNK_ROWS = 2000


class Job(NamedTuple):
    folder: Path
    options: ImportOptions
    fields: tuple[Field, ...] | None
    """Those of the table to add to."""

    @property
    def upload(self) -> Path:
        return self.folder / "upload"

    @property
    def spool(self) -> Path:
        """A line of packed cells for each record."""
        return self.folder / "records"

    @property
    def progress(self) -> Path:
        return self.folder / "progress"


class Prepared(NamedTuple):
    result: ImportResult
    problem: str | None = None


class _Target(NamedTuple):
    at: int
    name: str
    field: Field
    spelling: Spelling


def prepare(job: Job) -> Prepared:
    result = ImportResult()
    try:
        _Preparation(job, result).run()
    except OpenQuestionError as error:
        result.question = error.question
        return Prepared(result, str(error))
    except PensieveError as error:
        return Prepared(result, str(error))
    return Prepared(result)


def _zone(name: str) -> tzinfo:
    if re.fullmatch(r"[+-](?:[01]\d|2[0-3]):[0-5]\d", name):
        return datetime.strptime(name, "%z").tzinfo or UTC
    # `gettz` would also open a file by its path, and read "GMT+2" with the sign reversed.
    if re.fullmatch(r"(?i:UTC|GMT)|[A-Za-z]+(?:/[\w+-]+)+", name) and (
        zone := tz.gettz(name if "/" in name else "UTC")
    ):
        return zone
    raise OpenQuestionError(f"There is no time zone {shown(name)}.", "timezone")


class _Preparation:
    def __init__(self, job: Job, result: ImportResult) -> None:
        self._job, self._options, self._result = job, job.options, result
        if sheets.is_workbook(job.upload):
            self._sheet = sheets.open_workbook(job.upload, job.options.sheet, result.sheets)
        else:
            self._sheet = sheets.open_text(job.upload, job.options)
        result.read_as |= self._sheet.read_as
        if others := self._sheet.passed_over:
            result.notes.append(
                f"Sheets with only a few lines of remarks, skipped: {listed(others)}."
            )
        encoding = result.read_as.get("encoding", "utf")
        if not (job.options.encoding or encoding.startswith("utf")):
            result.notes.append(f"It is read as {encoding}. If letters look wrong, set encoding.")
        self._layout = Layout(self._sheet, job.options.header_row)
        result.read_as["headerRow"] = str(self._layout.header_row)

    def run(self) -> None:
        targets = self._examine()
        self._result.notes[:0] = self._layout.notes()
        emptied: Counter[Cell] = Counter()
        with self._job.spool.open("w", encoding="utf-8", newline="\n") as spool:
            for lines, columns in self._chunks("converting"):
                values = [self._convert(each, lines, columns[each.at], emptied) for each in targets]
                slots = [each.field.slot for each in targets]
                for line, record in zip(lines, zip(*values, strict=True), strict=True):
                    cells = {s: v for s, v in zip(slots, record, strict=True) if v is not None}
                    spool.write(f"{packed(cells, f'Line {line}')}\n")
                    if len(self._result.sample) < SAMPLE_RECORDS:
                        keys = (each.field.key for each in targets)
                        self._result.sample.append(dict(zip(keys, record, strict=True)))
        self._result.notes += [
            f"Cells that say {shown(cell)}, taken as empty: {count:,}."
            for cell, count in emptied.items()
        ]

    def _chunks(self, stage: str) -> Iterator[tuple[Sequence[int], list[Sequence[Cell]]]]:
        records, done, total = self._layout.records(), 0, self._result.record_count or None
        while chunk := list(islice(records, _CHUNK_ROWS)):
            lines, rows = zip(*chunk, strict=True)
            yield lines, list(zip(*rows, strict=True))
            if (done := done + len(chunk)) > MOST_RECORDS:
                raise InvalidRequestError(f"A table may hold {MOST_RECORDS:,} records.")
            progress = Progress.model_validate({"stage": stage, "done": done, "total": total})
            with self._job.progress.open("a") as file:
                file.write(f"{progress.model_dump_json()}\n")
        self._result.record_count = done

    def _examine(self) -> list[_Target]:
        headings, existing = self._layout.headings, self._job.fields
        names = matching.names_of(headings)
        kinds = matching.declared_kinds(self._options.type, names)
        wanted = [name for name in names if kinds.get(name) != "skip"]
        known = matching.fields_named(wanted, existing or ())
        if existing and not self._layout.header_row:
            known = dict(zip(wanted, existing, strict=False))
        if len(self._sheet.types) == len(names):
            kinds = dict(zip(names, self._sheet.types, strict=True)) | kinds
        columns = {}
        for at, name in enumerate(names):
            if (kind := kinds.get(name)) != "skip":
                columns[at] = survey.Column(known[name].type if name in known else kind)
        for lines, cells in self._chunks("examining"):
            for at, column in columns.items():
                column.look_at(lines, cells[at])
        columns = {at: each for at, each in columns.items() if headings[at] or not each.is_blank}
        if not existing:
            known = self._new_fields({names[at]: each for at, each in columns.items()})
        self._result.columns = [
            ImportedColumn(heading=name, field=public_field(known[name]) if name in known else None)
            for at, name in enumerate(names)
            if at in columns or headings[at] or kinds.get(name) == "skip"
        ]
        self._check([names[at] for at in columns], known)
        ways = survey.spellings(list(columns.values()), self._given_spelling())
        pairs = zip(columns, ways, strict=True)
        return [_Target(at, names[at], known[names[at]], way) for at, way in pairs]

    def _new_fields(self, columns: dict[str, survey.Column]) -> dict[str, Field]:
        fields: dict[str, Field] = {}
        notes = self._result.notes
        for (name, column), key in zip(columns.items(), matching.keys_for([*columns]), strict=True):
            if len(column.options) > MOST_OPTIONS:
                raise InvalidRequestError(
                    f"{shown(name)} has over {MOST_OPTIONS} different values."
                )
            kind = "text" if column.type == "select" and not column.options else column.type
            fields[name] = Field(str(len(fields) + 1), key, name, kind, False, (*column.options,))
            if column.spoiler and not column.declared:
                notes.append(f"{shown(name)} is text, since {column.spoiler}.")
            if column.may_be_dates:
                notes.append(
                    f"{shown(name)} is read as numbers. If they are dates that a spreadsheet "
                    "saved as serial numbers, set its type to date."
                )
            if column.unit:
                how = "as fractions: 5% is 0.05" if column.unit == "%" else "without the sign"
                notes.append(f"{shown(name)} is in {column.unit}, and is kept {how}.")
        return fields

    def _check(self, names: list[str], known: dict[str, Field]) -> None:
        existing = self._job.fields or ()
        if unknown := [each for each in names if each not in known]:
            raise matching.no_such_fields(unknown, existing)
        if not 0 < len(names) <= MOST_FIELDS:
            raise InvalidRequestError(f"A table has 1 to {MOST_FIELDS} fields, not {len(names)}.")
        for field in existing:
            if field.required and field not in map(known.get, names):
                raise InvalidRequestError(f"No column has the required {shown(field.label)}.")

    def _given_spelling(self) -> Spelling:
        options = self._options
        return Spelling(
            frozenset([options.decimal]) if options.decimal else DECIMALS,
            frozenset([options.date_order]) if options.date_order else DATE_ORDERS,
            _zone(options.timezone) if options.timezone else UTC if self._sheet.types else None,
            # Where the comma is the decimal mark, programs separate cells with semicolons.
            trusts_points=self._sheet.read_as.get("separator") != ";",
        )

    def _convert(
        self, target: _Target, lines: Sequence[int], cells: Sequence[Cell], emptied: Counter[Cell]
    ) -> list[Value]:
        field, values = target.field, dict[Cell, Value].fromkeys(cells)
        read = cell_reader(field, target.spelling)
        empties = {""} if field.type == "text" else survey.NO_VALUE.difference(field.options)
        for cell in values:
            try:
                if cell not in empties:
                    values[cell] = read(cell)
                elif field.required:
                    raise BadValueError("It is empty, and the field is required.")
                elif cell:
                    emptied[cell] += cells.count(cell)
            except BadValueError as error:
                line = f"{self._sheet.row_name} {lines[cells.index(cell)]}"
                cause = f"{line}, column {shown(target.name)}: {error}"
                if isinstance(error, UnsureError):
                    raise OpenQuestionError(cause, error.option, error.choices) from None
                raise InvalidRequestError(cause) from None
        return [values[cell] for cell in cells]
