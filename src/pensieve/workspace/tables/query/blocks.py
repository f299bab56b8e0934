"""Reads a table a block of records at a time, from the cache where its stamp has not changed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from pensieve.core.schema.tables import table_blocks, table_records
from pensieve.workspace.tables import rows
from pensieve.workspace.tables.query.cache import Cache
from pensieve.workspace.tables.query.columns import Codes
from pensieve.workspace.tables.stored import BLOCK, Stored, unpacked
from pensieve.workspace.tables.values import Field

_IDS = "ids"


class Need:
    """A field in one of the forms that `columns` makes."""

    def __init__(self, field: Field, form: Callable[[Field, Sequence[Any]], Any]) -> None:
        self.field, self.form = field, form
        self.name = "\n".join((field.slot, field.type, form.__name__, *field.options))


class Block:
    def __init__(self, columns: dict[str, Any]) -> None:
        self._columns = columns
        self.ids: Codes = columns[_IDS]

    def column(self, need: Need) -> Any:
        return self._columns[need.name]


class Blocks:
    """Must be read in one snapshot, so that a block's records are those of its stamp."""

    def __init__(
        self, connection: Connection, cache: Cache, table: Stored, needs: Iterable[Need]
    ) -> None:
        self._connection, self._cache, self._table = connection, cache, table
        self._needs = {each.name: each for each in needs}
        query = select(table_blocks.c.number, table_blocks.c.stamp)
        found = connection.execute(query.where(table_blocks.c.table_id == table.id)).all()
        self._stamps: dict[int, str] = {number: stamp for number, stamp in found}  # noqa: C416
        self.numbers = sorted(self._stamps)

    def __getitem__(self, number: int) -> Block:
        stamp, place = self._stamps[number], (self._table.id, number)
        columns = {name: self._cache.get((place, name), stamp) for name in (_IDS, *self._needs)}
        if missing := [name for name, column in columns.items() if column is None]:
            needs = [self._needs[name] for name in missing if name != _IDS]
            for name, column in self._read(number, needs).items():
                self._cache.put((place, name), stamp, column)
                columns[name] = column
        return Block(columns)

    def _read(self, number: int, needs: list[Need]) -> dict[str, Any]:
        query = select(table_records.c.id, *[table_records.c.cells] * bool(needs))
        query = query.where(rows.within(self._table.id, number * BLOCK, (number + 1) * BLOCK))
        ids: list[int] = []
        values: dict[str, list[object]] = {each.field.slot: [] for each in needs}
        found = self._connection.execute(query.order_by("id").execution_options(yield_per=1024))
        for some in found.partitions():
            ids += [row[0] for row in some]
            cells = [unpacked(row[1]) for row in some] if needs else []
            for slot, column in values.items():
                column.extend([each.get(slot) for each in cells])
        built = {each.name: each.form(each.field, values[each.field.slot]) for each in needs}
        return built | {_IDS: np.array(ids, np.int64)}
