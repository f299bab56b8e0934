"""Digests of cited code as it was when a page was written, which may not be in git yet."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

from pensieve.core.integrity import will_pass


def digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


class Witness:
    """It only sharpens what git can tell, so a damaged file is started again."""

    def __init__(self, index: Path) -> None:
        self._file, self._lock = index / "citations-1.db", threading.Lock()

    def note(self, key: str, digests: frozenset[str]) -> None:
        with self._opened() as database:
            database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (key, " ".join(digests)))

    def saw(self, key: str) -> frozenset[str] | None:
        if self._file.exists():
            with self._opened() as database:
                for (digests,) in database.execute(
                    "SELECT digests FROM seen WHERE key = ?", (key,)
                ):
                    return frozenset(digests.split())
        return None

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                database = self._open()
            except sqlite3.DatabaseError as error:
                if will_pass(error):
                    # It has no table, so this one use notes nothing and finds nothing.
                    database = sqlite3.connect("")
                else:
                    self._file.unlink(missing_ok=True)
                    database = self._open()
            with suppress(sqlite3.DatabaseError), closing(database):
                yield database

    def _open(self) -> sqlite3.Connection:
        self._file.parent.mkdir(exist_ok=True)
        database = sqlite3.connect(self._file, isolation_level=None)
        database.executescript(
            """PRAGMA synchronous=OFF;
            CREATE TABLE IF NOT EXISTS seen (key TEXT PRIMARY KEY, digests TEXT) WITHOUT ROWID"""
        )
        return database
