"""Answers a query from one snapshot of the database."""

from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import Connection, Engine

from pensieve.core.errors import ConflictError
from pensieve.workspace.tables import rows, shapes
from pensieve.workspace.tables.query import selecting
from pensieve.workspace.tables.query.blocks import Blocks
from pensieve.workspace.tables.query.cache import Cache
from pensieve.workspace.tables.query.columns import Codes
from pensieve.workspace.tables.query.cursors import cursor_after, place_of
from pensieve.workspace.tables.query.filters import Filter
from pensieve.workspace.tables.query.ordering import Key, key_for
from pensieve.workspace.tables.stored import Cells, Stored, unpacked

MOST_PAGE_CHARACTERS = 8_000_000
_EXPORTED_AT_ONCE = 1000


class Queries:
    def __init__(self, database: Engine, cache: Cache) -> None:
        self._database, self._cache = database, cache

    def page(self, params: shapes.QueryRecordsParams) -> shapes.RecordPage:
        with rows.snapshot(self._database) as connection:
            table = rows.find(connection, params.table_id)
            blocks, where, keys = self._plan(connection, table, params)
            after = place_of(table, keys, params.cursor) if params.cursor else None
            offset, count = params.offset, params.limit + 1
            if keys:
                ids = selecting.in_order(blocks, where, keys, after, offset, count)
            else:
                ids = selecting.as_inserted(blocks, where, after[0] if after else 0, offset, count)
            records, size = [], 0
            for row in rows.with_ids(connection, table.id, ids[: params.limit]):
                records.append(table.record(row))
                if (size := size + len(row.cells)) > MOST_PAGE_CHARACTERS:
                    break
        cursor = cursor_after(table, keys, records[-1]) if len(ids) > len(records) else None
        return shapes.RecordPage(records=records, next_cursor=cursor)

    def count(self, params: shapes.CountRecordsParams) -> int:
        with rows.snapshot(self._database) as connection:
            table = rows.find(connection, params.table_id)
            if not params.where:
                return table.record_count
            where = Filter(table, params.where)
            blocks = Blocks(connection, self._cache, table, where.needs)
            return sum(int(np.count_nonzero(where.matching(blocks[n]))) for n in blocks.numbers)

    def everything(self, params: shapes.Selection) -> tuple[Stored, int, Iterator[Cells]]:
        """Choose the records now. They are read as they are wanted, with no transaction held."""
        with rows.snapshot(self._database) as connection:
            table = rows.find(connection, params.table_id)
            ids = selecting.all_in_order(*self._plan(connection, table, params))
        return table, len(ids), self._cells(table, ids)

    def _cells(self, table: Stored, ids: Codes) -> Iterator[Cells]:
        types = {(each.slot, each.type) for each in table.fields}
        for start in range(0, len(ids), _EXPORTED_AT_ONCE):
            some = ids[start : start + _EXPORTED_AT_ONCE].tolist()
            with rows.snapshot(self._database) as connection:
                if types - {(f.slot, f.type) for f in rows.find(connection, table.id).fields}:
                    raise ConflictError("The table's fields changed meanwhile. Export it again.")
                found = [unpacked(row.cells) for row in rows.with_ids(connection, table.id, some)]
            yield from found

    def _plan(
        self, connection: Connection, table: Stored, params: shapes.Selection
    ) -> tuple[Blocks, Filter, Sequence[Key]]:
        given = params.order_by or []
        orders = given if isinstance(given, list) else [given]
        keys = [key_for(table.field(each.field), each.direction == "desc") for each in orders]
        where = Filter(table, params.where)
        needs = [*where.needs, *(key.need for key in keys)]
        return Blocks(connection, self._cache, table, needs), where, keys
