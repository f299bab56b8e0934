"""The courier's database. Only the holder of the spool's turn writes to it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.msgpack import decode, encode

from pensieve.core.errors import PensieveError
from pensieve.core.paths import make_folder
from pensieve.evidence.collect.drafts import Draft, Head, Stream, Waiting

_VERSION = 1
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS streams (key TEXT PRIMARY KEY, stream BLOB);
    CREATE TABLE IF NOT EXISTS attempts (id INTEGER PRIMARY KEY AUTOINCREMENT, head BLOB);
    CREATE TABLE IF NOT EXISTS drafts (
        id INTEGER PRIMARY KEY, attempt INTEGER, draft BLOB, payload BLOB
    );
    CREATE INDEX IF NOT EXISTS drafts_by_attempt ON drafts (attempt, id);
    CREATE TABLE IF NOT EXISTS held (
        id INTEGER PRIMARY KEY, attempt INTEGER, name TEXT, content BLOB
    );
    CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, note BLOB);
    PRAGMA user_version = {_VERSION};
    COMMIT;
"""


class Outbox:
    def __init__(self, folder: str) -> None:
        make_folder(folder)
        self.path = os.path.join(folder, "outbox.db")
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        self._database = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        self._run = self._database.execute
        try:
            (version,) = self._run("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            raise PensieveError(f"{self.path} cannot be read: {error}.") from None
        if version > _VERSION:
            raise PensieveError(f"{self.path} is of a newer Pensieve. Upgrade this one.")
        if not version:
            self._database.executescript(_SCHEMA)
        # A commit that a power cut undid could have the same place in a chain signed twice.
        self._run("PRAGMA synchronous = EXTRA")
        self._run("PRAGMA fullfsync = ON")
        self._run("PRAGMA secure_delete = FAST")

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def together(self) -> Iterator[None]:
        """All or nothing. These may be nested."""
        is_inner = self._database.in_transaction
        # One that began by reading could not wait for a process that is making the schema.
        self._run("SAVEPOINT step" if is_inner else "BEGIN IMMEDIATE")
        try:
            yield
            self._run("RELEASE step" if is_inner else "COMMIT")
        except BaseException:
            # SQLite has rolled back already if the disk was full.
            if self._database.in_transaction:
                for statement in ("ROLLBACK TO step", "RELEASE step") if is_inner else ["ROLLBACK"]:
                    self._run(statement)
            raise

    def size(self) -> int:
        return os.path.getsize(self.path)

    def stream(self, key: str) -> Stream:
        row = self._run("SELECT stream FROM streams WHERE key = ?", (key,)).fetchone()
        return decode(row[0], type=Stream) if row else Stream(key=key)

    def streams(self) -> list[Stream]:
        return [decode(row[0], type=Stream) for row in self._run("SELECT stream FROM streams")]

    def save_stream(self, stream: Stream) -> None:
        if stream.attempt or stream.losses:
            self._run("REPLACE INTO streams VALUES (?, ?)", (stream.key, encode(stream)))
        else:
            self._run("DELETE FROM streams WHERE key = ?", (stream.key,))

    def add_attempt(self, head: Head) -> int:
        return self._run("INSERT INTO attempts (head) VALUES (?)", (encode(head),)).lastrowid or 0

    def save_attempt(self, id: int, head: Head) -> None:
        self._run("UPDATE attempts SET head = ? WHERE id = ?", (encode(head), id))

    def drop_attempt(self, id: int) -> None:
        self._run("DELETE FROM attempts WHERE id = ?", (id,))
        self._run("DELETE FROM drafts WHERE attempt = ?", (id,))
        self._run("DELETE FROM held WHERE attempt = ?", (id,))

    def attempts(self) -> dict[int, Head]:
        """Those that have drafts, oldest first."""
        rows = self._run(
            "SELECT id, head FROM attempts"
            " WHERE EXISTS (SELECT 1 FROM drafts WHERE attempt = attempts.id) ORDER BY id"
        )
        return {id: decode(head, type=Head) for id, head in rows}

    def add_draft(self, attempt: int, draft: Draft, payload: bytes | None) -> None:
        self._run("INSERT INTO drafts VALUES (NULL, ?, ?, ?)", (attempt, encode(draft), payload))

    def drafts(self, attempt: int) -> Iterator[Waiting]:
        """One at a time, since payloads are large."""
        query = "SELECT id, draft, payload FROM drafts WHERE attempt = ? AND id > ? ORDER BY id"
        id = 0
        while rows := self._run(f"{query} LIMIT 1", (attempt, id)).fetchall():
            id, draft, payload = rows[0]
            yield Waiting(id, decode(draft, type=Draft), payload)

    def count_drafts(self) -> dict[int, int]:
        return dict(self._run("SELECT attempt, count(*) FROM drafts GROUP BY attempt"))

    def drop_drafts(self, ids: list[int]) -> None:
        self._database.executemany("DELETE FROM drafts WHERE id = ?", [(id,) for id in ids])

    def hold(self, attempt: int | None, name: str, content: bytes) -> None:
        self._run("INSERT INTO held VALUES (NULL, ?, ?, ?)", (attempt, name, content))

    def take(self, attempt: int | None, name: str) -> bytes:
        ours = "FROM held WHERE attempt = ? AND name = ?"
        rows = self._run(f"SELECT content {ours} ORDER BY id", (attempt, name)).fetchall()
        self._run(f"DELETE {ours}", (attempt, name))
        return b"".join(content for (content,) in rows)

    def note(self, name: str) -> Any:
        row = self._run("SELECT note FROM notes WHERE name = ?", (name,)).fetchone()
        return decode(row[0]) if row else None

    def set_note(self, name: str, note: object) -> None:
        if note is None:
            self._run("DELETE FROM notes WHERE name = ?", (name,))
        elif self.note(name) != note:
            self._run("REPLACE INTO notes VALUES (?, ?)", (name, encode(note)))
