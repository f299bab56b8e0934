"""What there is to embed. The text comes from the words indexes, so it is already redacted."""

import zlib
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import NamedTuple, Protocol

from pensieve.app.indexing.indexer import Indexer
from pensieve.app.sessions.cards import item_of, own_title
from pensieve.app.sessions.catalog import Catalog
from pensieve.app.sessions.jobs import PASSAGE_CHARS
from pensieve.app.sessions.recorder import Recorder
from pensieve.search.chunks import passages
from pensieve.search.conversations.slots import SAID, slot_of, title_slot
from pensieve.search.documents import tag, tags_of
from pensieve.search.index import Table, all_of, any_of
from pensieve.search.meaning.pieces import MOST_PIECES, Piece, Shape, Stage, pieces_of, prose
from pensieve.search.roles import Role
from pensieve.sources.transcripts.intake import decompress
from pensieve.sources.transcripts.turns import decode_events
from pensieve.sources.transcripts.wording import searchable_text

_PARTS_AT_ONCE = 50


class Tier(IntEnum):
    """The order of filling."""

    OUTLINES = 0
    BODIES = 1
    DOCUMENTS = 2
    SESSIONS = 3
    REST = 4
    MEDIA = 5


class Listed(NamedTuple):
    key: int
    revision: int
    tier: Tier
    """When it is embedded whole."""
    time: float
    is_in_use: bool = False


class Feed(Protocol):
    @property
    def name(self) -> str: ...

    def mark(self) -> object:
        """A cheap value that differs whenever the listing may."""

    def listing(self, in_use: Collection[str]) -> list[Listed]: ...


class Content(NamedTuple):
    name: str
    tags: str
    pieces: list[Piece]


class TextFeed(Feed, Protocol):
    def read(self, key: int, stage: Stage) -> Content | None:
        """Return None for an item that has just gone."""


def keys_in(items: Table, sources: Collection[str]) -> set[int]:
    inside = any_of(items.term("tags", tag(source, "")) for source in sources)
    return set(items.numbers("key", items.every(inside)))


class FileFeed:
    name = "files"

    def __init__(self, indexer: Indexer) -> None:
        self._indexer = indexer

    def mark(self) -> object:
        return self._indexer.storage, self._indexer.storage.revision

    def listing(self, in_use: Collection[str]) -> list[Listed]:
        items = self._indexer.storage.words.snapshot.items
        addresses, used = items.every(all_of()), keys_in(items, in_use)
        columns = (items.numbers(name, addresses) for name in ("key", "revision", "role", "time"))
        tiers: dict[int, Tier] = {Role.SOURCE: Tier.BODIES, Role.DOC: Tier.DOCUMENTS}
        return [
            Listed(key, revision, tiers.get(role, Tier.REST), time, key in used)
            for key, revision, role, time in zip(*columns, strict=True)
        ]

    def read(self, key: int, stage: Stage) -> Content | None:
        snapshot = self._indexer.storage.words.snapshot
        if not (entry := snapshot.with_key(key)):
            return None
        item = entry.item
        pieces = pieces_of(item, entry.role, snapshot.text(item.id), stage)
        return Content(item.path, tags_of(item), pieces)


class SessionFeed:
    """Only what was said is embedded. Tool output is most of the bytes, and words find it."""

    name = "sessions"

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def mark(self) -> object:
        return self._recorder.store, self._recorder.store.revision

    def listing(self, in_use: Collection[str]) -> list[Listed]:
        rows = self._recorder.store.catalog.read(
            """SELECT number, updated, id, generation, position, unsearched, cwd, title
            FROM sessions WHERE kind IN ('session', 'memory')"""
        )
        return [
            Listed(number, zlib.crc32(ascii(facts).encode()), Tier.SESSIONS, updated)
            for number, updated, *facts in rows
        ]

    def read(self, key: int, stage: Stage) -> Content | None:
        for row in self._recorder.store.catalog.rows("number = ?", key):
            said = list(said_in(self._recorder.store.catalog, key, row.unsearched))
            if title := own_title(row):
                said.append((title_slot(key), title))
            tags = tags_of(item_of(row.agent, row.kind, row.head.cwd))
            pieces = [Piece(slot, Shape.PROSE, (prose(text),)) for slot, text in said]
            return Content(f"session {row.id}", tags, pieces[-MOST_PIECES:])
        return None


def said_in(catalog: Catalog, key: int, inherited: int) -> Iterator[tuple[int, str]]:
    """Yield the slot and text of each passage of a transcript's conversation."""
    start = slot_of(key)
    query = """SELECT slot, events FROM parts WHERE slot >= ? AND slot < ? AND turn > ?
        ORDER BY slot LIMIT ?"""
    while parts := catalog.read(query, start, slot_of(key + 1), inherited, _PARTS_AT_ONCE):
        for first, events in parts:
            said, _ = searchable_text(decode_events(decompress(events)))
            for slot, passage in enumerate(passages(said, [], PASSAGE_CHARS[SAID]), first):
                if passage.text.strip():
                    yield slot, passage.text
        start = parts[-1][0] + 1
