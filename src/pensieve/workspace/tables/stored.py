"""A table as the database holds it, and its records' cells."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from pensieve.core.errors import InvalidRequestError
from pensieve.workspace.tables import shapes
from pensieve.workspace.tables.shapes import Value
from pensieve.workspace.tables.values import (
    BadValueError,
    Field,
    checked,
    instant_at,
    listed,
    shown,
)

MOST_RECORDS = 10_000_000
MOST_RECORD_BYTES = 1_000_000
BLOCK = 4096
"""Record ids to a row of `table_blocks`. Changing it needs a migration."""

Cells = dict[str, Value]
"""A record's values that are not empty, by their fields' slots."""


class Record(NamedTuple):
    """A row of `table_records`."""

    table_id: str
    id: int
    version: int
    created_at: int
    updated_at: int
    cells: str


@dataclass(frozen=True)
class Stored:
    id: str
    name: str
    description: str
    fields: tuple[Field, ...]
    created_by: str
    created_at: int
    updated_at: int
    last_field: int = 0
    last_record: int = 0
    record_count: int = 0
    searched_below: int = 0
    searched_count: int = 0
    revision: int = 0

    @classmethod
    def from_row(cls, row: Any) -> "Stored":
        fields = msgspec.json.decode(row.fields, type=tuple[Field, ...])
        return cls(**row._asdict() | {"fields": fields})

    def to_row(self) -> dict[str, Any]:
        row = asdict(self)
        return row | {"fields": json.dumps(row["fields"])}

    @cached_property
    def _by_key(self) -> dict[str, Field]:
        return {each.key: each for each in self.fields}

    def field(self, key: str) -> Field:
        if key not in self._by_key:
            raise BadValueError(
                f"There is no field {shown(key)}. The fields are {listed(self._by_key)}."
            )
        return self._by_key[key]

    def merged(self, cells: Cells, given: Mapping[str, object], where: str) -> Cells:
        """Return `cells` with the given values in them. `where` names the record in an error."""
        cells = dict(cells)
        for key, value in given.items():
            try:
                field = self.field(key)
                if (value := checked(field, value)) is None:
                    cells.pop(field.slot, None)
                else:
                    cells[field.slot] = value
            except BadValueError as error:
                raise InvalidRequestError(f"{where}, field {shown(key)}: {error}") from None
        for field in self.fields:
            if field.required and field.slot not in cells:
                raise InvalidRequestError(f"{where}, field {shown(field.key)}: It is required.")
        return cells

    def record(self, row: Record) -> shapes.TableRecord:
        cells = unpacked(row.cells)
        return shapes.TableRecord(
            id=row.id,
            version=row.version,
            values={each.key: cells.get(each.slot) for each in self.fields},
            created_at=instant_at(row.created_at),
            updated_at=instant_at(row.updated_at),
        )

    def public(self) -> shapes.Table:
        return shapes.Table(
            id=self.id,
            name=self.name,
            description=self.description,
            fields=[public_field(each) for each in self.fields],
            record_count=self.record_count,
            unsearched_count=self.record_count - self.searched_count,
            revision=self.revision,
            created_by=self.created_by,
            created_at=instant_at(self.created_at),
            updated_at=instant_at(self.updated_at),
        )


def public_field(field: Field) -> shapes.TableField:
    return shapes.TableField(
        key=field.key,
        label=field.label,
        type=field.type,
        required=field.required,
        options=list(field.options) if field.type == "select" else None,
    )


def packed(cells: Cells, where: str) -> str:
    if len(content := msgspec.json.encode(cells)) > MOST_RECORD_BYTES:
        raise InvalidRequestError(f"{where}: A record may hold {MOST_RECORD_BYTES:,} bytes.")
    return content.decode()


def unpacked(text: str) -> Cells:
    cells: Cells = msgspec.json.decode(text)
    return cells
