"""Recall and page search, over this replica's index of the pages."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Protocol, TypeVar

from pensieve.core.text import encodable
from pensieve.memory.journal.entries import session_at
from pensieve.memory.recall.asked import asked_of
from pensieve.memory.recall.leads import leads
from pensieve.memory.recall.matching import Limits, Match, best_matches
from pensieve.memory.recall.nearness import with_meaning
from pensieve.memory.recall.packing import Offer, cost, packed
from pensieve.memory.recall.page_search import found_pages
from pensieve.memory.recall.records import PageHit, Question, RecalledPassage, Recollection
from pensieve.search.feeds import Reading
from pensieve.search.index import Snapshot
from pensieve.search.items import Item
from pensieve.search.meaning.sense import Sense
from pensieve.search.quoting import one_line, unframed
from pensieve.search.sections import JOURNAL, body_of, heading_of
from pensieve.search.wording import read_wording

T = TypeVar("T")

FEED = "pages"
BY_WORDS = "Recalled by words alone, since search by meaning is off."
_MEANT_CHARS = 1000
_FACT_CHARS = 64
_SETTLE_SECONDS = 20


class Asking(Protocol):
    @property
    def is_on(self) -> bool: ...

    @property
    def was_used(self) -> bool: ...

    def text(self, shelf: str) -> Sense | None: ...

    def notes(self) -> list[str]: ...


class Index(Protocol):
    def read(self, feed: str, use: Callable[[Reading], T]) -> T: ...

    def asking(self, text: str) -> AbstractContextManager[Asking]: ...

    def catch_up(self, names: Collection[str], seconds: float) -> None: ...


class Recaller:
    """The caller has checked the right to read, and that a type is a known one."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def recall(self, question: Question) -> Recollection:
        return self._index.read(FEED, partial(self._recall, question))

    def search(
        self, query: str, limit: int | None = None, type: str | None = None
    ) -> list[PageHit]:
        """Find whole pages. An empty query lists the latest."""

        def use(reading: Reading) -> list[PageHit]:
            if not reading.snapshot:
                return []
            with self._index.asking(_meant(query)) as asking:
                sense = asking.text(reading.shelf)
                return found_pages(reading.snapshot, query, limit, type, sense)

        return self._index.read(FEED, use)

    def settle(self) -> None:
        """Wait a while for the index, after many pages were written."""
        self._index.catch_up([FEED], _SETTLE_SECONDS)

    def purged(self) -> None:
        """Return when this replica has deleted the index that held the purged text."""
        self.settle()

    def _recall(self, question: Question, reading: Reading) -> Recollection:
        if not (snapshot := reading.snapshot):
            return Recollection(notes=reading.notes)
        limits = Limits(question.type, time.time())
        with self._index.asking(_meant(" ".join([question.text, *question.keywords]))) as asking:
            asked = asked_of(question, snapshot.passages)
            matches = best_matches(snapshot.passages, asked.query, limits)
            if sense := asking.text(reading.shelf):
                matches = with_meaning(snapshot, matches, sense, limits)
        page = cache(partial(_page, snapshot))
        passages = packed(_offers(snapshot, matches, page), question.budget, asked.weights)
        titles = dict.fromkeys(each.title for each in passages)
        matched = [item for each in matches if (item := page(each.key))]
        shown = [next(each for each in matched if each.title == title) for title in titles]
        return Recollection(
            tuple(passages),
            leads(snapshot, shown, matched),
            sum(map(cost, passages)),
            asking.was_used,
            (*reading.notes, *(asking.notes() if asking.is_on else [BY_WORDS])),
        )


def _meant(text: str) -> str:
    text = encodable(text[:_MEANT_CHARS]).strip()
    return text if read_wording(text).has_meaning else ""


def _page(snapshot: Snapshot, key: int) -> Item | None:
    entry = snapshot.with_key(key)
    return entry.item if entry else None


def _offers(
    snapshot: Snapshot, matches: list[Match], page: Callable[[int], Item | None]
) -> Iterator[Offer]:
    text_of = cache(snapshot.text)
    for match in matches:
        if item := page(match.key):
            passage, is_journal = snapshot.passage(match.address), item.facet("type") == JOURNAL
            recalled = RecalledPassage(
                title=item.title,
                heading=unframed(heading_of(item, passage)),
                text=unframed(body_of(item, passage) or passage.text.strip()),
                rev=int(item.facet("rev") or 0),
                updated_at=item.when,
                score=round(match.score, 4),
                kind=item.facet("type"),
                confidence=one_line(item.facet("confidence") or "", _FACT_CHARS) or None,
                sources=tuple(map(one_line, item.facets_of("source"))),
                updated_by=one_line(", ".join(item.people)),
                session=session_at(text_of(item.id), passage.position) if is_journal else None,
            )
            yield Offer(recalled, passage.position)
