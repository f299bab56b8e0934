"""Finds the sessions that answer a query, and the best turn of each."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from tantivy import DocAddress, Order
from tantivy import Query as IndexQuery

from pensieve.search.conversations.index import DONE, SAID, ConversationSnapshot, Turn
from pensieve.search.conversations.questions import read_question
from pensieve.search.filters import Selection, select
from pensieve.search.index import all_of
from pensieve.search.items import Item, Passage
from pensieve.search.phrases import Phrase
from pensieve.search.query import RETRIED_AS_TEXT, Filter, Query, parse
from pensieve.search.rarity import weigh
from pensieve.search.scope import Scope
from pensieve.search.snippets import Snippet, best_line, snippet
from pensieve.search.terms import terms

KINDS = ("session", "memory")

_VOICES = {SAID: 1.0, DONE: 0.55}
"""Tool output names everything that an agent saw. What was said is what the session was about."""
_PASSAGES_PER_HIT = 4
_SPREAD, _TITLE, _IN_ORDER, _VERBATIM = 0.15, 0.25, 0.3, 0.3
_MOST_ROUNDS = 4


class Found(NamedTuple):
    key: int
    item: Item
    turn: int
    time: float
    snippet: Snippet
    score: float = 0.0
    coverage: float = 0.0
    """The share of the query's words that the turn has."""
    part: int = 0


class Findings(NamedTuple):
    found: list[Found]
    notes: list[str]


class _IndexedTimes:
    def changed_since(self, source: str, moment: float) -> None:
        return None


@dataclass(slots=True)
class _Lead:
    passages: list[tuple[float, DocAddress]] = field(default_factory=list)
    title: float = 0.0

    def text(self) -> float:
        scores = sorted((score for score, _ in self.passages), reverse=True)
        return sum(scores[:1]) + _SPREAD * sum(scores[1:3])

    def promise(self) -> float:
        return self.text() + _TITLE * self.title


@dataclass(frozen=True, slots=True)
class ConversationEngine:
    snapshot: ConversationSnapshot
    scope: Scope
    folders_of: Callable[[str], Iterable[str]]
    """Gives the folders of the project with a name, since items are labelled by folder."""

    def search(self, raw: str, limit: int, filters: Iterable[Filter] = ()) -> Findings:
        now, extra = datetime.now(), tuple(filters)
        query = self._complete(parse(raw, now), extra)
        findings = _Search(self, query, limit).findings()
        is_one_phrase = raw.strip()[1:-1] in query.phrases or query.phrases == (query.text,)
        if findings.found or is_one_phrase or not query.phrases:
            return findings
        as_text = _Search(self, self._complete(parse(raw, now, plain=True), extra), limit)
        found, notes = as_text.findings()
        return Findings(found, [*notes, RETRIED_AS_TEXT]) if found else findings

    def _complete(self, query: Query, extra: tuple[Filter, ...]) -> Query:
        filters = [*query.filters, *extra]
        for each in [each for each in filters if each.name == "project"]:
            filters += [replace(each, value=folder) for folder in self.folders_of(each.value)]
        return replace(query, filters=tuple(filters))


