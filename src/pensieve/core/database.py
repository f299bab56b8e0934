"""Opens the durable database, on SQLite or PostgreSQL, and brings it up to date."""

import os
from contextlib import AbstractContextManager, closing
from pathlib import Path
from sqlite3 import Connection as SqliteConnection
from sqlite3 import Error as SqliteError
from typing import TYPE_CHECKING

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Table,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError, DatabaseError

from pensieve.core.errors import InvalidRequestError, PensieveError, first_line
from pensieve.core.extras import missing_extra
from pensieve.core.paths import replace_file, sync_file, sync_folder
from pensieve.core.schema import REVISION

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

_WRITES = "pensieve_writes"
_MIGRATION_LOCK = 0x70656E73
_WAIT_SECONDS = 30
_PROBING = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 4}
_SILENCE = {"tcp_user_timeout": 30_000}
"""By TCP's own times, a request would wait for up to two hours on a connection that was cut."""
_BEFORE_UPGRADE = ".before-upgrade"


def open_database(place: str) -> Engine:
    """`place` is a file's path, or a `postgresql://` URL."""
    engine = engine_for(place)
    try:
        with writing(engine) as connection:
            _migrate(connection)
    except DatabaseError as error:
        advice = (
            " It was left as it is: restore it from a backup, or move it aside to start an "
            "empty one."
        )
        raise PensieveError(
            f"The database {name_of(engine)} cannot be opened: {first_line(error.orig or error)}"
            + advice * is_sqlite(engine)
        ) from error
    return engine


def engine_for(place: str) -> Engine:
    """The database as it is, at whatever revision."""
    return _postgresql(place) if "://" in place else _sqlite(place)


def name_of(engine: Engine) -> str:
    """For a message, so without the password."""
    url = engine.url
    return str(url.database if is_sqlite(engine) else url.set(drivername="postgresql", query={}))


def is_sqlite(database: Engine | Connection) -> bool:
    return database.dialect.name == "sqlite"


def writing(engine: Engine) -> AbstractContextManager[Connection]:
    """A transaction that reads and then writes.

    SQLite takes its one write lock at the start, or a second writer would fail at once rather than
    wait. On PostgreSQL, lock the rows that you read, with `with_for_update()`.
    """
    return engine.execution_options(**{_WRITES: True}).begin()


def upsert(connection: Connection, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """An insert that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    if is_sqlite(connection):
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def _sqlite(path: str) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=path),
        connect_args={"timeout": _WAIT_SECONDS},
        hide_parameters=True,
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: SqliteConnection, _: object) -> None:
        # The driver's own transactions leave out schema changes, so we begin them ourselves.
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")
        # For macOS, as in `sync_descriptor`.
        connection.execute("PRAGMA fullfsync=ON")
        # Or the log would keep the size of the largest import.
        connection.execute("PRAGMA journal_size_limit=64000000")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        writes = connection.get_execution_options().get(_WRITES)
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _postgresql(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("postgresql", "postgres"):
        # The address is not repeated, since it may hold a password.
        raise InvalidRequestError("A database's URL must be postgresql://USER:PASSWORD@HOST/NAME.")
    if "@" in f"{url.host}{url.database}":
        raise InvalidRequestError("In a database's URL, write the password's @ as %40.")
    patience = {"connect_timeout": 10, **_PROBING, **_SILENCE}
    try:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=10,
            pool_timeout=_WAIT_SECONDS,
            connect_args={name: n for name, n in patience.items() if name not in url.query},
        )
    except ImportError:
        raise missing_extra("PostgreSQL", "postgres") from None

    @event.listens_for(engine, "connect")
    def configure(connection: DBAPIConnection, _: object) -> None:
        # PostgreSQL must notice too, or a lost writer's locks would hold up every replica.
        settings = {f"tcp_{name}": n for name, n in _PROBING.items()} | _SILENCE
        connection.cursor().execute("; ".join(f"SET {name} = {n}" for name, n in settings.items()))
        connection.commit()

    return engine


def _migrate(connection: Connection) -> None:
    take_turn(connection)
    if (revision := revision_of(connection)) == REVISION:
        return
    if revision and is_sqlite(connection):
        copy_sqlite(connection.engine, name_of(connection.engine) + _BEFORE_UPGRADE)
    upgrade(connection)


def take_turn(connection: Connection) -> None:
    """Keep replicas that start now from migrating until this transaction ends."""
    if not is_sqlite(connection):
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))


def revision_of(connection: Connection) -> str:
    """Empty for a database with no schema. A newer one is refused."""
    if not inspect(connection).has_table("alembic_version"):
        return ""
    revision: str = connection.scalar(text("SELECT version_num FROM alembic_version")) or ""
    if revision > REVISION:
        name = name_of(connection.engine)
        raise PensieveError(f"{name} was written by a newer Pensieve. Upgrade to open it.")
    return revision


def upgrade(connection: Connection, revision: str = REVISION) -> None:
    # Alembic is slow to import and seldom needed.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    command.upgrade(config, revision)


def copy_sqlite(engine: Engine, file: str) -> None:
    """Write what is committed now to a file, whole or not at all. Writers do not wait for it."""
    draft = Path(f"{file}.tmp")
    try:
        draft.touch(0o600)
        os.truncate(draft, 0)
        with closing(engine.raw_connection()) as connection:
            connection.cursor().execute("VACUUM INTO ?", [str(draft)])
        sync_file(draft)
        replace_file(draft, file)
        sync_folder(draft.parent)
    except (SqliteError, OSError) as error:
        raise PensieveError(
            f"{name_of(engine)} cannot be copied to {file}: {first_line(error)}"
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def erase_deleted(engine: Engine) -> None:
    """Rewrite SQLite's file and empty its log, since deleted rows linger in both."""
    for ending in ("", ".tmp"):
        Path(name_of(engine) + _BEFORE_UPGRADE + ending).unlink(missing_ok=True)
    with closing(engine.raw_connection()) as connection:
        cursor = connection.cursor()
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if (outcome := cursor.fetchone()) and outcome[0]:
            raise PensieveError("Another program is reading the database. Close it and try again.")
