"""A feed's index as the embedding thread reads it."""

from collections.abc import Collection
from dataclasses import dataclass

from pensieve.app.feeds.store import FeedStore
from pensieve.app.meaning.feeds import Content, Listed, Tier
from pensieve.search.documents import tags_of
from pensieve.search.index import Snapshot, all_of
from pensieve.search.items import MEMORY, Item
from pensieve.search.meaning.pieces import Piece, Shape, Stage, pieces_of, prose
from pensieve.search.sections import body_of, heading_of, page_tags

_PIECE_CHARS = 1500


def shelf_of(feed: str) -> str:
    return f"feed-{feed}"


@dataclass(frozen=True)
class Shelved:
    name: str
    store: FeedStore

    def mark(self) -> object:
        return self.store, self.store.place

    def listing(self, in_use: Collection[str]) -> list[Listed]:
        items = self.store.words.snapshot.items
        addresses = items.every(all_of())
        columns = (items.numbers(name, addresses) for name in ("key", "revision", "time"))
        return [
            Listed(key, revision, Tier.DOCUMENTS, time, is_in_use=True)
            for key, revision, time in zip(*columns, strict=True)
        ]

    def read(self, key: int, stage: Stage) -> Content | None:
        snapshot = self.store.words.snapshot
        if not (entry := snapshot.with_key(key)):
            return None
        item = entry.item
        if item.source == MEMORY:
            return Content(item.path, page_tags(item), _of_page(snapshot, key, item))
        pieces = pieces_of(item, entry.role, snapshot.text(item.id), stage)
        # Rows are found by their words. What a table is about shows in its first lines.
        return Content(item.path, tags_of(item), pieces[:2] if item.kind == "table" else pieces)


def _of_page(snapshot: Snapshot, key: int, item: Item) -> list[Piece]:
    """Each piece is placed at the first line of the passage that recall would return for it."""
    pieces = []
    addresses = snapshot.passages.every(snapshot.passages.term("key", key))
    for passage in sorted(map(snapshot.passage, addresses)):
        body, about = body_of(item, passage), f"{item.title}. {heading_of(item, passage)}"
        pieces += [
            Piece(passage.line, Shape.PROSE, (prose(f"{about}: {body[at : at + _PIECE_CHARS]}"),))
            for at in range(0, len(body), _PIECE_CHARS)
        ]
    return pieces
