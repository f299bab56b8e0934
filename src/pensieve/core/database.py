"""Opens the durable database and brings it up to date."""

from contextlib import closing
from pathlib import Path
from sqlite3 import Connection as SqliteConnection

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError

from pensieve.core.errors import PensieveError
from pensieve.core.schema import REVISION


def open_database(path: str) -> Engine:
    engine = create_engine(URL.create("sqlite", database=path), connect_args={"timeout": 30})

    @event.listens_for(engine, "connect")
    def configure(connection: SqliteConnection, _: object) -> None:
        # The driver's own transactions leave out schema changes, so we begin them ourselves.
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    try:
        with engine.begin() as connection:
            _migrate(connection, path)
    except DatabaseError as error:
        raise PensieveError(
            f"The database {path} cannot be opened ({error.orig}). It was left as it is: "
            "restore it from a backup, or move it aside to start an empty one."
        ) from error
    return engine


def _migrate(connection: Connection, path: str) -> None:
    if inspect(connection).has_table("alembic_version"):
        revision = connection.scalar(text("SELECT version_num FROM alembic_version")) or ""
        if revision == REVISION:
            return
        if revision > REVISION:
            raise PensieveError(f"{path} was written by a newer Pensieve. Upgrade to open it.")
    # Alembic is slow to import and seldom needed.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    command.upgrade(config, REVISION)


def erase_deleted(engine: Engine) -> None:
    """Rewrite the file and empty its log, since deleted rows linger in both."""
    with closing(engine.raw_connection()) as connection:
        cursor = connection.cursor()
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if (outcome := cursor.fetchone()) and outcome[0]:
            raise PensieveError("Another program is reading the database. Close it and try again.")
