"""The sessions' words index. It holds terms only: `Texts` has the passages themselves."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import tantivy
from tantivy import DocAddress, FieldType, Query

from pensieve.search.conversations.slots import SAID, summary_slot, title_slot
from pensieve.search.documents import tags_of
from pensieve.search.index import Snapshot, WordsIndex, schema_of
from pensieve.search.items import Item, Passage
from pensieve.search.terms import terms

_MOST_AT_ONCE = 256


class Turn(NamedTuple):
    number: int
    time: float
    text: str
    part: int = 0
    """Which stretch of a long turn."""


_GONE = Turn(0, 0.0, "")


class Texts(Protocol):
    def passages(self, slots: Collection[int]) -> dict[int, Turn]:
        """Return passages with the turns that they are from, less any that were just removed."""

    def items(self, keys: Collection[int]) -> dict[int, Item]:
        """The same for sessions, in the order asked."""


@dataclass(frozen=True)
class ConversationSnapshot(Snapshot):
    texts: Texts
    _read: dict[int, Turn] = field(default_factory=dict)

    def read_ahead(self, slots: Iterable[int]) -> None:
        """One read of many passages costs little more than a read of one."""
        if unread := [slot for slot in slots if slot not in self._read]:
            self._read.update(self.texts.passages(unread))

    def each_turn(self, slots: list[int], at_first: int) -> Iterator[Turn]:
        """Read passages in growing batches, for a caller that may stop early, and keep none."""
        start, size = 0, min(at_first, _MOST_AT_ONCE)
        while batch := slots[start : start + size]:
            read = self.texts.passages(batch)
            yield from (read.get(slot, _GONE) for slot in batch)
            start, size = start + size, min(size * 2, _MOST_AT_ONCE)

    def keep(self, slot: int, turn: Turn) -> None:
        self._read[slot] = turn

    def turn(self, slot: int) -> Turn:
        return self._read.get(slot) or self.texts.passages([slot]).get(slot, _GONE)

    def passage(self, address: DocAddress) -> Passage:
        text = self.turn(self.passages.numbers("slot", [address])[0]).text
        return Passage(0, 1, len(text), text, ())


class ConversationIndex(WordsIndex):
    # The second also sets the size of a segment, eight of which a merge holds in memory.
    writer_bytes = (15_000_000, 22_000_000)

    @staticmethod
    def passage_schema() -> tantivy.Schema:
        return schema_of(["body", "said"], ["tags"], [], ["slot"])

    def add_passages(self, key: int, item: Item, passages: Iterable[tuple[int, str, str]]) -> None:
        """Each is its slot, `SAID` or `DONE`, and its terms."""
        add, shared = self._open_writers()[1].add_document, tags_of(item)
        for slot, voice, body in passages:
            said = {"said": body} if voice == SAID else {}
            add(tantivy.Document(key=key, slot=slot, role=0, tags=shared, body=body, **said))

    def remove_passages(self, first_slot: int, end_slot: int) -> None:
        schema = self._indexes[1].schema
        slots = Query.range_query(
            schema, "slot", FieldType.Integer, first_slot, end_slot, True, False
        )
        self._open_writers()[1].delete_documents_by_query(slots)

    def add_item(self, key: int, item: Item, place: str, summary: str = "") -> None:
        """`place` is what `in:` looks in. The title is a passage too, so one query finds both."""
        if item.title:
            self.add_passages(key, item, [(title_slot(key), SAID, terms(item.title))])
        if summary:
            self.add_passages(key, item, [(summary_slot(key), SAID, terms(summary))])
        document = tantivy.Document(
            key=key,
            role=0,
            tags=tags_of(item),
            time=int(item.time),
            path=place.replace("\\", "/").casefold(),
        )
        self._open_writers()[0].add_document(document)

    def remove_item(self, key: int) -> None:
        own = Query.term_query(self._indexes[0].schema, "key", key)
        self._open_writers()[0].delete_documents_by_query(own)
        self.remove_passages(summary_slot(key), title_slot(key) + 1)
