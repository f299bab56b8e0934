"""The records that go into search and come out of it."""

from bisect import bisect_right
from dataclasses import dataclass
from enum import IntEnum
from hashlib import blake2b
from operator import itemgetter
from typing import NamedTuple

from pensieve.core.times import instant
from pensieve.search.outcomes import Label

COLLECTED_KINDS = ("ticket", "message", "page")

MEMORY, WORKSPACE = "memory", "workspace"
"""The sources of the wiki's pages, and of the workspace's files and tables."""

PERSON = "person:"
"""How the id of a person's hit starts."""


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
    marks: tuple[tuple[int, str], ...] = ()
    """The line of its text at which each page, slide or sheet begins, in order, with its label."""
    unread: str | None = None
    """Why it has no text, if that is not by choice."""

    @property
    def when(self) -> str:
        return instant(self.time)

    def facets_of(self, name: str) -> list[str]:
        return [each[len(name) + 1 :] for each in self.facets if each.startswith(f"{name}:")]

    def facet(self, name: str) -> str | None:
        return next(iter(self.facets_of(name)), None)

    def locator(self, line: int) -> str | None:
        """Return the page, slide or sheet that a line is on."""
        after = bisect_right(self.marks, line, key=itemgetter(0))
        return self.marks[after - 1][1] if after else None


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
    locator: str | None = None
    """The page, slide or sheet of a document, or the time window of a recording."""
    author: str | None = None
    unread: str | None = None
    """Why a file was found by its name alone, when its text was wanted."""
    rev: int | None = None
    """For a page of the wiki: its revision, and below its type."""
    type: str | None = None
    outcome: Label | None = None
    """For a session: what became of its work, if that is known, and below how."""
    outcome_reason: str | None = None

    @property
    def is_shared(self) -> bool:
        """It is in the database, and `path` is its id in place of a file's path."""
        return self.source in (MEMORY, WORKSPACE)


def item_key(item_id: str) -> int:
    """Return the number that stands for an item inside the index."""
    return int.from_bytes(
        blake2b(item_id.encode(errors="replace"), digest_size=8).digest(), signed=True
    )
