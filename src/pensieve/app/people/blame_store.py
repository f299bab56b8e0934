"""What git was asked that is slow to ask again. Each answer is under the commits it rests on.

So nothing here goes stale, whatever a rebase or a switch of branch does, and a kill loses only the
answer that was on its way.
"""

import marshal
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pensieve.app.index_folders import READY, open_sound, start_afresh
from pensieve.core.integrity import check_sqlite_file
from pensieve.sources.git.blame import Run
from pensieve.sources.git.commits import Touched

VERSION = 3
"""Raise this whenever the same file at the same commit would be blamed differently."""

_VERSIONS_KEPT = 4
"""Of each file, for going back and forth between branches."""
_SCRATCH = "scratch"
_TABLES = ("changes", "blames", "repos")
_SCHEMA = """
CREATE TABLE changes (repo TEXT, batch BLOB);
CREATE INDEX changes_by_repo ON changes (repo);
CREATE TABLE blames (repo TEXT, path TEXT, basis TEXT, runs BLOB, UNIQUE (repo, path, basis));
CREATE TABLE repos (repo TEXT PRIMARY KEY, is_wanted INTEGER DEFAULT 0, names BLOB, done TEXT);
"""


class BlameStore:
    """Opened at first use, and made anew if it is deleted or damaged meanwhile."""

    def __init__(self, index: Path) -> None:
        self._index = index
        self._lock = threading.Lock()
        self._open: tuple[Path, sqlite3.Connection] | None = None
        self._is_closed = False

    @property
    def exists(self) -> bool:
        return self._open is not None or any(self._index.glob("blame-*"))

    def scratch(self) -> Path | None:
        """Return a folder that is emptied whenever the store is opened."""
        return opened[0] / _SCRATCH if (opened := self._open) else None

    def touched(self, repo: str) -> dict[str, Touched]:
        batches = self._values("SELECT batch FROM changes WHERE repo = ?", repo)
        return {id: Touched(*paths) for batch in batches for id, *paths in batch}

    def keep_touched(self, repo: str, touched: Mapping[str, Touched]) -> None:
        batch = _packed([(change, *paths) for change, paths in touched.items()])
        self._run("INSERT INTO changes VALUES (?, ?)", [(repo, batch)])

    def blame(self, repo: str, path: str, basis: str) -> list[Run] | None:
        query = "SELECT runs FROM blames WHERE repo = ? AND path = ? AND basis = ?"
        found = self._values(query, repo, path, basis)
        return list(map(Run._make, found[0])) if found else None

    def keep_blame(self, repo: str, path: str, basis: str, runs: Iterable[Run]) -> None:
        packed = _packed(list(map(tuple, runs)))
        self._run("REPLACE INTO blames VALUES (?, ?, ?, ?)", [(repo, path, basis, packed)])
        older = "SELECT rowid FROM blames WHERE repo = ? AND path = ? ORDER BY rowid DESC"
        query = f"DELETE FROM blames WHERE rowid IN ({older} LIMIT -1 OFFSET {_VERSIONS_KEPT})"
        self._run(query, [(repo, path)])

    def wanted(self) -> set[str]:
        return {repo for (repo,) in self._run("SELECT repo FROM repos WHERE is_wanted", [()])}

    def want(self, repo: str) -> None:
        self._set(repo, "is_wanted", 1)

    def done(self, repo: str) -> str | None:
        """Return the state that its main checkout was in when all of it had last been blamed."""
        rows = self._run("SELECT done FROM repos WHERE repo = ?", [(repo,)])
        return rows[0][0] if rows else None

    def keep_done(self, repo: str, state: str) -> None:
        self._set(repo, "done", state)

    def names(self, repo: str) -> tuple[str, list[tuple[str, str]]] | None:
        """Return the state in which its log was last read, with its authors' names and emails."""
        found = self._values("SELECT names FROM repos WHERE repo = ? AND names NOT NULL", repo)
        return found[0] if found else None

    def keep_names(self, repo: str, state: str, names: list[tuple[str, str]]) -> None:
        self._set(repo, "names", _packed((state, names)))

    def keep_only(self, repos: Collection[str]) -> None:
        gone = [row for row in self._run("SELECT repo FROM repos", [()]) if row[0] not in repos]
        for table in _TABLES if gone else ():
            self._run(f"DELETE FROM {table} WHERE repo = ?", gone)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._let_go()

    def _set(self, repo: str, column: str, value: object) -> None:
        query = f"INSERT INTO repos (repo, {column}) VALUES (?1, ?2)"
        self._run(f"{query} ON CONFLICT (repo) DO UPDATE SET {column} = ?2", [(repo, value)])

    def _values(self, query: str, *keys: str) -> list[Any]:
        rows = self._run(query, [keys])
        try:
            return [marshal.loads(zlib.decompress(packed)) for (packed,) in rows]
        except (zlib.error, TypeError):
            with self._lock:
                self._start_again()
            return []

    def _start_again(self) -> sqlite3.Connection:
        self._let_go()
        self._open = _connect(start_afresh(self._index, "blame", VERSION), create=True)
        return self._open[1]

    def _run(self, query: str, rows: list[Any]) -> list[Any]:
        with self._lock:
            if self._is_closed:
                return []
            try:
                return _execute(self._connection(), query, rows)
            except sqlite3.DatabaseError as error:
                if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                    raise
                return _execute(self._start_again(), query, rows)

    def _connection(self) -> sqlite3.Connection:
        if self._open and not (self._open[0] / READY).exists():
            self._let_go()
        self._open = (
            self._open
            or open_sound(self._index, "blame", VERSION, partial(_connect, create=False))
            or _connect(start_afresh(self._index, "blame", VERSION), create=True)
        )
        return self._open[1]

    def _let_go(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None


def _packed(value: Any) -> bytes:
    """Uncompressed, but with zlib's checksum: SQLite does not notice damage within a value."""
    return zlib.compress(marshal.dumps(value, 4), 0)


def _execute(connection: sqlite3.Connection, query: str, rows: list[Any]) -> list[Any]:
    with connection:
        if len(rows) == 1:
            return connection.execute(query, rows[0]).fetchall()
        return connection.executemany(query, rows).fetchall()


def _connect(folder: Path, *, create: bool) -> tuple[Path, sqlite3.Connection]:
    file = folder / "blame.db"
    if not create:
        check_sqlite_file(file, f"SELECT * FROM {', '.join(_TABLES)} LIMIT 0", "repos")
    connection = sqlite3.connect(file, check_same_thread=False)
    pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;"
    connection.executescript(pragmas + (_SCHEMA if create else ""))
    shutil.rmtree(folder / _SCRATCH, ignore_errors=True)
    (folder / _SCRATCH).mkdir(exist_ok=True)
    (folder / READY).touch()
    return folder, connection
