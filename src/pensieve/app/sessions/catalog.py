"""The parsed sessions, in SQLite. All of it is derived from the archive."""

import sqlite3
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import zstandard

from pensieve.core.integrity import check_sqlite_file
from pensieve.search.conversations.index import Turn
from pensieve.search.conversations.slots import slot_of
from pensieve.sources.transcripts.events import Event
from pensieve.sources.transcripts.intake import decompress
from pensieve.sources.transcripts.turns import Head, decode_events

_SCHEMA = """
PRAGMA journal_mode=WAL;
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY, agent TEXT, id TEXT, kind TEXT, head BLOB, title TEXT, parent TEXT,
    inherited INT, unsearched INT, cwd TEXT, updated REAL, family INT, named_parent TEXT,
    malformed INT, unknown TEXT, generation INT, position INT, is_pending INT
);
CREATE INDEX by_id ON sessions (id);
CREATE INDEX by_family ON sessions (family);
CREATE INDEX by_parent ON sessions (named_parent);
CREATE INDEX pending ON sessions (is_pending) WHERE is_pending;
CREATE TABLE readings (number INTEGER PRIMARY KEY, reading BLOB);
CREATE TABLE turns (
    number INT, turn INT, key INT, time REAL, title TEXT, is_request INT, PRIMARY KEY (number, turn)
) WITHOUT ROWID;
CREATE TABLE parts (slot INTEGER PRIMARY KEY, turn INT, part INT, events BLOB);
CREATE TABLE passages (slot INTEGER PRIMARY KEY, turn INT, part INT, time REAL, text BLOB);
CREATE TABLE usage (
    slot INT, turn INT, time INT, model TEXT, input INT, output INT, cache_read INT,
    cache_write INT, PRIMARY KEY (slot, time, model)
) WITHOUT ROWID;
"""
COLUMNS = "number, agent, id, kind, head, title, parent, inherited, unsearched"
_PROBE = "SELECT * FROM sessions, parts, passages LIMIT 0"
_PARTS_AT_ONCE = 200
_MOST_LOG_BYTES = 4_000_000

encode_head = msgspec.msgpack.Encoder().encode
_decode_head = msgspec.msgpack.Decoder(Head).decode


@dataclass(slots=True)
class Row:
    """One transcript. A few sessions are spread over several."""

    number: int
    agent: str
    id: str
    kind: str
    """`session`, `memory`, or one that is never shown: `own_run` or `empty`."""
    head: Head
    title: str
    parent: str
    inherited: int
    """How many of its first turns are copies."""
    unsearched: int
    """How many of those are left out of search, because the original is there."""

    @classmethod
    def of(cls, values: tuple[Any, ...]) -> "Row":
        number, agent, id, kind, head, *rest = values
        return cls(number, agent, id, kind, _decode_head(head), *rest)


def marks_for(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


def slots(number: int) -> tuple[int, int]:
    return slot_of(number), slot_of(number + 1)


class Catalog:
    """`writer` is for the recorder's thread. The methods read what has been committed."""

    def __init__(self, file: Path, *, create: bool) -> None:
        self._file = file
        if not create:
            # Only the table that is read at once. The rest may be gigabytes.
            check_sqlite_file(file, _PROBE, table="sessions")
        self.writer = sqlite3.connect(file, check_same_thread=False)
        self.writer.executescript(_SCHEMA if create else "")
        # A first sync leaves a long log, which would otherwise keep its size.
        self.writer.execute(f"PRAGMA journal_size_limit={_MOST_LOG_BYTES}")
        self._reader = sqlite3.connect(file, check_same_thread=False)
        self._reading, self._unpack = threading.Lock(), zstandard.ZstdDecompressor().decompress

    def verify(self) -> None:
        check_sqlite_file(self._file, _PROBE)

    def close(self) -> None:
        self.writer.close()
        with self._reading:
            self._reader.close()

    def read(self, query: str, *values: object) -> list[Any]:
        with self._reading:
            return self._reader.execute(query, values).fetchall()

    def rows(self, where: str, *values: object) -> list[Row]:
        return list(
            map(Row.of, self.read(f"SELECT {COLUMNS} FROM sessions WHERE {where}", *values))
        )

    def passages(self, slots: Collection[int]) -> dict[int, Turn]:
        query = f"SELECT * FROM passages WHERE slot IN ({marks_for(slots)})"
        with self._reading:
            return {
                slot: Turn(turn, time, self._unpack(text).decode(), part)
                for slot, turn, part, time, text in self._reader.execute(query, tuple(slots))
            }

    def events(
        self, number: int, first: int = 1, last: int = 2**62, part: int | None = None
    ) -> Iterator[tuple[int, Event]]:
        """Yield the events of some turns, each with its turn, holding only a few at a time."""
        start, end = slots(number)
        query = """SELECT slot, turn, events FROM parts
            WHERE slot >= ? AND slot < ? AND turn BETWEEN ? AND ? AND part = coalesce(?, part)
            ORDER BY slot LIMIT ?"""
        while parts := self.read(query, start, end, first, last, part, _PARTS_AT_ONCE):
            for _, turn, events in parts:
                yield from ((turn, event) for event in decode_events(decompress(events)))
            start = parts[-1][0] + 1
