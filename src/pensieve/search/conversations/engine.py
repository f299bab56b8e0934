"""Finds the sessions that answer a query, and the best turn of each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from tantivy import Order

from pensieve.search.conversations.index import ConversationSnapshot, Turn
from pensieve.search.conversations.leads import Lead, leads_for
from pensieve.search.conversations.matching import Match, Matcher
from pensieve.search.conversations.questions import has_no_subject, read_question
from pensieve.search.conversations.slots import summary_slot
from pensieve.search.filters import Selection, select
from pensieve.search.items import Item
from pensieve.search.meaning.sense import Nearness, Sense, in_fair_order, ranked_by
from pensieve.search.phrases import Phrase
from pensieve.search.query import RETRIED_AS_TEXT, Filter, Query, parse
from pensieve.search.rarity import weigh
from pensieve.search.scope import Scope
from pensieve.search.snippets import Snippet
from pensieve.search.terms import terms
from pensieve.search.wording import read_wording, share_in

KINDS = ("session", "memory")

_TITLE, _IN_ORDER = 0.1, 0.5
_MEANING = 0.4
_SPARE = 1
"""More sessions are read than shown, since reading can change their order."""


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
    cosine: float | None = None


class Findings(NamedTuple):
    found: list[Found]
    notes: list[str]


class _IndexedTimes:
    def changed_since(self, source: str, moment: float) -> None:
        return None


class _Judged(NamedTuple):
    key: int
    item: Item
    turn: Turn
    matches: list[Match]
    score: float
    coverage: float
    cosine: float | None = None


@dataclass(frozen=True, slots=True)
class ConversationEngine:
    snapshot: ConversationSnapshot
    scope: Scope
    folders_of: Callable[[str], Iterable[str]]
    """Gives the folders of the project with a name, since items are labelled by folder."""
    sense: Sense | None = None

    def similar(
        self, raw: str, limit: int, filters: Iterable[Filter], unlike: set[int]
    ) -> Findings:
        """Rank by meaning alone. Of the query, only the filters count."""
        query = self._complete(replace(parse(raw, datetime.now()), text=""), tuple(filters))
        return _Search(self, query, limit).nearest(unlike)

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


def _spots(key: int, lead: Lead, *, each_turn: bool) -> list[tuple[float, int]]:
    """A title or a summary names no turn, so it is shown only if no turn matches nearly as well."""
    turns = [spot for spot in lead.passages if spot[1] < summary_slot(key)]
    if each_turn and turns:
        return turns
    return turns[:1] if turns and turns[0][0] >= lead.passages[0][0] / 2 else lead.passages[:1]


class _Search:
    def __init__(self, engine: ConversationEngine, query: Query, limit: int) -> None:
        self._snapshot, self._scope, self._limit = engine.snapshot, engine.scope, limit
        self._concepts = read_question(query.text)
        if not self._concepts and query.text and not query.phrases:
            query = replace(query, phrases=(query.text,))
        self._query = query
        self._terms = weigh(engine.snapshot, engine.scope, self._concepts, exactly=False)
        self._matcher = Matcher(self._terms)
        self._phrases = list(map(Phrase, query.phrases))
        self._sense = engine.sense

    def nearest(self, unlike: set[int]) -> Findings:
        selection = select(self._snapshot, self._query, self._scope, _IndexedTimes())
        selection = selection.checked(self._snapshot)
        selection.banned_keys |= unlike
        near = dict(ranked_by(self._sense, selection, self._limit) if self._sense else ())
        found = [
            self._found(self._at(key, item, near[key])._replace(score=near[key].cosine))
            for key, item in self._visible(list(near)).items()
        ]
        return Findings(sorted(found, key=lambda each: -each.score), selection.notes)

    def findings(self) -> Findings:
        selection = select(self._snapshot, self._query, self._scope, _IndexedTimes(), lazily=True)
        if self._query.phrases or (self._query.text and not has_no_subject(self._query.text)):
            found = self._best(selection)
        else:
            found = self._newest(selection := selection.checked(self._snapshot))
        return Findings(found, list(dict.fromkeys([*self._query.notes, *selection.notes])))

    def _best(self, selection: Selection) -> list[Found]:
        leads = leads_for(self._snapshot, selection, self._terms, self._limit)
        items = self._visible(
            sorted(leads, key=lambda key: -leads[key].promise)[: self._limit + _SPARE]
        )
        # Within one session, as `in:ID` asks, each turn is a hit of its own.
        each_turn = len(items) == 1 and bool(self._query.wanted("in"))
        spots = {key: _spots(key, leads[key], each_turn=each_turn) for key in items}
        self._snapshot.read_ahead(slot for each in spots.values() for _, slot in each)
        judged = [
            self._judged(key, item, self._snapshot.turn(slot), score if n else leads[key].promise)
            for key, item in items.items()
            for n, (score, slot) in enumerate(spots[key])
        ]
        judged.sort(key=lambda each: (-round(each.score, 3), -each.turn.time, each.key))
        if self._sense and not (each_turn or selection.unchecked):
            judged = self._with_meaning(self._sense, selection, judged)
        distinct: dict[tuple[int, int], _Judged] = {}
        for each in judged:
            distinct.setdefault((each.key, each.turn.number), each)
        return list(map(self._found, list(distinct.values())[: self._limit]))

    def _with_meaning(
        self, sense: Sense, selection: Selection, by_words: list[_Judged]
    ) -> list[_Judged]:
        if not read_wording(self._query.text).has_meaning:
            return by_words
        known = [each.key for each in by_words]
        others = self._visible([k for k in sense.nearest(selection, self._limit) if k not in known])
        nearness = sense.measure(selection, [*known, *others])
        further = [self._at(k, item, nearness[k]) for k, item in others.items() if k in nearness]
        # Where some turn has the query's words in their order, it was a quotation.
        quoted = max((self._matcher.in_order(e.matches) * e.coverage for e in by_words), default=0)

        def blended(judged: _Judged) -> _Judged:
            if not (near := nearness.get(judged.key)):
                return judged
            more = _MEANING * (1 - quoted) * near.lead
            shown = self._at(judged.key, judged.item, near) if more > judged.score else judged
            coverage = max(judged.coverage, shown.coverage)
            return shown._replace(score=judged.score + more, coverage=coverage, cosine=near.cosine)

        by_both = sorted(map(blended, by_words + further), key=lambda each: -each.score)
        return in_fair_order(by_words + further, by_both, lambda each: each.key in nearness)

    def _at(self, key: int, item: Item, near: Nearness) -> _Judged:
        return self._judged(key, item, self._snapshot.turn(near.place), 0.0)

    def _judged(self, key: int, item: Item, turn: Turn, text_score: float) -> _Judged:
        """BM25 knows neither how many of the words a passage has, nor their order."""
        matches = self._matcher.matches(turn.text)
        in_title = set(terms(item.title).split())
        coverage = share_in(self._concepts, in_title | self._matcher.present(turn.text, matches))
        score = text_score + _TITLE * share_in(self._concepts, in_title)
        score = (score + _IN_ORDER * self._matcher.in_order(matches)) * (0.3 + 0.7 * coverage)
        return _Judged(key, item, turn, matches, score, coverage)

    def _found(self, judged: _Judged) -> Found:
        key, item, turn, matches, score, coverage, cosine = judged
        lines = (phrase.find(turn.text) for phrase in self._phrases)
        shown = self._matcher.snippet(
            turn.text, matches, next((n for n in lines if n is not None), None)
        )
        return Found(key, item, turn.number, turn.time, shown, score, coverage, turn.part, cosine)

    def _visible(self, keys: list[int]) -> dict[int, Item]:
        items = self._snapshot.texts.items(keys)
        return {key: item for key, item in items.items() if self._scope.area_of(item)}

    def _newest(self, selection: Selection) -> list[Found]:
        table = self._snapshot.items
        newest = table.searcher.search(
            selection.query(table), self._limit, False, order_by_field="time", order=Order.Desc
        )
        keys = table.numbers("key", [address for _, address in newest.hits])
        worth = float(bool(self._query.text))
        return [
            Found(key, item, 0, item.time, Snippet(1, "", ()), worth, worth)
            for key, item in self._visible(keys).items()
        ]
