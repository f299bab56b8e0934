"""What became of each file: its stamp, its digest, and whether its text is in the index."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from pensieve.core.integrity import check_sqlite_file
from pensieve.sources.files.rules import Skip

_SCHEMA = """
CREATE TABLE files (
    source TEXT, path BLOB, state TEXT, stamp TEXT, digest TEXT, passages INTEGER,
    PRIMARY KEY (source, path)
) WITHOUT ROWID;
CREATE INDEX inner_repos ON files (source) WHERE state = 'repo';
CREATE TABLE sources (source TEXT PRIMARY KEY, recipe TEXT);
"""


class State(StrEnum):
    """A file is in one of these states, or else in one of `Skip`."""

    TEXT = "text"
    TRUNCATED = "truncated"
    SAME = "same"
    """Equal to the file in the main checkout, whose entry serves for both."""
    REPO = "repo"
    PENDING = "pending"
    """Written before the index changes, so that a kill leaves a file that is read again."""


_WITH_ITEM = frozenset(
    {State.TEXT, State.TRUNCATED, State.PENDING, *(s for s in Skip if s.keeps_name)}
)


class Row(NamedTuple):
    state: str
    stamp: str = ""
    digest: str = ""
    passages: int = 0
    """How many were made of it, if it is a document."""

    @property
    def has_item(self) -> bool:
        return self.state in _WITH_ITEM

    @property
    def has_text(self) -> bool:
        return self.state in (State.TEXT, State.TRUNCATED)


Changes = Mapping[tuple[str, str], Row | None]
"""By source and path; None removes the row."""


def _bytes(path: str) -> bytes:
    return path.encode(errors="surrogatepass")


def _text(path: bytes) -> str:
    return path.decode(errors="surrogatepass")


class Ledger:
    """One thread writes. Readers have their own connection, so they never wait for it."""

    def __init__(self, file: Path, *, create: bool) -> None:
        self._file = file
        if not create:
            self.verify()
        self._writer = sqlite3.connect(file, check_same_thread=False)
        self._writer.executescript("PRAGMA journal_mode=WAL;" + (_SCHEMA if create else ""))
        self._reader = sqlite3.connect(file, check_same_thread=False)
        self._reading = threading.Lock()

    def verify(self) -> None:
        check_sqlite_file(self._file, "SELECT * FROM files, sources LIMIT 0")

    def below(self, source: str, starts: Iterable[str]) -> Iterator[tuple[str, Row]]:
        """Yield the rows at or under some paths. For the writing thread."""
        select = "SELECT path, state, stamp, digest, passages FROM files WHERE source = ?1"
        inside = f"{select} AND path = ?2 UNION ALL {select} AND path > ?3 AND path < ?4"
        for start in map(_bytes, starts):
            # "0" follows "/", so the range is everything inside the folder.
            values = (source, start, start + b"/", start + b"0") if start else (source,)
            for path, *row in self._writer.execute(inside if start else select, values):
                yield _text(path), Row(*row)

    def write(self, changes: Changes) -> None:
        kept = [(source, _bytes(path), *row) for (source, path), row in changes.items() if row]
        gone = [(source, _bytes(path)) for (source, path), row in changes.items() if not row]
        with self._writer:
            self._writer.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", kept)
            self._writer.executemany("DELETE FROM files WHERE source = ? AND path = ?", gone)

    def adopt(self, source: str, recipe: str) -> None:
        """Record how a source is read. If that has changed, its files will all be read again."""
        query = "SELECT 1 FROM sources WHERE source = ? AND recipe = ?"
        if not self._writer.execute(query, (source, recipe)).fetchone():
            with self._writer:
                self._writer.execute("REPLACE INTO sources VALUES (?, ?)", (source, recipe))
                self._writer.execute(
                    "UPDATE files SET stamp = '', digest = '' WHERE source = ?", (source,)
                )

    def forget(self, source: str) -> None:
        with self._writer:
            self._writer.execute("DELETE FROM files WHERE source = ?", (source,))
            self._writer.execute("DELETE FROM sources WHERE source = ?", (source,))

    def sources(self) -> list[str]:
        return [str(row[0]) for row in self._read("SELECT source FROM sources")]

    def row(self, source: str, path: str) -> Row | None:
        query = "SELECT state, stamp, digest, passages FROM files WHERE source = ? AND path = ?"
        return next((Row(*row) for row in self._read(query, source, _bytes(path))), None)

    def counts(self, source: str) -> dict[str, int]:
        query = "SELECT state, count(*) FROM files WHERE source = ? GROUP BY state"
        return dict(self._read(query, source))

    def sizes(self, source: str) -> list[tuple[str, int]]:
        """Return the path and size of each file that can be found."""
        states = ", ".join(f"'{state}'" for state in _WITH_ITEM)
        # A stamp starts with the size.
        query = f"SELECT path, stamp + 0 FROM files WHERE source = ? AND state IN ({states})"
        return [(_text(path), size) for path, size in self._read(query, source)]

    def lengths(self) -> list[tuple[int, bool, int]]:
        """Return how many documents have each number of passages, whole and cut apart."""
        return self._read(
            """SELECT passages, state = 'truncated' AS is_cut, count(*) FROM files
            WHERE passages > 0 GROUP BY passages, is_cut"""
        )

    def in_state(self, source: str, state: str, limit: int = -1) -> list[str]:
        index = "INDEXED BY inner_repos" if state == State.REPO else ""
        query = f"SELECT path FROM files {index} WHERE source = ? AND state = '{state}' LIMIT ?"
        return [_text(row[0]) for row in self._read(query, source, limit)]

    def not_shared(self, base: str, other: str) -> list[str]:
        """Return the paths in a main checkout that another checkout lacks or has changed."""
        query = """SELECT path FROM files AS base WHERE source = ? AND NOT EXISTS (
            SELECT 1 FROM files WHERE source = ? AND path = base.path
            AND state = 'same' AND digest = base.digest)"""
        return [_text(row[0]) for row in self._read(query, base, other)]

    def close(self) -> None:
        self._writer.close()
        self._reader.close()

    def _read(self, query: str, *values: object) -> list[Any]:
        with self._reading:
            return self._reader.execute(query, values).fetchall()
