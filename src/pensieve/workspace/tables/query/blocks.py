"""Reads a table a block of records at a time, from the cache where its stamp has not changed."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from sqlalchemy import Connection, Text, cast, func, select

from pensieve.core.schema.tables import table_blocks
from pensieve.core.schema.tables import table_records as records
from pensieve.workspace.tables import rows
from pensieve.workspace.tables.query.cache import Cache
from pensieve.workspace.tables.query.columns import Codes
from pensieve.workspace.tables.stored import BLOCK, Stored
from pensieve.workspace.tables.values import Field

_IDS = "ids"
_JOINED = 512
"""So many of the largest records still fit in one string of either database's."""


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
        self._decoders: dict[tuple[str, ...], msgspec.json.Decoder[Any]] = {}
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
        slots = {f"slot_{each.field.slot}": each.field.slot for each in needs}
        if (decoder := self._decoders.get(names := tuple(slots))) is None:
            shape = msgspec.defstruct("Cells", [(each, Any, None) for each in slots], rename=slots)
            decoder = self._decoders[names] = msgspec.json.Decoder(shape)
        # The database joins the rows, which is several times quicker than fetching each.
        wanted = [cast(records.c.id, Text), *[records.c.cells] * bool(needs)]
        query = select(*(func.aggregate_strings(each, "\n") for each in wanted))
        ids: list[int] = []
        cells: list[Any] = []
        for start in range(number * BLOCK, (number + 1) * BLOCK, step := min(BLOCK, _JOINED)):
            some = query.where(rows.within(self._table.id, start, start + step))
            if (joined := self._connection.execute(some).one())[0]:
                ids += map(int, joined[0].split())
                cells += decoder.decode_lines(joined[1]) if needs else ()
        order = np.argsort(ids, kind="stable")
        cells = [cells[at] for at in order.tolist()] if needs else []
        built = {_IDS: np.array(ids, np.int64)[order]}
        for need in needs:
            values = map(attrgetter(f"slot_{need.field.slot}"), cells)
            built[need.name] = need.form(need.field, list(values))
        return built
