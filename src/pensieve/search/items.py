"""The records that go into search and come out of it."""

from dataclasses import dataclass
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Item:
    """One searchable thing. Its text travels beside it, so that listing items stays cheap."""

    id: str
    kind: str
    source: str
    path: str
    """Where it is within its source, with forward slashes."""
    title: str
    time: float
    language: str = ""
    people: tuple[str, ...] = ()
    facets: tuple[str, ...] = ()
    """Exact labels that filters ask for, such as `ext:py`."""
    private: bool = False


class Standing(IntEnum):
    """How firmly a line introduces a name."""

    HEADING = 0
    MENTION = 1
    """A prototype, a variable or an implementation block: the real thing may be elsewhere."""
    FUNCTION = 2
    TYPE = 3


class Definition(NamedTuple):
    name: str
    offset: int
    standing: int


class Passage(NamedTuple):
    """A piece of an item's text. The first `length` characters of each add up to the whole."""

    position: int
    line: int
    length: int
    text: str
    definitions: tuple[Definition, ...]


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    kind: str
    path: str
    line: int
    title: str
    snippet: str
    score: float = 0.0
    highlights: tuple[tuple[int, int], ...] = ()
    """Start and end of each match within the snippet."""
    source: str = ""
    branch: str | None = None
    edited: bool = False
    """The file has changed since this text was indexed."""
    session: str | None = None
    """For a session's turn, which `line` then counts: the session's id."""
    project: str | None = None
    time: str | None = None
    archived: bool = False
    """The agent has deleted the file at `path`, and this comes from Pensieve's copy."""


def item_key(item_id: str) -> int:
    """Return the number that stands for an item inside the index."""
    return int.from_bytes(
        blake2b(item_id.encode(errors="replace"), digest_size=8).digest(), signed=True
    )
