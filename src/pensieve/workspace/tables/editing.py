"""The one way in which a table is written, so that its stamps, counts and feed stay true."""

import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Engine, bindparam, delete, insert, update

from pensieve.core.changes import mark_changed
from pensieve.core.database import upsert, writing
from pensieve.core.errors import TooLargeError
from pensieve.core.schema.tables import table_blocks as blocks
from pensieve.core.schema.tables import table_records as records
from pensieve.core.schema.tables import workspace_tables as tables
from pensieve.workspace.tables import feed, rows
from pensieve.workspace.tables.stored import BLOCK, MOST_RECORDS, Stored


def now() -> int:
    return time.time_ns() // 1_000_000


class Edit:
    """A table under its lock. Changes to its name or fields are made by replacing `table`."""

    def __init__(self, connection: Connection, table: Stored) -> None:
        self.connection, self.table, self._before = connection, table, table
        self._time = now()
        self._blocks: set[int] = set()
        self._parts: set[int] = set()

    def append(self, packed: Iterable[str]) -> range:
        """Add records, and return their ids."""
        first, pending = self.table.last_record + 1, iter(packed)
        shared = {"table_id": self.table.id, "created_at": self._time, "updated_at": self._time}
        statement = insert(records).values(version=1, **shared)
        while some := list(islice(pending, 1000)):
            last, count = self.table.last_record, self.table.record_count + len(some)
            if count > MOST_RECORDS:
                raise TooLargeError(f"A table may hold {MOST_RECORDS:,} records.")
            ids = range(last + 1, last + 1 + len(some))
            new = [{"id": id, "cells": cells} for id, cells in zip(ids, some, strict=True)]
            self.connection.execute(statement, new)
            self.table = replace(self.table, last_record=ids[-1], record_count=count)
            self._touch(ids)
        return range(first, self.table.last_record + 1)

    def overwrite(self, packed: Mapping[int, str]) -> None:
        if not packed:
            return
        self.connection.execute(
            update(records)
            .where(records.c.table_id == self.table.id, records.c.id == bindparam("record"))
            .values(version=records.c.version + 1, updated_at=self._time),
            [{"record": id, "cells": cells} for id, cells in packed.items()],
        )
        self._touch(list(packed))

    def remove(self, ids: Sequence[int]) -> list[int]:
        """Return those that were there."""
        statement = delete(records).where(rows.among(self.table.id, ids)).returning(records.c.id)
        gone = list(self.connection.scalars(statement))
        self.table = replace(self.table, record_count=self.table.record_count - len(gone))
        self._touch(gone)
        return gone

    def _touch(self, ids: Sequence[int]) -> None:
        self._blocks.update(each // BLOCK for each in ids)
        self._parts.update(each // feed.PART for each in ids)

    def finish(self) -> None:
        if self._blocks:
            self._stamp_blocks()
        table = replace(self.table, revision=self.table.revision + 1, updated_at=self._time)
        if table.record_count != self._before.record_count:
            table = feed.with_reach(self.connection, table)
        self.table = table
        self.connection.execute(update(tables).where(tables.c.id == table.id), table.to_row())
        keys = feed.changed_keys(self.connection, self._before, table, self._parts)
        mark_changed(self.connection, feed.NAME, keys)

    def _stamp_blocks(self) -> None:
        stamp = secrets.token_hex(8)
        statement = upsert(self.connection, blocks).on_conflict_do_update(
            index_elements=["table_id", "number"], set_={"stamp": stamp}
        )
        shared: dict[str, Any] = {"table_id": self.table.id, "stamp": stamp}
        self.connection.execute(statement, [shared | {"number": each} for each in self._blocks])


@contextmanager
def editing(database: Engine, table: str | Stored) -> Iterator[Edit]:
    """Change the table with this id or name, or create this one, in one transaction."""
    with writing(database) as connection:
        if isinstance(table, Stored):
            connection.execute(insert(tables), table.to_row())
        else:
            table = rows.find(connection, table, lock=True)
        edit = Edit(connection, table)
        yield edit
        edit.finish()
