"""Finds the passages that a question may be given, with every filter ahead of the cut-off."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tantivy import DocAddress, FieldType, Query

from pensieve.search.documents import tag
from pensieve.search.feeds import SHARED
from pensieve.search.filters import Selection
from pensieve.search.index import Snapshot, Table, all_of
from pensieve.search.sections import ALWAYS, JOURNAL, NEVER

MOST_MATCHES, MOST_A_PAGE = 40, 3
JOURNAL_SECONDS = 7 * 86_400

_FETCHED = MOST_MATCHES * 3


class Match(NamedTuple):
    key: int
    """Its page's."""
    line: int
    address: DocAddress
    score: float


@dataclass(frozen=True, slots=True)
class Limits:
    type: str | None
    now: float

    @property
    def earliest(self) -> int:
        return NEVER + 1 if self.type else int(self.now - JOURNAL_SECONDS)

    def query(self, passages: Table) -> Query:
        wanted = [_times(passages, self.earliest, ALWAYS)]
        wanted += [passages.term("tags", _label(self.type))] if self.type else []
        return Query.const_score_query(all_of(*wanted), 0.0)

    def selection(self, snapshot: Snapshot) -> Selection:
        """The same, for the vectors."""
        if self.type:
            return Selection(SHARED, tags=[[_label(self.type)]])
        items = snapshot.items
        old = all_of(items.term("tags", _label(JOURNAL)), _times(items, -ALWAYS, self.earliest - 1))
        return Selection(SHARED, banned_keys=set(items.numbers("key", items.every(old))))


def best_matches(passages: Table, query: Query, limits: Limits) -> list[Match]:
    """Return the best, with no more than a few of any page."""
    if not limits.type:
        # A bare query lets tantivy skip what cannot reach the top, and most hits pass anyway.
        hits = passages.top(query, _FETCHED)
        times = passages.numbers("time", [address for _, address in hits])
        passing = [hit for hit, time in zip(hits, times, strict=True) if time >= limits.earliest]
        matches = list(_capped(passages, passing))
        if len(matches) >= MOST_MATCHES or len(hits) < _FETCHED:
            return matches[:MOST_MATCHES]
    matches, allowed = [], limits.query(passages)
    while len(matches) < MOST_MATCHES:
        # A page whose title matches can fill the list with its sections, so ask again without it.
        full = {key for key, n in Counter(m.key for m in matches).items() if n == MOST_A_PAGE}
        without = [passages.keys(full)] if full else []
        hits = passages.top(all_of(query, allowed, without=without), _FETCHED)
        matches = [each for each in matches if each.key in full] + list(_capped(passages, hits))
        if len(hits) < _FETCHED:
            break
    return sorted(matches, key=lambda each: -each.score)[:MOST_MATCHES]


def _capped(passages: Table, hits: list[tuple[float, DocAddress]]) -> Iterator[Match]:
    addresses = [address for _, address in hits]
    keys, lines = passages.numbers("key", addresses), passages.numbers("line", addresses)
    taken: Counter[int] = Counter()
    for key, line, (score, address) in zip(keys, lines, hits, strict=True):
        if taken[key] < MOST_A_PAGE:
            taken[key] += 1
            yield Match(key, line, address, score)


def _label(type: str) -> str:
    return tag(f"type:{type}")


def _times(table: Table, first: int, last: int) -> Query:
    return Query.range_query(table.schema, "time", FieldType.Integer, first, last)
