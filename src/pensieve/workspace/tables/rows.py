"""Reads tables and their records from the database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, Engine, select

from pensieve.core.database import is_sqlite
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.schema.tables import table_records as records
from pensieve.core.schema.tables import workspace_tables as tables
from pensieve.workspace.tables.stored import Record, Stored
from pensieve.workspace.tables.values import checked_name, listed, shown

_AT_ONCE = 250


@contextmanager
def snapshot(database: Engine) -> Iterator[Connection]:
    """Every read in it sees the same commit, as in any transaction of SQLite's."""
    with database.connect() as connection:
        if not is_sqlite(connection):
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def find(connection: Connection, id_or_name: str, *, lock: bool = False) -> Stored:
    checked_name("A table's id or name", id_or_name)
    for column in (tables.c.id, tables.c.name):
        query = select(tables).where(column == id_or_name).order_by(tables.c.created_at).limit(10)
        found = connection.execute(query.with_for_update() if lock else query).all()
        if len(found) > 1:
            raise InvalidRequestError(
                f"Several tables are named {shown(id_or_name)}. Give the id of one, such as "
                f"{listed(each.id for each in found)}."
            )
        if found:
            return Stored.from_row(found[0])
    raise NotFoundError(f"No table has the id or name {shown(id_or_name)}.")


def within(table_id: str, start: int, stop: int) -> ColumnElement[bool]:
    return (records.c.table_id == table_id) & (records.c.id >= start) & (records.c.id < stop)


def among(table_id: str, ids: Sequence[int]) -> ColumnElement[bool]:
    return (records.c.table_id == table_id) & records.c.id.in_(ids)


def with_ids(connection: Connection, table_id: str, ids: Sequence[int]) -> Iterator[Record]:
    """Yield the rows that exist, in the order of `ids`, without holding them all at once."""
    for start in range(0, len(ids), _AT_ONCE):
        some = ids[start : start + _AT_ONCE]
        found = connection.execute(select(records).where(among(table_id, some))).all()
        by_id = {each.id: each for each in map(Record._make, found)}
        yield from (by_id[each] for each in some if each in by_id)


def batches(connection: Connection, table_id: str) -> Iterator[Sequence[Record]]:
    """Yield all of a table's rows. The caller may write between batches."""
    after = 0
    every = select(records).where(records.c.table_id == table_id).order_by(records.c.id)
    while found := connection.execute(every.where(records.c.id > after).limit(1000)).all():
        yield [Record._make(row) for row in found]
        after = found[-1].id
