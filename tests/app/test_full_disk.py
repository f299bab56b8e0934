"""What a full disk does, by failing the calls that it fails. `bench/faults.py` fills a real one."""

import errno
import shutil
import sqlite3
from types import SimpleNamespace

import pytest
from sqlalchemy import event

from pensieve import Client, DaemonError
from pensieve.app.indexing import indexer
from pensieve.app.indexing.storage import Storage
from pensieve.app.sessions.store import Store
from pensieve.search.index import WordsIndex
from pensieve.server.api.errors import internal_error

from chat import Chat
from recall_support import agent_of, said
from support import eventually, make_repo, write


def fail(*_):
    raise ValueError("An index writer was killed.")


def fail_in_sqlite(*_):
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorname = "SQLITE_IOERR_SHMSIZE"
    raise error


def fill(patch):
    patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    patch.setattr(WordsIndex, "commit", fail)


def test_indexing_says_why_it_fails_and_goes_on_unasked_once_there_is_room(app, home, monkeypatch):
    monkeypatch.setattr(indexer, "_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(indexer, "_UNASKED_RETRY_SECONDS", 0.2)
    app.search("word", repo := make_repo(home / "r", {"a.py": "word"}))
    with monkeypatch.context() as patch:
        fill(patch)
        patch.setattr(Storage, "is_damaged", fail_in_sqlite)
        write(repo, {"b.py": "word"})
        assert "is full" in eventually(lambda: app.inner.status().problems)[0]
    eventually(lambda: not app.inner.status().problems)
    assert app.inner.status().sources[0].files == 2


def test_sessions_stay_searchable_while_new_ones_cannot_be_indexed(threads, home, monkeypatch):
    Chat(home).turn("kumquat").save()
    assert len(threads.sessions()) == 1
    with monkeypatch.context() as patch:
        fill(patch)
        patch.setattr(Store, "open", fail_in_sqlite)
        Chat(home).turn("lychee").save()
        assert threads.titles("kumquat", wait=60) == ["kumquat"]
        assert "is full" in threads.inner.status().problems[0]
    threads.inner.sync()
    assert threads.titles("lychee") == ["lychee"]


@pytest.mark.anyio
async def test_a_tool_says_that_the_disk_is_full(app):
    app.configure(memory=True)

    @event.listens_for(app.inner.commons.database, "checkout")
    def leave_no_room(connection, *_):
        connection.execute("PRAGMA max_page_count=1")

    page = {"title": "Zoo", "content": "zebra " * 50_000, "summary": "new"}
    async with agent_of(app.inner) as client:
        assert "is full" in await said(client, "write", True, **page)


def test_a_route_says_that_the_disk_is_full():
    reply = internal_error(OSError(errno.ENOSPC, "No space left on device"))
    assert (reply.status_code, b'"disk_full"' in reply.body) == (503, True)


def test_a_daemon_that_cannot_start_for_lack_of_room_is_said_to(home, monkeypatch):
    fill(monkeypatch)
    with pytest.raises(DaemonError, match="is full"):
        Client(write(home / "data", {"restoring": ""}), port=0).status()
