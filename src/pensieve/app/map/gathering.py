"""Brings the atlas level with the indexes, whose text is already redacted. Runs in the child."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tantivy import DocAddress

from pensieve.agents.registry import AGENTS
from pensieve.app.map.atlas import WORDS, fact, set_fact
from pensieve.app.map.order import Order
from pensieve.app.meaning.feeds import said_in
from pensieve.app.sessions.catalog import Catalog
from pensieve.app.sessions.session import Session, sessions_of
from pensieve.app.sessions.store import SHOWN
from pensieve.insights.keywords import MOST_CHARS, Bag, bag_of
from pensieve.search.documents import tag
from pensieve.search.index import Snapshot, WordsIndex
from pensieve.search.items import COLLECTED_KINDS
from pensieve.search.meaning.shelf import ShelfReader
from pensieve.search.roles import Role

_AT_ONCE = 250
_MOST_PASSAGES = 12
_NAMING_LEVELS = 3
_STILL_THE_SAME = 0.5
"""An item that keeps this share of its words keeps its topic and its place."""
_ENOUGH_VECTORS = 0.9


class Facts(NamedTuple):
    source: str
    path: str
    kind: str
    title: str
    cwd: str
    time: int
    author: str
    private: bool
    has_words: bool
    is_minor: bool = False
    """Data, or code that was vendored or generated."""


class Listed(NamedTuple):
    key: int
    project: str
    revision: int
    read: Callable[[], tuple[Facts, Bag]]


def gather(order: Order, database: sqlite3.Connection) -> None:
    order.atlas.report("reading")
    snapshot = WordsIndex(order.words, create=False).snapshot
    with closing(Catalog(order.sessions / "catalog.db", create=False)) as catalog:
        listed = [*_files(order, snapshot), *_sessions(order, catalog)]
        rows = database.execute("SELECT key, project, revision FROM points")
        held = {key: (project, revision) for key, project, revision in rows}
        for key in held.keys() - {each.key for each in listed}:
            _note_change(database, key)
            database.execute("DELETE FROM points WHERE key = ?", (key,))
            database.execute("DELETE FROM gists WHERE key = ?", (key,))
        due = [each for each in listed if held.get(each.key) != (each.project, each.revision)]
        for done, each in enumerate(due):
            if done % _AT_ONCE == 0:
                database.commit()
                order.atlas.report("reading", done, len(due))
            _keep(database, each, is_moved=held.get(each.key, (None,))[0] != each.project)
    if _settle_basis(database, order.vectors) or order.afresh:
        database.execute("UPDATE points SET was_grouped = 0, was_projected = 0")
        database.execute("INSERT OR IGNORE INTO changed SELECT DISTINCT project FROM points")
    database.commit()


def _files(order: Order, snapshot: Snapshot) -> Iterator[Listed]:
    items = snapshot.items
    for source, project in order.project_of_source.items():
        addresses = items.every(items.term("tags", tag(source, "")))
        columns = (items.numbers(name, addresses) for name in ("key", "revision"))
        for address, key, revision in zip(addresses, *columns, strict=True):
            yield Listed(key, project, revision, partial(_read_file, snapshot, address, key))


def _read_file(snapshot: Snapshot, address: DocAddress, key: int) -> tuple[Facts, Bag]:
    item, role, _, _ = snapshot.entry(address)
    addresses = snapshot.passages.every(snapshot.passages.term("key", key))
    lines = snapshot.passages.numbers("line", addresses)
    first = sorted(range(len(lines)), key=lines.__getitem__)[:_MOST_PASSAGES]
    passages = sorted(snapshot.passage(addresses[each]) for each in first)
    text = "".join(each.text[: each.length] for each in passages)
    if item.kind in COLLECTED_KINDS and item.marks:
        text = text.split("\n", item.marks[-1][0] - 1)[-1]  # Past its front matter.
    title = "" if item.title == item.path else item.title
    name = title or " ".join(os.path.splitext(item.path)[0].split("/")[-_NAMING_LEVELS:])
    place = (item.source, item.path, item.kind, title, "")
    bag, author = bag_of(text, name if text.strip() else ""), next(iter(item.people), "")
    is_minor = role in (Role.DATA, Role.BORROWED)
    return Facts(*place, int(item.time), author, item.private, bool(bag.counts), is_minor), bag


def _sessions(order: Order, catalog: Catalog) -> Iterator[Listed]:
    for session in sessions_of(catalog.rows("kind IN ('session', 'memory')")):
        cwd, inherited = session.first.head.cwd, session.first.unsearched
        version = (session.first.id, session.title, session.turns, session.updated, cwd, inherited)
        yield Listed(
            session.first.number,
            order.project_of_folder.get(cwd, cwd),
            zlib.crc32(ascii(version).encode()),
            partial(_read_session, catalog, session),
        )


def _read_session(catalog: Catalog, session: Session) -> tuple[Facts, Bag]:
    first, text = session.first, ""
    for row in session.rows:
        for _, passage in said_in(catalog, row.number, row.unsearched):
            if len(text) > MOST_CHARS:
                break
            text += passage + "\n"
    place = (AGENTS[first.agent].source, first.id, first.kind, session.title, first.head.cwd)
    bag = bag_of(text, session.title)
    return Facts(*place, int(session.updated), "", False, bool(bag.counts)), bag


def _keep(database: sqlite3.Connection, listed: Listed, *, is_moved: bool) -> None:
    key, (facts, bag) = listed.key, listed.read()
    old = database.execute("SELECT spellings, stems, counts FROM gists WHERE key = ?", (key,))
    earlier = old.fetchone()
    _note_change(database, key)
    if is_moved or not earlier or bag.overlap(Bag(*earlier)) < _STILL_THE_SAME:
        database.execute("REPLACE INTO points (key) VALUES (?)", (key,))
        database.execute("REPLACE INTO gists (key) VALUES (?)", (key,))
    columns = ", ".join(f"{name} = ?" for name in (*Facts._fields, "project", "revision"))
    database.execute(
        f"UPDATE points SET {columns} WHERE key = ?", (*facts, listed.project, listed.revision, key)
    )
    database.execute(
        "UPDATE gists SET spellings = ?, stems = ?, counts = ? WHERE key = ?", (*bag, key)
    )
    _note_change(database, key)


def _note_change(database: sqlite3.Connection, key: int) -> None:
    query = "INSERT OR IGNORE INTO changed SELECT project FROM points WHERE key = ?"
    database.execute(query, (key,))


def _settle_basis(database: sqlite3.Connection, vectors: Path | None) -> bool:
    """Go by a model once it has read nearly everything, then stay with it. True if it changed."""
    earlier, model = fact(database, "basis"), vectors.name if vectors else ""
    if fact(database, "model") != model:
        database.execute("UPDATE gists SET vector = NULL, vector_mark = NULL")
        set_fact(database, "model", model)
    for shelf in sorted(vectors.glob("*.db")) if vectors else ():
        # A shelf that is being replaced is read the next time.
        with suppress(sqlite3.OperationalError), closing(ShelfReader(shelf)) as reader:
            _copy_vectors(database, reader)
    read, total = database.execute(
        "SELECT count(vector), count(*) FROM gists WHERE length(counts)"
    ).fetchone()
    is_enough = read and (earlier == model or read >= total * _ENOUGH_VECTORS)
    if (basis := model if is_enough else WORDS) != earlier:
        set_fact(database, "basis", basis)
    return basis != earlier


def _copy_vectors(database: sqlite3.Connection, reader: ShelfReader) -> None:
    marks = reader.marks()
    if width := reader.width():
        # A server's model can be swapped under the same name.
        query = "UPDATE gists SET vector = NULL, vector_mark = NULL WHERE length(vector) != ?"
        database.execute(query, (width,))
    query = "SELECT key, vector_mark, revision, kind FROM gists JOIN points USING (key)"
    for done, (key, held, revision, kind) in enumerate(database.execute(query).fetchall()):
        if done % (_AT_ONCE * 10) == 0:
            database.commit()
        mark = marks.get(key)
        is_due = mark and held != str(tuple(mark)) and (kind in SHOWN or mark.revision == revision)
        if mark and is_due and (vector := reader.gist(key)) is not None:
            database.execute(
                "UPDATE gists SET vector = ?, vector_mark = ? WHERE key = ?",
                (vector.tobytes(), str(tuple(mark)), key),
            )
            if held is None:
                _note_change(database, key)
