"""Each session's trace and edits, kept on disk so that a restart or a turn reads only what is new.

The file lies in the sessions' index, and goes with it when something is forgotten.
"""

import json
import logging
import ntpath
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any

import msgspec

from pensieve.app.sessions.session import Session, sessions_of
from pensieve.app.sessions.store import Store
from pensieve.core.integrity import will_pass
from pensieve.threads.edits import Edit
from pensieve.threads.lines import samples
from pensieve.threads.trace import Trace, extended

log = logging.getLogger(__name__)

VERSION = 6
"""Raise this whenever the same events would be traced differently."""

Version = tuple[tuple[int, int, int, int], ...]
"""For each of a session's transcripts: its number, generation, inherited turns and length."""

_SCHEMA = """
PRAGMA synchronous=OFF;
PRAGMA journal_mode=WAL;
CREATE TABLE IF NOT EXISTS traces (name TEXT PRIMARY KEY, trace BLOB);
CREATE TABLE IF NOT EXISTS versions (
    number INTEGER PRIMARY KEY, generation INT, inherited INT, position INT
);
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, name TEXT, path TEXT, UNIQUE (name, path)
);
CREATE TABLE IF NOT EXISTS edits (session TEXT, turn INT, file INT, edit BLOB);
CREATE INDEX IF NOT EXISTS by_session ON edits (session, turn);
CREATE INDEX IF NOT EXISTS by_file ON edits (file);
CREATE TABLE IF NOT EXISTS commits (
    said TEXT, session TEXT, PRIMARY KEY (said, session)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS samples (mark INT, file INT, PRIMARY KEY (mark, file)) WITHOUT ROWID;
"""
_VERSIONS = "SELECT number, generation, inherited, position FROM"
_EACH = "(SELECT value FROM json_each(?))"
_LOCKED_SECONDS = 30

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[Version, Trace]).decode
_decode_edit = msgspec.msgpack.Decoder(Edit).decode


def name_of(session: Session) -> str:
    return f"{session.first.agent}/{session.first.id}"


