"""Each session's trace, kept on disk so that a restart or a new turn reads only what is new.

The file lies in the sessions' index, and goes with it when something is forgotten.
"""

import logging
import sqlite3
from contextlib import suppress
from pathlib import Path
from types import TracebackType

import msgspec

from pensieve.app.sessions.session import Session
from pensieve.app.sessions.store import Store
from pensieve.threads.trace import Trace, extended

log = logging.getLogger(__name__)

VERSION = 1
"""Raise this whenever the same events would be traced differently."""

Version = tuple[tuple[int, int, int, int], ...]
"""For each of a session's transcripts: its number, generation, inherited turns and length."""

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[Version, Trace]).decode


class Traces:
    """Use it in a `with`. A file that cannot be used costs only time."""

    def __init__(self, store: Store) -> None:
        self._catalog, self._file = store.catalog, Path(store.folder, f"traces-{VERSION}.db")
        self._db: sqlite3.Connection | None = None

    def __enter__(self) -> "Traces":
        try:
            self._db = sqlite3.connect(self._file)
            self._db.execute("PRAGMA synchronous=OFF")
            self._db.execute(
                "CREATE TABLE IF NOT EXISTS traces (name TEXT PRIMARY KEY, trace BLOB)"
            )
        except sqlite3.Error as error:
            self._give_up(error)
        return self

    def __exit__(self, _: object, __: object, ___: TracebackType | None) -> None:
        if self._db:
            try:
                self._db.commit()
                self._db.close()
            except sqlite3.Error as error:
                self._give_up(error)

    def of(self, session: Session, version: Version) -> Trace:
        name = f"{session.first.agent}/{session.first.id}"
        known, trace = self._load(name)
        if known == version:
            return trace
        has_only_grown = (
            bool(known) and known[:-1] == version[:-1] and known[-1][:3] == version[-1][:3]
        )
        if not (has_only_grown and known[-1] < version[-1]):
            trace = Trace()
        trace = extended(trace, session.events(self._catalog, trace.turn), session.first.inherited)
        try:
            if self._db:
                self._db.execute(
                    "REPLACE INTO traces VALUES (?, ?)", (name, _encode((version, trace)))
                )
        except sqlite3.Error as error:
            self._give_up(error)
        return trace

    def _load(self, name: str) -> tuple[Version, Trace]:
        try:
            query = "SELECT trace FROM traces WHERE name = ?"
            if self._db and (row := self._db.execute(query, (name,)).fetchone()):
                return _decode(row[0])
        except (sqlite3.Error, msgspec.MsgspecError, TypeError) as error:
            self._give_up(error)
        return (), Trace()

    def _give_up(self, error: Exception) -> None:
        log.warning("The threads' cache cannot be used, and is dropped: %s", error)
        if self._db:
            self._db.close()
        self._db = None
        with suppress(OSError):
            self._file.unlink()
