"""What a walk of the log leaves behind: where each entry is, its labels, and the tree's hashes.

It is a temporary SQLite file, so memory does not follow the log. A copy of a large one is kept, so
that the next verification hashes only the blocks that are new.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from pensieve.evidence.format.merkle import Node, Span, joined, nodes_of
from pensieve.evidence.sink.tip import Tip
from pensieve.evidence.verify.labelled import LABELS, positions_with
from pensieve.evidence.verify.stored.blocks import Believed

VERSION = 1
WORTH_KEEPING = 500
"""Fewer new entries than this are read again each time."""

_SCHEMA = f"""{LABELS};
CREATE TABLE blocks (first INTEGER PRIMARY KEY, version, digest, needed_until);
CREATE TABLE nodes (id INTEGER PRIMARY KEY, hash);
CREATE TABLE tip (tip)"""


class Shelved(NamedTuple):
    first: int
    version: str
    digest: str
    needed_until: float | None


class Catalog:
    def __init__(self, folder: Path | None) -> None:
        """`folder` is for this store's copy alone. None keeps nothing."""
        self._folder, self._database = folder, sqlite3.connect("")
        self.tip = Tip()
        if not self._load():
            self._database.executescript(_SCHEMA)
        self._kept = self.tip.size

    def close(self) -> None:
        self._database.close()

    def clear(self) -> None:
        for table in ("labels", "blocks", "nodes"):
            self._database.execute(f"DELETE FROM {table}")
        self.tip, self._kept = Tip(), 0

    def add(self, block: Believed) -> None:
        until, write = block.needed_until, self._database.executemany
        shelved = block.first, block.tip.block[1], block.digest, until and until.timestamp()
        write("INSERT INTO blocks VALUES (?, ?, ?, ?)", [shelved])
        write("INSERT INTO nodes VALUES (?, ?)", [(_id(n), h) for n, h in block.nodes.items()])
        placed = enumerate(block.logged, block.first)
        labels = [(label, position) for position, each in placed for label in each.storage.labels]
        write("INSERT OR IGNORE INTO labels VALUES (?, ?)", labels)
        self.tip = block.tip
        # A walk that is killed starts again from here.
        if self.tip.size > 2 * max(self._kept, 10 * WORTH_KEEPING):
            self.keep()

    def positions(self, labels: Sequence[str], start: int, size: int) -> list[int]:
        return positions_with(self._database, labels, start, size)

    def labels(self) -> Iterator[str]:
        return (row[0] for row in self._database.execute("SELECT DISTINCT label FROM labels"))

    def in_runs(self) -> int:
        """How many entries name a run, as all should."""
        query = "SELECT count(DISTINCT position) FROM labels WHERE label GLOB 'run:*'"
        return int(self._database.execute(query).fetchone()[0])

    def block_at(self, position: int) -> Shelved:
        query = "SELECT * FROM blocks WHERE first <= ? ORDER BY first DESC LIMIT 1"
        return Shelved(*self._database.execute(query, (position,)).fetchone())

    def hash_of(self, span: Span) -> bytes:
        query, read = "SELECT hash FROM nodes WHERE id = ?", self._database.execute
        return joined([read(query, (_id(node),)).fetchone()[0] for node in nodes_of(span)])

    def keep(self) -> None:
        """The copy is named for its digest, so that a damaged one is never believed."""
        if not self._folder or self.tip.size - self._kept < WORTH_KEEPING:
            return
        self._database.execute("DELETE FROM tip")
        self._database.execute("INSERT INTO tip VALUES (?)", (msgspec.json.encode(self.tip),))
        self._database.commit()
        self._kept, draft = self.tip.size, self._folder / f"{os.getpid()}.tmp"
        # A disk that is full or read-only costs only time.
        with suppress(OSError, sqlite3.Error):
            for folder in (*reversed(self._folder.parents[:3]), self._folder):
                folder.mkdir(mode=0o700, exist_ok=True)
            for old in self._folder.iterdir():
                old.unlink()
            with closing(sqlite3.connect(draft)) as copy:
                self._database.backup(copy)
            draft.replace(self._folder / f"{_digest(draft)}.db")

    def _load(self) -> bool:
        for file in self._folder.glob("*.db") if self._folder else ():
            with suppress(OSError, sqlite3.Error):
                if file.stem == _digest(file):
                    with closing(
                        sqlite3.connect(f"{file.as_uri()}?immutable=1&mode=ro", uri=True)
                    ) as copy:
                        [(tip,)] = copy.execute("SELECT tip FROM tip")
                        copy.backup(self._database)
                    self.tip = msgspec.json.decode(tip, type=Tip)
                    return True
        return False


def _id(node: Node) -> int:
    """Its place in an in-order walk, so that rows are added near the end of the table."""
    return ((2 * node.position + 1) << node.level) - 1


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