class _Search:
    def __init__(self, engine: ConversationEngine, query: Query, limit: int) -> None:
        self._snapshot, self._scope, self._limit = engine.snapshot, engine.scope, limit
        self._wording = read_question(query.text)
        if not self._wording.concepts and query.text and not query.phrases:
            query = replace(query, phrases=(query.text,))
        self._query = query
        self._terms = weigh(engine.snapshot, engine.scope, self._wording.concepts)
        self._pairs = [f" {a} {b} " for a, b in pairwise(terms(query.text).split()[:40])]
        self._verbatim = " ".join(query.text.lower().split())

    def findings(self) -> Findings:
        selection = select(self._snapshot, self._query, self._scope, _IndexedTimes())
        if selection.unchecked:
            likeliest = selection.checked(self._snapshot, list(self._leads(selection)))
            has_enough = len((likeliest.keys or set()) - likeliest.banned_keys) >= self._limit
            selection = likeliest if has_enough else selection.checked(self._snapshot)
        found = self._best(selection) if self._query.text else self._newest(selection)
        return Findings(found[: self._limit], [*self._query.notes, *selection.notes])

    def _leads(self, selection: Selection) -> dict[int, _Lead]:
        passages, items = self._snapshot.passages, self._snapshot.items
        leads: dict[int, _Lead] = defaultdict(_Lead)
        words = selection.restricting(passages)(self._terms.query(passages, "body"))
        size, scored = max(self._limit, 5) * _PASSAGES_PER_HIT, []
        for voice, worth in _VOICES.items() if self._terms.weights else ():
            only = IndexQuery.const_score_query(passages.term("tags", voice), 0.0)
            seen: set[int] = set()
            # One long session can fill the list with its passages, so ask again without it.
            for _ in range(_MOST_ROUNDS):
                without = [passages.keys(seen)] if seen else []
                hits = passages.top(all_of(words, only, without=without), size)
                keys = passages.numbers("key", [address for _, address in hits])
                scored += [
                    (k, worth * score, at) for k, (score, at) in zip(keys, hits, strict=True)
                ]
                seen.update(keys)
                if len(hits) < size or len(seen) >= self._limit:
                    break
        best = max((score for _, score, _ in scored), default=0.0) or 1.0
        for key, score, address in scored:
            leads[key].passages.append((score / best, address))
        titled = items.top(selection.restricting(items)(self._terms.query(items, "name")), size)
        keys = items.numbers("key", [address for _, address in titled])
        for key, (score, _) in zip(keys, titled, strict=True):
            leads[key].title = score / (titled[0][0] or 1.0)
        return leads

    def _best(self, selection: Selection) -> list[Found]:
        leads = self._leads(selection)
        keys = sorted(leads, key=lambda key: -leads[key].promise())[: self._limit + 5]
        keys += [key for key in selection.phrase_passages if key not in leads][: self._limit]
        items = self._items(selection, keys)
        # Within one session, as `in:ID` asks, each turn is a hit of its own.
        each_turn = len(items) == 1 and bool(self._query.wanted("in"))
        ranked = []
        for key, item in items.items():
            lead = leads[key]
            spots = sorted(lead.passages, key=lambda spot: -spot[0])
            if self._query.phrases:
                spots = [spot for spot in spots[:4] if self._phrase_line(self._read(spot[1])) >= 0]
                if not spots and key in selection.phrase_passages:
                    spots = [(0.0, selection.phrase_passages[key])]
            for number, (score, address) in enumerate(spots if each_turn else spots[:1]):
                turn = self._read(address)
                ranked.append(self._judged(key, item, turn, score if number else lead.text()))
            if not spots:
                ranked.append(self._judged(key, item, Turn(0, item.time, item.title), 0.0))
        ranked.sort(key=lambda each: (-round(each[0].score, 3), -each[0].time, each[0].key))
        distinct = {(each[0].key, each[0].turn): each for each in reversed(ranked)}
        chosen = [each for each in ranked if distinct[each[0].key, each[0].turn] is each]
        return [
            found._replace(snippet=self._snippet(text)) for found, text in chosen[: self._limit]
        ]

    def _read(self, address: DocAddress) -> Turn:
        return self._snapshot.turn(address) or Turn(0, 0.0, "")

    def _judged(self, key: int, item: Item, turn: Turn, text_score: float) -> tuple[Found, str]:
        """BM25 knows neither how many of the words a passage has, nor their order."""
        in_order = f" {terms(turn.text)} "
        in_title = set(terms(item.title).split())
        coverage = self._wording.share_in(in_title.union(in_order.split()))
        pairs = sum(pair in in_order for pair in self._pairs) / (len(self._pairs) or 1)
        is_verbatim = bool(self._pairs) and self._verbatim in turn.text.lower()
        score = text_score + _TITLE * self._wording.share_in(in_title)
        score = (score + _IN_ORDER * pairs + _VERBATIM * is_verbatim) * (0.3 + 0.7 * coverage)
        blank = Snippet(1, "", ())
        return Found(
            key, item, turn.number, turn.time, blank, score, coverage, turn.part
        ), turn.text

    def _phrase_line(self, turn: Turn) -> int:
        lines = (Phrase(text).find(turn.text) for text in self._query.phrases)
        return next((line for line in lines if line is not None), -1)

    def _snippet(self, text: str) -> Snippet:
        passage, weights = Passage(0, 1, len(text), text, ()), self._terms.weights
        line = self._phrase_line(Turn(0, 0.0, text))
        return snippet(passage, line if line >= 0 else best_line(passage, weights), weights)

    def _items(self, selection: Selection, keys: list[int]) -> dict[int, Item]:
        table = self._snapshot.items
        wanted = selection.restricting(table)(table.keys(keys))
        return self._visible([address for _, address in table.top(wanted, len(keys) or 1)])

    def _visible(self, addresses: list[DocAddress]) -> dict[int, Item]:
        keys = self._snapshot.items.numbers("key", addresses)
        items = (self._snapshot.entry(address).item for address in addresses)
        return {k: item for k, item in zip(keys, items, strict=True) if self._scope.area_of(item)}

    def _newest(self, selection: Selection) -> list[Found]:
        table = self._snapshot.items
        newest = table.searcher.search(
            selection.query(table), self._limit, False, order_by_field="time", order=Order.Desc
        )
        return [
            Found(key, item, 0, item.time, Snippet(1, "", ()))
            for key, item in self._visible([address for _, address in newest.hits]).items()
        ]
