"""Each replica's index follows the database, whatever happens to either."""

import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from pensieve.app.commons import Commons, Hosting
from pensieve.app.feeds import follower, store
from pensieve.core.access import OWNER
from pensieve.core.database import open_database
from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.memory.records import Edit

from recall_support import Pages
from support import eventually

SECRET = "zqxjkvwpassword"


@contextmanager
def replica(folder, place):
    (data := DataFolder(folder)).create()
    database = open_database(str(place))
    commons = Commons(
        data, database, SettingsFile(data.settings), Hosting(True, secret_key="k" * 32)
    )
    commons.start()
    try:
        yield Pages(commons)
    finally:
        commons.close()
        database.dispose()


def index_of(pages):
    return Path(pages.commons.data.index)


def holds(folder, word):
    files = (each for each in folder.rglob("*") if each.is_file())
    try:
        return any(word.encode() in each.read_bytes() for each in files)
    except FileNotFoundError:
        return True


def test_nothing_runs_or_is_written_while_the_feeds_are_empty(pages):
    assert pages.titles("anything") == pages.reader.search("") == []
    assert not [each for each in threading.enumerate() if each.name.startswith("feed-")]
    assert not list(index_of(pages).glob("feed-*"))


def test_a_change_on_one_replica_is_recalled_at_once_on_another(database_place, tmp_path):
    with replica(tmp_path / "a", database_place) as a, replica(tmp_path / "b", database_place) as b:
        a.writer.write("Zoo", "A zebra.", "new")
        assert b.titles("zebra") == ["Zoo"]
        a.writer.edit("Zoo", Edit("zebra", "tapir"), "swap")
        assert (b.titles("zebra"), b.titles("tapir")) == ([], ["Zoo"])
        a.writer.rename("Zoo", "Park")
        assert b.titles("tapir") == ["Park"]
        a.writer.delete("Park")
        assert b.titles("tapir") == []


@pytest.mark.slow
def test_a_purge_leaves_no_text_in_any_replica_even_one_that_was_down(database_place, tmp_path):
    with replica(tmp_path / "a", database_place) as a, replica(tmp_path / "b", database_place) as b:
        a.put({"Leak": f"The key is {SECRET}.", "Kept": "A zebra."})
        with replica(tmp_path / "c", database_place) as c:
            assert [each.titles(SECRET) for each in (a, b, c)] == [["Leak"]] * 3
            assert holds(index_of(c), SECRET)
        a.commons.wiki.purger("me").purge("Leak")
        assert not holds(index_of(a), SECRET)
        eventually(lambda: not holds(index_of(b), SECRET))
        with replica(tmp_path / "c", database_place) as c:
            assert [each.titles(f"zebra {SECRET}") for each in (a, b, c)] == [["Kept"]] * 3
            assert not holds(index_of(c), SECRET)


def test_a_restored_database_is_noticed_even_once_it_has_gone_further(tmp_path):
    place, backup = tmp_path / "pensieve.db", tmp_path / "backup.db"
    with replica(tmp_path / "a", place) as a:
        a.put({"Log": "One."})
        with closing(sqlite3.connect(place)) as live, closing(sqlite3.connect(backup)) as copy:
            live.backup(copy)
        a.put({"Lost": "A zebra."})
        assert a.titles("zebra") == ["Lost"]
    with replica(tmp_path / "b", backup) as b:
        b.put({"Log": "A tapir."})
        b.put({"Log": "A tapir and a zebra."})
    with replica(tmp_path / "a", backup) as a:
        assert a.titles("zebra") == ["Log"]
    with replica(tmp_path / "a", tmp_path / "empty.db") as a:
        assert a.titles("zebra") == []
        eventually(lambda: not list(index_of(a).glob("feed-*")))


@pytest.mark.parametrize("victim", ["*.store", "meta.json", "place.json"])
@pytest.mark.slow
def test_damage_is_mended_at_the_next_start(tmp_path, victim):
    with replica(tmp_path / "a", tmp_path / "db") as a:
        a.put({"Zoo": "A zebra."})
        assert a.titles("zebra") == ["Zoo"]
    for file in list(index_of(a).rglob(victim)):
        file.write_bytes(b"x" * file.stat().st_size)
    with replica(tmp_path / "a", tmp_path / "db") as a:
        assert a.titles("zebra") == ["Zoo"]


def test_deletion_and_damage_are_mended_while_it_runs(pages):
    pages.put({"Zoo": "A zebra."})
    assert pages.titles("zebra") == ["Zoo"]
    shutil.rmtree(index_of(pages))
    pages.put({"Park": "A tapir."})
    assert set(pages.titles("zebra tapir")) == {"Zoo", "Park"}
    for file in list(index_of(pages).rglob("*.idx")) + list(index_of(pages).rglob("*.term")):
        with file.open("r+b") as stream:
            stream.write(b"\xff" * file.stat().st_size)
    pages.commons.index.catch_up(check=True)
    assert set(pages.titles("zebra tapir")) == {"Zoo", "Park"}


def test_a_feed_that_fails_or_is_slow_is_said_to_be_behind(pages, monkeypatch):
    pages.put({"Zoo": "A zebra."})
    assert pages.titles("zebra") == ["Zoo"]
    feed, may_go_on = pages.commons.wiki.feed, threading.Event()

    def fail(_):
        may_go_on.wait()
        raise PensieveError("The disk is away.")

    with monkeypatch.context() as patch:
        patch.setattr(feed, "load", fail)
        pages.put({"Park": "A zebra."})
        [note] = pages.commons.index.read("pages", lambda reading: reading.notes, 0.05)
        assert "still being indexed" in note
        may_go_on.set()
        recalled = pages.recall("zebra")
        assert len(recalled.passages) == 1
        assert "The disk is away" in recalled.notes[0]
    monkeypatch.setattr(follower, "_LISTED_AT_ONCE", 2)
    pages.put({f"Pen {n}": "A zebra." for n in range(5)})
    assert len(pages.titles("zebra")) == 7


def test_a_page_that_cannot_be_analysed_holds_up_no_other(pages, monkeypatch):
    sound = store.prepare_page
    monkeypatch.setattr(store, "prepare_page", lambda i, t: 1 / 0 if "bad" in t else sound(i, t))
    pages.put({"Odd": "A bad zebra.", "Zoo": "A zebra."})
    assert pages.titles("zebra") == ["Zoo"]
    assert pages.commons.shared.search("odd", OWNER).hits[0].unread


@pytest.mark.slow
def test_a_server_killed_while_it_indexes_loses_nothing(team):
    for batch in range(4):
        files = [{"title": f"P{batch} {n}", "content": f"w{batch}x{n} " * 300} for n in range(400)]
        team.http.post("/api/v1/memory/import", json={"pages": files}).raise_for_status()
        threading.Event().wait(0.4 * batch)
        team.kill()
        team.start()
    for batch, number in [(0, 0), (1, 399), (2, 200), (3, 399)]:
        found = team.http.get("/api/recall", params={"q": f"w{batch}x{number}"}).json()
        titles = [each["title"] for each in found["passages"]]
        assert titles[0] == f"P{batch} {number}"
        assert titles.count(titles[0]) == 1
