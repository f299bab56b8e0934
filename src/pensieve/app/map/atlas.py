"""The file under `index/` that holds every item's gist, topic and place.

A child process writes it and the daemon reads it. Whatever is deleted from it is overwritten.
"""

import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from pensieve.app.freshness import Progress
from pensieve.app.map.records import Basis, Step

VERSION = 2
"""Raise this whenever the same item would give other words, or the tables change."""

WORDS = "words"
"""The `basis` that is not the name of a model's folder."""

_SCHEMA = """
PRAGMA secure_delete=ON;
CREATE TABLE IF NOT EXISTS points (
    key INTEGER PRIMARY KEY, source TEXT, path TEXT, kind TEXT, title TEXT, cwd TEXT, time INT,
    author TEXT, private INT, has_words INT, is_minor INT, project TEXT, revision INT,
    topic TEXT, key_words INT, typicality REAL, x REAL, y REAL, z REAL,
    was_grouped INT DEFAULT 0, was_projected INT DEFAULT 0
);
CREATE TABLE IF NOT EXISTS gists (
    key INTEGER PRIMARY KEY, vector_mark TEXT, spellings TEXT, stems BLOB, counts BLOB, vector BLOB
);
CREATE TABLE IF NOT EXISTS topics (id TEXT PRIMARY KEY, project TEXT, words TEXT);
CREATE TABLE IF NOT EXISTS changed (project TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
"""
_PATIENCE_SECONDS = 60


class Point(Struct, frozen=True, gc=False):
    """There may be 100,000, which the collector would walk again and again as they are read."""

    key: int
    source: str
    path: str
    """Within its source. For a session or an agent's memory, its id."""
    kind: str
    title: str
    """Empty where the path says it all."""
    cwd: str
    time: int
    author: str
    private: bool
    has_words: bool
    topic: str | None
    """None for an item that has nothing to go by yet."""
    key_words: int
    """A bit for each of its topic's words that it has."""
    x: float | None
    y: float | None
    z: float | None


class Cluster(NamedTuple):
    project: str
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Edition:
    """The atlas as it stood at one moment."""

    basis: Basis | None
    by_source: Mapping[str, list[Point]]
    """The most typical of their topics come first."""
    clusters: Mapping[str, Cluster]


@dataclass(frozen=True, slots=True)
class Atlas:
    index: Path

    @property
    def folder(self) -> Path:
        return self.index / f"map-{VERSION}"

    def exists(self) -> bool:
        return self.folder.exists()

    def delete(self, *, only_outdated: bool = False) -> None:
        for folder in self.index.glob("map-*/"):
            if not (only_outdated and folder == self.folder):
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        self.folder.mkdir(exist_ok=True)
        with closing(
            sqlite3.connect(self.folder / "atlas.db", timeout=_PATIENCE_SECONDS)
        ) as database:
            database.executescript(_SCHEMA)
            with database:
                yield database

    def edition(self) -> Edition:
        if not (file := self.folder / "atlas.db").exists():
            return Edition(None, {}, {})
        address = f"{file.absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, timeout=_PATIENCE_SECONDS, uri=True)) as database:
            database.executescript(_SCHEMA + "BEGIN;")
            by_source: dict[str, list[Point]] = {}
            columns = ", ".join(Point.__struct_fields__)
            rows = database.execute(f"SELECT {columns} FROM points ORDER BY typicality DESC")
            for point in starmap(Point, rows):
                by_source.setdefault(point.source, []).append(point)
            clusters = {
                id: Cluster(project, tuple(words.split()))
                for id, project, words in database.execute("SELECT * FROM topics")
            }
            basis: Basis = "words" if fact(database, "basis") == WORDS else "meaning"
            return Edition(basis if clusters else None, by_source, clusters)

    def note(self, name: str, text: str) -> None:
        """Leave a line beside the tables, which can be read while they are being written."""
        with suppress(OSError):
            (self.folder / name).write_text(text, encoding="utf-8")

    def noted(self, name: str) -> str:
        try:
            return (self.folder / name).read_text(encoding="utf-8", errors="replace")
        except OSError:
            return ""

    def report(self, step: Step, done: int = 0, total: int = 0) -> None:
        self.note("progress", f"{step} {done} {total}")

    def progress(self) -> tuple[Step, Progress | None]:
        match self.noted("progress").split():
            case ["reading" | "grouping" | "placing" as step, done, total] if total.isdigit():
                return step, Progress(int(done), int(total)) if int(total) else None
        return "reading", None


def fact(database: sqlite3.Connection, name: str) -> str:
    found = database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
    return found[0] if found else ""


def set_fact(database: sqlite3.Connection, name: str, value: str) -> None:
    database.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))
