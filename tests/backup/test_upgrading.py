"""A migration copies the database first."""

import sqlite3
from contextlib import closing

import pytest

from pensieve.core import database
from pensieve.core.database import engine_for, erase_deleted, open_database, upgrade, writing
from pensieve.core.errors import PensieveError
from pensieve.core.schema import REVISION


def state(file):
    with closing(sqlite3.connect(file)) as connection:
        query = "SELECT version_num, cwd FROM alembic_version, session_folders"
        return connection.execute(query).fetchall()


@pytest.fixture
def old(tmp_path):
    engine = engine_for(str(file := tmp_path / "pensieve.db"))
    with writing(engine) as connection:
        upgrade(connection, "0005")
        connection.exec_driver_sql("INSERT INTO session_folders VALUES ('/shop', '', '')")
    engine.dispose()
    return file


def test_the_copy_is_private_and_goes_when_something_is_erased(old):
    engine, copy = open_database(str(old)), old.with_name("pensieve.db.before-upgrade")
    assert (state(copy), state(old)) == ([("0005", "/shop")], [(REVISION, "/shop")])
    assert copy.stat().st_mode & 0o077 == 0
    erase_deleted(engine)
    engine.dispose()
    assert not copy.exists()


def test_a_new_or_current_database_is_not_copied(tmp_path):
    for _ in range(2):
        open_database(str(tmp_path / "pensieve.db")).dispose()
    assert [each.name for each in tmp_path.iterdir()] == ["pensieve.db"]


def test_with_no_room_for_the_copy_nothing_is_migrated(old, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(database, "sync_file", full)
    with pytest.raises(PensieveError, match="No space left"):
        open_database(str(old))
    assert state(old) == [("0005", "/shop")]
    assert not list(old.parent.glob("*before*"))
