"""Damage, crashes and kills."""

import gc
import importlib
import json
import os
import pkgutil
import shutil
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from hashlib import sha256

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pensieve import PensieveError, SettingsError
from pensieve.app.citations.witness import Witness
from pensieve.app.indexing import storage
from pensieve.app.indexing.pipeline import process
from pensieve.app.indexing.tasks import Batch, Recipe, Task
from pensieve.app.sessions.store import Store
from pensieve.app.threads.hindsight import Hindsight
from pensieve.app.threads.traces import Traces
from pensieve.app.views import Caller
from pensieve.core import schema
from pensieve.core.access import OWNER
from pensieve.core.database import open_database
from pensieve.core.workers import WorkerLostError, Workers
from pensieve.search.documents import prepare, unpack_entry, unpack_passage
from pensieve.search.index import WordsIndex
from pensieve.search.items import Item
from pensieve.sources.files.ledger import Ledger

from chat import Chat
from faulty_worker import misbehave
from recall_support import Pages
from support import ROOT, eventually, make_repo, write
from workshop import Shop


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 8] ^= 0xFF
    file.write_bytes(content)


DAMAGE = {
    "garbage everywhere": ("**/*.*", lambda file: file.write_bytes(b"garbage" * 999)),
    "all emptied": ("**/*.*", lambda file: file.write_bytes(b"")),
    "a flipped byte": ("*/passages/*.store", flip_a_byte),
    "a lost file": ("*/passages/*.idx", os.remove),
    "lost positions": ("*/passages/*.pos", os.remove),
    "a lost folder": ("*/items", shutil.rmtree),
    "a lost ledger": ("*/files.db*", os.remove),
    "a broken ledger": ("*/files.db*", lambda file: file.write_bytes(b"garbage" * 999)),
    "broken bookkeeping": ("*/*/.managed.json", lambda file: file.write_bytes(b"{")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt(app, home, damage):
    app.search("word", make_repo(home / "r", {"a.py": "word"}))
    app.close()
    pattern, harm = DAMAGE[damage]
    files = list((app.data / "index").glob(pattern))
    assert files
    for file in files:
        harm(file)
    app.open()
    assert app.titles("word") == ["a.py"]


def test_the_index_may_be_deleted_while_in_use(app, home):
    app.search("word", repo := make_repo(home / "r", {"a.py": "word"}))
    # The daemon may add a file to a folder just as it is being emptied.
    shutil.rmtree(app.data / "index", ignore_errors=True)
    write(repo, {"b.py": "word"})
    assert len(app.titles("word")) == 2


def test_one_check_finds_damage_in_both_indexes(threads, home):
    Chat(home).turn("word").save()
    threads.search("word", make_repo(home / "r", {"a.py": "word"}))
    threads.inner.sync()
    for file in threads.data.glob("index/*/passages/*.idx"):
        file.unlink()
    assert threads.inner.is_index_damaged()
    threads.inner.sync()
    assert not threads.inner.is_index_damaged()


def test_a_garbled_passage_has_the_sessions_indexed_again(threads, home):
    Chat(home).turn("kumquat").save()
    threads.inner.sync()
    with closing(sqlite3.connect(next(threads.data.rglob("catalog.db")))) as catalog, catalog:
        catalog.execute("UPDATE passages SET text = zeroblob(99)")
    assert threads.titles("kumquat", wait=60) == ["kumquat"]


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_kill_in_mid_commit_leaves_an_index_that_opens_and_commits(tmp_path, is_cut):
    def remove_one():
        words = WordsIndex(tmp_path, create=False)
        words.remove("a")
        words.commit()
        words.rest()
        return words.snapshot.items.searcher.num_docs

    words = WordsIndex(tmp_path, create=True)
    for name in "ab":
        words.add(prepare(Item(name, "code", "s", name, name, 0, "python"), "word"))
    words.commit()
    words.rest()
    committed = {file: file.read_bytes() for file in tmp_path.glob("*/meta.json")}
    remove_one()
    for file, content in committed.items():
        file.write_bytes(content)
    leftovers = list(tmp_path.glob("*/*.del"))
    assert leftovers
    for file in leftovers if is_cut else ():
        file.write_bytes(b"")
    assert remove_one() == 1


def test_an_index_of_another_version_is_replaced(app, home, monkeypatch):
    app.search("word", make_repo(home / "r", {"a.py": "word"}))
    monkeypatch.setattr(storage, "VERSION", 999)
    app.restart()
    assert app.titles("word") == ["a.py"]
    assert [each.name[:9] for each in app.data.glob("index/words-*")] == ["words-999"]


def test_the_index_version_goes_up_when_analysis_changes():
    text = (
        "# Größe 连接池\nclass HTTPServer:\n    def get_ids(self):\n"
        "        raise E('no such %s here')\n" * 40
    )
    prepared = prepare(Item("i", "code", "s", "lib/a.py", "lib/a.py", 0, "python"), text)
    fields = [{**prepared.item, "stored": unpack_entry(prepared.item["stored"])}]
    fields += [{**each, "stored": unpack_passage(each["stored"])} for each in prepared.passages]
    assert (storage.VERSION, sha256(repr(fields).encode()).hexdigest()[:12]) == (2, "5562be95cc29")


@pytest.mark.parametrize(
    ("owner", "method", "calls"), [(WordsIndex, "commit", 1), (Ledger, "write", 2)]
)
def test_a_failure_in_mid_commit_is_reported_and_loses_nothing(
    app, home, monkeypatch, owner, method, calls
):
    app.search("word", repo := make_repo(home / "r", {"a.py": "word before"}))
    real, seen = getattr(owner, method), []

    def failing(*arguments):
        seen.append(arguments)
        if len(seen) >= calls:
            raise OSError("No space left on device")
        real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(owner, method, failing)
        write(repo, {"a.py": "word during", "b.py": "word during"})
        assert "No space left" in app.search("word").notes[0]
        app.close()
    write(repo, {"a.py": "word before"})
    (repo / "b.py").unlink()
    app.open()
    assert app.titles("before") == ["a.py"]
    assert app.titles("during") == []


@pytest.mark.parametrize("culprit", ["crash", pytest.param("hang", marks=pytest.mark.slow)])
def test_a_crash_or_a_hang_in_a_worker_costs_one_file(culprit, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    groups = (["a", culprit], ["b"])
    batches = [
        Batch("s", "/r", True, Recipe(0, 0, ()), [Task(p, 0, None, "") for p in g]) for g in groups
    ]
    workers = Workers(patience=120 if culprit == "crash" else 6)
    done = process(batches, workers, misbehave)
    states = {
        t.path: o.row.state
        for batch, outcomes in done
        for t, o in zip(batch.tasks, outcomes, strict=True)
    }
    workers.stop()
    assert states == {"a": "text", culprit: "failed", "b": "text"}


def test_workers_that_cannot_run_at_all_blame_no_file(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # So that they cannot import the work.
    batch = Batch("s", "/r", True, Recipe(0, 0, ()), [Task("a", 10**6, None, "")])
    with pytest.raises(WorkerLostError):
        list(process([batch], workers := Workers(), misbehave))
    workers.stop()


@pytest.mark.parametrize(
    "damaged",
    ['{"repos": [', "[]", '{"sweep_depth": "deep"}', '{"repos": ["relative"]}', "[" * 9999],
)
def test_damaged_settings_are_reported_and_left_alone(app, home, damaged):
    repo = make_repo(home / "r", {"a.py": "word", "private.txt": "word"})
    app.configure(repos=[repo], exclude_files=["private.*"])
    write(app.data, {"settings.json": damaged})
    app.restart()
    results = app.search("word")
    assert [hit.title for hit in results.hits] == ["a.py"]
    assert "settings.json" in results.notes[0]
    assert "settings.json" in app.inner.status().problems[0]
    with pytest.raises(SettingsError):
        app.configure(editor="zed")
    assert (app.data / "settings.json").read_text() == damaged


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_by_an_editor_apply_at_once_and_keep_unknown_keys(app, home, encoding):
    write(home / "café", {"a.md": "word"})
    content = '{\r\n"folders": ["~/café/"], "editor": " VSCode", "repos": null, "future": 1}'
    write(app.data, {"settings.json": content.encode(encoding)})
    assert app.titles("word") == ["a.md"]
    app.configure(sweep_depth=2)
    assert json.loads((app.data / "settings.json").read_bytes())["future"] == 1


def test_the_migrations_give_the_declared_schema(tmp_path):
    for module in pkgutil.iter_modules(schema.__path__):
        importlib.import_module(f"{schema.__name__}.{module.name}")
    with open_database(str(tmp_path / "100% a?b.db")).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_newer_or_broken_database_is_refused_untouched(tmp_path):
    open_database(str(file := tmp_path / "a.db")).dispose()
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    for content, message in (
        (file.read_bytes(), "newer Pensieve"),
        (b"garbage" * 999, "cannot be opened"),
    ):
        file.write_bytes(content)
        with pytest.raises(PensieveError, match=message):
            open_database(str(file))
        assert file.read_bytes() == content


@pytest.fixture
def impatient(monkeypatch):
    """SQLite gives up on a lock at once, as it otherwise would after some seconds."""
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda file, **kw: connect(file, **kw | {"timeout": 0}))


@contextmanager
def held(file, exclusively=False):
    with closing(sqlite3.connect(file, isolation_level=None)) as other:
        other.execute(f"PRAGMA locking_mode={'EXCLUSIVE' if exclusively else 'NORMAL'}")
        other.execute("BEGIN EXCLUSIVE")
        yield


def test_reads_go_on_while_another_program_holds_every_write_lock(threads, home):
    shop = Shop(home)
    session = shop.session("Add the kumquat").write("kumquat.py").end()
    (pages := Pages(threads.inner.commons)).put({"Fruit": "A kumquat."})
    threads.choose(shop.root, "on")
    threads.inner.sync()
    eventually(lambda: not threads.inner.status().busy)
    folders = set(threads.data.glob("index/*/"))
    with ExitStack() as stack:
        for name in ("pensieve.db", "files.db", "catalog.db"):
            stack.enter_context(held(next(threads.data.rglob(name))))
        found = threads.inner.finder.search("kumquat", Caller("all", principal=OWNER))
        assert {hit.kind for hit in found.hits} == {"code", "session", "page"}
        assert (pages.titles("kumquat"), threads.session(session.id).turns) == (["Fruit"], 1)
        assert not threads.inner.is_index_damaged()
    assert set(threads.data.glob("index/*/")) >= folders


def test_a_busy_file_is_never_taken_for_a_damaged_one(tmp_path, impatient):
    store, witness = Store.create(tmp_path), Witness(tmp_path)

    def open_caches():
        with Traces(store):
            Hindsight(store, None)
        witness.note("page", frozenset(["digest"]))

    open_caches()
    Ledger(tmp_path / "files.db", create=True)
    gc.collect()
    files = [each for each in tmp_path.rglob("*.db") if each.name != "catalog.db"]
    assert len(files) == 4
    with ExitStack() as stack:
        for file in files:
            stack.enter_context(held(file, exclusively=True))
        before = [file.stat().st_ino for file in files]
        open_caches()
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            Ledger(tmp_path / "files.db", create=False)
        assert [file.exists() and file.stat().st_ino for file in files] == before
    assert witness.saw("page") == {"digest"}
    store.close()
