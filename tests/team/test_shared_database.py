"""What replicas rely on, on SQLite and on PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pkgutil import iter_modules

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pensieve.core import schema
from pensieve.core.changes import changed_since, heads, mark_changed
from pensieve.core.database import open_database, writing
from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder
from pensieve.core.vault import Vault


def test_the_migrations_give_the_schema(database):
    for module in iter_modules(schema.__path__):
        import_module(f"{schema.__name__}.{module.name}")
    with database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


@pytest.mark.slow
def test_both_ends_soon_notice_a_connection_that_was_cut(postgres):
    with postgres.database() as url:
        engine = open_database(f"{url}?keepalives_idle=77")
        with engine.connect() as connection:
            ours = connection.connection.driver_connection.info.get_parameters()
            theirs = connection.exec_driver_sql("SHOW tcp_keepalives_idle").scalar()
        engine.dispose()
    assert (ours["tcp_user_timeout"], ours["keepalives_idle"], theirs) == ("30000", "77", "10")


def test_a_follower_misses_no_change_of_many_writers(database):
    seen, position, done = set(), 0, threading.Event()

    def write(writer):
        for number in range(20):
            with writing(database) as connection:
                mark_changed(connection, "pages", [f"{writer}-{number}", f"{writer}-{number}b"])

    with ThreadPoolExecutor(9) as pool:
        writers = [pool.submit(write, each) for each in range(8)]
        pool.submit(lambda: ([each.exception() for each in writers], done.set()))
        while True:
            was_done = done.is_set()
            with database.connect() as connection:
                changes = changed_since(connection, "pages", position, 7)
            if changes:
                seen.update(each.key for each in changes)
                position = changes[-1].position
            elif was_done:
                break
    with database.connect() as connection:
        assert len(seen) == heads(connection)["pages"].position == 320


def test_a_replica_with_another_secret_key_is_refused(database, tmp_path):
    first, second = (DataFolder(tmp_path / name) for name in "ab")
    first.create()
    sealed = Vault(first, database).seal(b"hunter2")
    key = (tmp_path / "a/secret.key").read_text()
    assert Vault(second, database, key).unseal(sealed) == b"hunter2"
    with pytest.raises(PensieveError, match="another secret key"):
        Vault(second, database, "x" * 32).check()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:1/x",
        "mysql://me:hunter2@127.0.0.1:1/x",
        "://hunter2",
        "postgresql://me:a@hunter2@127.0.0.1:1/x",
    ],
)
def test_a_bad_database_is_named_without_its_password(url):
    with pytest.raises(PensieveError, match="database") as raised:
        open_database(url)
    assert "hunter2" not in str(raised.value)
