"""Git runs only where something has changed."""

import sqlite3
from pathlib import Path

import pytest

from pensieve.app.threads.traces import Traces
from pensieve.sources.git import command

from support import eventually, write
from workshop import Shop, listed, state_of, thread_of


@pytest.fixture
def folders_asked(monkeypatch):
    asked, run = [], command.run

    def noting(words, *rest):
        asked.append(Path(words[3]).name)
        return run(words, *rest)

    monkeypatch.setattr(command, "run", noting)
    return asked


def test_only_the_repo_that_changed_is_asked(threads, home, folders_asked):
    shops = [Shop(home, name) for name in ("one", "two")]
    sessions = [each.session(branch="cart").write("src/a.py").commit().end() for each in shops]

    def asked_by_a_sync():
        folders_asked.clear()
        threads.inner.sync()
        listed(threads)
        return set(folders_asked)

    eventually(lambda: not asked_by_a_sync())
    write(shops[0].root, {"debug.log": "ignored"})
    asked_by_a_sync()
    write(shops[0].root, {"debug.log": "ignored again"})
    assert asked_by_a_sync() == set()
    folders_asked.clear()
    write(shops[1].root, {"src/b.py": "by hand"})
    assert thread_of(threads, sessions[1])["folders"][0]["uncommitted"] == ["src/b.py"]
    assert set(folders_asked) == {"two"}
    folders_asked.clear()
    shops[0].merge("cart")
    assert state_of(threads, sessions[0]) == "complete"
    assert set(folders_asked) == {"one"}


def test_a_tree_that_cannot_be_watched_is_asked_at_each_sync(threads, home):
    threads.configure(max_watches=0)
    shop = Shop(home)
    session = shop.session(branch="cart").write("a.py").commit().end()
    threads.inner.sync()
    write(shop.root, {"a.py": "changed = 1"})
    threads.inner.sync()
    assert thread_of(threads, session)["folders"][0]["uncommitted"] == ["a.py"]


def test_work_that_outlives_the_index_leaves_the_cache_alone(threads, home):
    thread_of(threads, Shop(home).session().write("a.py").end())
    store = threads.inner._recorder.store
    threads.close()
    with pytest.raises(sqlite3.ProgrammingError), Traces(store):
        store.catalog.rows("kind = 'session'")
    assert list(threads.data.rglob("traces-*.db"))
    threads.open()


def test_a_damaged_cache_costs_only_time(threads, home):
    session = Shop(home).session().write("a.py").end()
    before = thread_of(threads, session)["steps"]
    threads.close()
    (cache,) = threads.data.rglob("traces-*.db")
    cache.write_bytes(b"damaged" * 1000)
    threads.open()
    assert thread_of(threads, session)["steps"] == before
