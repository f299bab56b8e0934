"""Moves a whole database between SQLite and PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Column, Connection, MetaData, Table, func, inspect, select, text
from sqlalchemy.exc import DatabaseError

from pensieve.core.database import (
    copy_sqlite,
    engine_for,
    is_sqlite,
    name_of,
    revision_of,
    take_turn,
    upgrade,
    writing,
)
from pensieve.core.errors import ConflictError, NotFoundError, PensieveError, first_line

_ROWS_AT_ONCE = 100
"""A row can hold a few megabytes."""


def snapshot(place: str, file: str) -> str:
    """Write one moment of a database, which may be in use, to a file. Return its revision."""
    with _connected(place) as source:
        if not is_sqlite(source):
            source.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        if not (revision := revision_of(source)):
            raise NotFoundError(f"The database {name_of(source.engine)} has no data of Pensieve's.")
        if is_sqlite(source):
            copy_sqlite(source.engine, file)
            return revision
        with _connected(file) as target, target.begin():
            upgrade(target, revision)
            _copy(source, target)
    return revision


def require_empty(place: str) -> None:
    with _connected(place) as connection:
        _require_empty(connection)


@contextmanager
def filling(url: str, file: str) -> Iterator[None]:
    """Copy a SQLite file into an empty PostgreSQL, and commit if the block ends well."""
    with _connected(file) as source, _connected(url) as probe, writing(probe.engine) as target:
        take_turn(target)
        _require_empty(target)
        upgrade(target, revision_of(source))
        _copy(source, target)
        yield


@contextmanager
def _connected(place: str) -> Iterator[Connection]:
    engine = engine_for(place)
    try:
        with engine.connect() as connection:
            yield connection
    except DatabaseError as error:
        reason = first_line(error.orig or error)
        raise PensieveError(f"The database {name_of(engine)} failed: {reason}") from error
    finally:
        engine.dispose()


def _require_empty(connection: Connection) -> None:
    if inspect(connection).get_table_names():
        raise ConflictError(
            f"The database {name_of(connection.engine)} has tables already. Create an empty one, "
            "and start no server on it before the restore."
        )


def _copy(source: Connection, target: Connection) -> None:
    """Both are read for their tables, since either may be of an earlier revision than ours."""
    postgresql = target if is_sqlite(source) else source
    # SQLite keeps no zone, and its times are in UTC.
    postgresql.execute(text("SET LOCAL TIME ZONE 'UTC'"))
    for name, table in _tables(target).items():
        query = select(Table(name, MetaData(), autoload_with=source))
        rows = source.execute(query.execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.partitions():
            try:
                target.execute(table.insert(), [row._asdict() for row in some])
            except DatabaseError as error:
                reason = first_line(error.orig or error)
                raise PensieveError(f"A row of {name} cannot be copied: {reason}") from error
    for table in _tables(postgresql).values():
        if (column := table.autoincrement_column) is not None and column.server_default:
            _carry_counter(column, source, target)


def _tables(connection: Connection) -> dict[str, Table]:
    (metadata := MetaData()).reflect(connection)
    return {name: each for name, each in metadata.tables.items() if name != "alembic_version"}


def _carry_counter(column: Column[Any], source: Connection, target: Connection) -> None:
    """New rows must get neither the ids that are in use nor those of purged pages."""
    table = {"table": column.table.name}
    sequence = func.pg_get_serial_sequence(column.table.name, column.name)
    if is_sqlite(source):
        given = source.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :table"), table)
        if last := max(given or 0, target.scalar(select(func.max(column))) or 0):
            target.execute(select(func.setval(sequence, last)))
    elif last := source.scalar(select(func.pg_sequence_last_value(sequence))):
        target.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), table)
        adding = text("INSERT INTO sqlite_sequence VALUES (:table, :last)")
        target.execute(adding, table | {"last": last})
