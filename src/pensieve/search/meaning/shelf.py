"""One model's vectors for one kind of item, in SQLite.

Each text's vector is kept under a digest of the text, and outlives the item that it was made for.
So another branch, a clone or a rebuilt words index finds its vectors already there.
"""

import marshal
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pensieve.core.integrity import check_sqlite_file
from pensieve.search.meaning.pieces import Text
from pensieve.search.models.embedder import Vectors

_SCHEMA = """
PRAGMA page_size=16384;
PRAGMA journal_mode=WAL;
PRAGMA synchronous=NORMAL;
CREATE TABLE IF NOT EXISTS texts (digest BLOB PRIMARY KEY, unused_since INT, vector BLOB);
CREATE TABLE IF NOT EXISTS items (
    key INTEGER PRIMARY KEY, revision INT, stage INT, tags TEXT, layout BLOB, vectors BLOB,
    problem TEXT, digests BLOB
);
"""
_DIGEST_BYTES = 12
_KEPT_UNUSED_SECONDS = 14 * 86_400
_AT_ONCE = 500


class Mark(NamedTuple):
    """Which version of an item was embedded, and how far."""

    revision: int
    stage: int


class Embedded(NamedTuple):
    key: int
    mark: Mark
    tags: str
    places: Sequence[int]
    shapes: bytes
    codes: NDArray[np.int8]
    """A row for each place."""
    problem: str = ""
    """Why it could not be read."""


def digest_of(text: Text) -> bytes:
    content = f"{text.tokens} {text.text}".encode(errors="replace")
    return blake2b(content, digest_size=_DIGEST_BYTES).digest()


def quantized(vectors: Vectors) -> NDArray[np.int8]:
    """Only the direction matters, so each row may have its own scale, which is not kept."""
    largest = np.maximum(abs(vectors).max(axis=-1, keepdims=True), 1e-9)
    codes: NDArray[np.int8] = np.round(vectors * (127 / largest)).astype(np.int8)
    return codes


def unit(rows: NDArray[Any]) -> Vectors:
    vectors = rows.astype(np.float32)
    vectors /= np.sqrt(np.maximum(np.einsum("...i,...i", vectors, vectors), 1e-9))[..., None]
    return vectors


def dot(rows: Vectors, vector: Vectors) -> Vectors:
    """Not `@`, whose BLAS threads would spin on the cores that the search needs."""
    products: Vectors = np.einsum("ij,j->i", rows, vector)
    return products


class Shelf:
    """One thread writes. Searches have their own connection, so they never wait for it."""

    def __init__(self, file: Path, *, is_suspect: bool = False) -> None:
        if file.exists():
            probe = "SELECT * FROM texts, items LIMIT 0"
            check_sqlite_file(file, probe, table=None if is_suspect else "items")
        self._writer = sqlite3.connect(file, check_same_thread=False)
        self._writer.executescript(_SCHEMA)
        self._reader = sqlite3.connect(file, check_same_thread=False)
        self._reading = threading.Lock()
        self.has_failed = False

    def width(self) -> int:
        return _width(self._writer)

    def cached(self, digests: Collection[bytes]) -> dict[bytes, NDArray[np.int8]]:
        found, rest = {}, iter(digests)
        while some := list(islice(rest, _AT_ONCE)):
            query = f"SELECT digest, vector FROM texts WHERE digest IN ({_marks(some)})"
            for digest, vector in self._writer.execute(query, some):
                found[digest] = np.frombuffer(vector, np.int8)
        return found

    def cache(self, codes: Mapping[bytes, NDArray[np.int8]]) -> None:
        rows = ((digest, code.tobytes()) for digest, code in codes.items())
        with self._writer:
            self._writer.executemany("REPLACE INTO texts VALUES (?, NULL, ?)", rows)

    def put(self, items: Sequence[tuple[Embedded, Collection[bytes]]]) -> None:
        """Each comes with the digests of its texts, which are kept for as long as it is."""
        rows = (
            (
                *(each.key, *each.mark, each.tags),
                marshal.dumps((list(each.places), each.shapes), 4),
                *(each.codes.tobytes(), each.problem, b"".join(digests)),
            )
            for each, digests in items
        )
        with self._writer:
            self._writer.executemany("REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def remove(self, keys: Collection[int]) -> None:
        with self._writer:
            self._writer.executemany("DELETE FROM items WHERE key = ?", ((key,) for key in keys))

    def everything(self) -> Iterator[Embedded]:
        return map(_embedded, self._writer.execute(f"SELECT {_COLUMNS} FROM items"))

    def get(self, keys: Collection[int]) -> list[Embedded]:
        query = f"SELECT {_COLUMNS} FROM items WHERE key IN ({_marks(keys)})"
        try:
            with self._reading:
                return list(map(_embedded, self._reader.execute(query, tuple(keys)).fetchall()))
        except (sqlite3.Error, ValueError, EOFError):
            # It was closed or damaged under a search, which words can still answer.
            self.has_failed = True
            return []

    def prune(self) -> None:
        """Delete the vectors of texts that no item has had for two weeks."""
        database, now = self._writer, int(time.time())
        with database:
            database.execute("CREATE TEMP TABLE used (digest BLOB PRIMARY KEY) WITHOUT ROWID")
            database.executemany(
                "INSERT OR IGNORE INTO used VALUES (?)",
                (
                    (joined[at : at + _DIGEST_BYTES],)
                    for (joined,) in database.execute("SELECT digests FROM items")
                    for at in range(0, len(joined), _DIGEST_BYTES)
                ),
            )
            database.execute(
                """UPDATE texts SET unused_since = iif(unused_since IS NULL, ?, NULL)
                WHERE (unused_since IS NULL) = (digest NOT IN used)""",
                (now,),
            )
            long_ago = now - _KEPT_UNUSED_SECONDS
            database.execute("DELETE FROM texts WHERE unused_since < ?", (long_ago,))
            database.execute("DROP TABLE used")

    def close(self) -> None:
        self._writer.close()
        with self._reading:
            self._reader.close()


class ShelfReader:
    """For another process than the one that fills the shelf. It never creates the file."""

    def __init__(self, file: Path) -> None:
        self._database = sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)

    def width(self) -> int:
        return _width(self._database)

    def marks(self) -> dict[int, Mark]:
        query = "SELECT key, revision, stage FROM items WHERE length(vectors)"
        return {key: Mark(*mark) for key, *mark in self._database.execute(query)}

    def gist(self, key: int) -> NDArray[np.int8] | None:
        """Return one vector for a whole item: the mean of its pieces'."""
        query = f"SELECT {_COLUMNS} FROM items WHERE key = ? AND length(vectors)"
        for item in map(_embedded, self._database.execute(query, (key,))):
            return quantized(unit(item.codes).mean(axis=0))
        return None

    def close(self) -> None:
        self._database.close()


_COLUMNS = "key, revision, stage, tags, layout, vectors, problem"


def _embedded(row: tuple[Any, ...]) -> Embedded:
    key, revision, stage, tags, layout, vectors, problem = row
    places, shapes = marshal.loads(layout)
    codes = np.frombuffer(vectors, np.int8).reshape(len(places), -1 if places else 0)
    return Embedded(key, Mark(revision, stage), tags, places, shapes, codes, problem)


def _width(database: sqlite3.Connection) -> int:
    return int(next(database.execute("SELECT length(vector) FROM texts LIMIT 1"), [0])[0])


def _marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))