class Traces:
    """Use it in a `with`, on one thread. A file that cannot be used costs only time."""

    def __init__(self, store: Store) -> None:
        self._catalog, self._file = store.catalog, Path(store.folder, f"traces-{VERSION}.db")

    def __enter__(self) -> "Traces":
        try:
            self._db = sqlite3.connect(self._file, timeout=_LOCKED_SECONDS)
            self._db.executescript(_SCHEMA)
        except sqlite3.Error as error:
            self._give_up(error)
        return self

    def __exit__(self, _: object, error: object, ___: TracebackType | None) -> None:
        # Work that is not waited for may outlive the index. The cache is sound, and must stay.
        is_closed = isinstance(error, sqlite3.ProgrammingError)
        if isinstance(error, sqlite3.DatabaseError | msgspec.MsgspecError) and not is_closed:
            self._give_up(error)
        self._db.close()

    def of(self, session: Session, version: Version) -> Trace:
        known, trace = self._load(name_of(session))
        if known == version:
            return trace
        has_only_grown = (
            bool(known) and known[:-1] == version[:-1] and known[-1][:3] == version[-1][:3]
        )
        if not (has_only_grown and known[-1] < version[-1]):
            trace = Trace()
        first, edits = trace.turn, list[Edit]()
        events = session.events(self._catalog, first)
        trace = extended(trace, events, session.first.inherited, edits.append)
        try:
            with self._db:
                self._save(name_of(session), version, trace)
                self._save_edits(name_of(session), first, edits)
        except sqlite3.Error as error:
            self._give_up(error)
        return trace

    def trace(self, name: str) -> Trace:
        return self._load(name)[1]

    def catch_up(self) -> None:
        """Trace every session that has changed, those that have no thread too."""
        now = {
            row[0]: row
            for row in self._catalog.read(f"{_VERSIONS} sessions WHERE kind = 'session'")
        }
        if changed := set(now.values()).difference(self._db.execute(f"{_VERSIONS} versions")):
            numbers = json.dumps([each[0] for each in changed])
            kin = f"kind = 'session' AND id IN (SELECT id FROM sessions WHERE number IN {_EACH})"
            rows = (row for row in self._catalog.rows(kin, numbers) if row.number in now)
            for session in sessions_of(rows):
                self.of(session, tuple(now[row.number] for row in session.rows))

    def paths_like(self, paths: Iterable[str], marks: Iterable[int]) -> dict[str, int]:
        """Return the edited files that have one of some files' names, or were given their lines."""
        query = f"""SELECT path, id FROM files WHERE name IN {_EACH}
            UNION SELECT path, id FROM files WHERE id IN (
                SELECT file FROM samples WHERE mark IN {_EACH})"""
        return dict(self._read(query, ["*", *map(_file_name, paths)], marks))

    def edits_to(
        self, files: Iterable[int], sessions: Iterable[str] | None = None
    ) -> list[tuple[str, Edit]]:
        """Each comes with its session's name."""
        query = f"SELECT session, edit FROM edits WHERE file IN {_EACH}"
        if sessions is None:
            rows = self._read(query, files)
        else:
            rows = self._read(f"{query} AND +session IN {_EACH}", files, sessions)
        return [(session, _decode_edit(edit)) for session, edit in rows]

    def committers(self, sha: str, subject: str) -> list[str]:
        """Return the sessions that made a commit with some id, or with some subject."""
        said = [subject, *(sha[:length] for length in range(4, len(sha) + 1))]
        query = f"SELECT DISTINCT session FROM commits WHERE said IN {_EACH}"
        return [session for (session,) in self._read(query, said)]

    def edits_of(self, name: str) -> list[Edit]:
        query = "SELECT edit FROM edits WHERE session = ? ORDER BY turn, rowid"
        return [_decode_edit(edit) for (edit,) in self._db.execute(query, (name,))]

    def _read(self, query: str, *lists: Iterable[object]) -> list[Any]:
        return self._db.execute(query, [json.dumps(list(each)) for each in lists]).fetchall()

    def _save(self, name: str, version: Version, trace: Trace) -> None:
        self._db.execute("REPLACE INTO traces VALUES (?, ?)", (name, _encode((version, trace))))
        self._db.executemany("REPLACE INTO versions VALUES (?, ?, ?, ?)", version)
        commits = (each for each in trace.deeds if each.kind in ("commit", "amend"))
        rows = ((said, name) for each in commits for said in (each.name, each.subject) if said)
        self._db.executemany("INSERT OR IGNORE INTO commits VALUES (?, ?)", rows)

    def _save_edits(self, name: str, first_turn: int, edits: Sequence[Edit]) -> None:
        db, files = self._db, {}
        db.execute("DELETE FROM edits WHERE session = ? AND turn >= ?", (name, first_turn))
        for path in {each.target for each in edits}:
            file = (_file_name(path), path)
            db.execute("INSERT OR IGNORE INTO files (name, path) VALUES (?, ?)", file)
            query = "SELECT id FROM files WHERE name = ? AND path = ?"
            (files[path],) = db.execute(query, file).fetchone()
        rows = ((name, each.turn, files[each.target], _encode(each)) for each in edits)
        db.executemany("INSERT INTO edits VALUES (?, ?, ?, ?)", rows)
        marked = {(mark, files[each.target]) for each in edits for mark in samples(each.new)}
        db.executemany("INSERT OR IGNORE INTO samples VALUES (?, ?)", marked)

    def _load(self, name: str) -> tuple[Version, Trace]:
        try:
            query = "SELECT trace FROM traces WHERE name = ?"
            if row := self._db.execute(query, (name,)).fetchone():
                return _decode(row[0])
        except (sqlite3.Error, msgspec.MsgspecError, TypeError) as error:
            self._give_up(error)
        return (), Trace()

    def _give_up(self, error: Exception) -> None:
        """Go on with a private file, which SQLite deletes when it is closed."""
        log.warning("The threads' cache cannot be used: %s", error)
        with suppress(AttributeError):
            self._db.close()
        for suffix in () if will_pass(error) else ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self._file}{suffix}").unlink()
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)


def _file_name(path: str) -> str:
    return "*" if "*" in path else ntpath.basename(path)
