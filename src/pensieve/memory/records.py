"""What the wiki is asked and what it answers. Times are ISO 8601, in UTC."""

from dataclasses import dataclass, field
from typing import Literal

TYPES = ("topic", "entity", "source", "synthesis", "runbook", "incident", "audit", "journal")
JOURNAL = "journal"
UNTYPED = "untyped"
"""Stands for no type, in counts and in a list's filter."""

Action = Literal["write", "rename", "relink", "delete", "restore", "purge"]
Order = Literal["updated", "title", "linked", "visited"]


@dataclass(frozen=True, slots=True)
class Author:
    name: str
    """As the caller declared it."""
    via: str
    """The name of the caller's token."""


@dataclass(frozen=True, slots=True)
class Card:
    """A page without its text. `kind` is its type, as existing clients call it."""

    title: str
    kind: str | None
    rev: int
    size: int
    inbound: int
    """How many pages link to it."""
    created_at: str
    updated_at: str
    updated_by: str
    visited_at: str | None


@dataclass(frozen=True, slots=True)
class Link:
    title: str
    exists: bool


@dataclass(frozen=True, slots=True)
class Page(Card):
    content: str
    """With its front matter; or only the section that was asked for."""
    section: str | None
    confidence: str | None
    tags: tuple[str, ...]
    sources: tuple[str, ...]
    sections: tuple[str, ...]
    links: tuple[Link, ...]
    backlinks: tuple[str, ...]
    """The first 200. `inbound` counts them all."""


@dataclass(frozen=True, slots=True)
class Listing:
    pages: tuple[Card, ...]
    total: int


@dataclass(frozen=True, slots=True)
class Edit:
    """Either `old_text` with `new_text`, or `append`. With `section`, each works within it."""

    old_text: str | None = None
    new_text: str | None = None
    section: str | None = None
    append: str | None = None
    request_id: str | None = None
    """An edit that is sent again with the same one is made only once."""


@dataclass(frozen=True, slots=True)
class Advice:
    dangling: tuple[str, ...] = ()
    missing_type: bool = False
    mentions: tuple[str, ...] = ()
    """Pages that this one names without a link."""
    mentioned_by: tuple[str, ...] = ()
    """Pages that name this one without a link."""


@dataclass(frozen=True, slots=True)
class Written:
    title: str
    rev: int
    changed: bool = True
    created: bool = False
    advice: Advice = Advice()


@dataclass(frozen=True, slots=True)
class Renamed:
    title: str
    rev: int
    relinked: tuple[str, ...]
    """The pages whose links were rewritten."""


@dataclass(frozen=True, slots=True)
class Revision:
    id: int
    """Rises across the whole wiki. History goes on from it with `before`."""
    title: str
    rev: int
    action: Action
    at: str
    author: str
    via: str
    summary: str
    size: int
    deleted: bool
    """The page is deleted now."""


@dataclass(frozen=True, slots=True)
class Version(Revision):
    content: str
    previous: str
    """The text of the revision before, for a diff. It is empty for the first."""


@dataclass(frozen=True, slots=True)
class Purged:
    pages: tuple[str, ...]
    revisions: int
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class Overview:
    """The map of the wiki that an agent gets as it connects."""

    pages: int
    types: dict[str, int]
    most_linked: tuple[Card, ...]
    latest: tuple[Card, ...]
    """Without journals."""


@dataclass(frozen=True, slots=True)
class Stats:
    pages: int
    types: dict[str, int]
    links: int
    dangling: int
    orphans: int
    """Pages, other than journals, that nothing links to."""
    revisions: int
    deleted: int
    bytes: int


@dataclass(frozen=True, slots=True)
class Node:
    title: str
    kind: str | None
    inbound: int
    exists: bool = True


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    target: str


@dataclass(frozen=True, slots=True)
class Graph:
    nodes: tuple[Node, ...]
    links: tuple[Edge, ...]
    truncated: bool


@dataclass(frozen=True, slots=True)
class PageFile:
    """A page on its way from a folder or to one."""

    title: str
    content: str
    modified: float | None = None
    """Seconds since 1970."""
    path: str | None = None
    """Within the folder, with forward slashes. None is `<title>.md`."""
    encoding: str | None = None
    """None is UTF-8 with no byte order mark."""


@dataclass(frozen=True, slots=True)
class Outcome:
    title: str
    state: Literal["created", "updated", "unchanged", "skipped"]
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Batch:
    pages: tuple[PageFile, ...]
    total: int
    next: str | None = None
    """Pass it as `after` for the following batch."""
    digests: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By title, of the page's latest earlier texts: a file with one of them is safe to replace."""
