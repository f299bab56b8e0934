"""Answers a query from one snapshot of the index."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate

from pensieve.search import folders
from pensieve.search.candidates import gather
from pensieve.search.documents import Entry
from pensieve.search.filters import Selection, select
from pensieve.search.index import Snapshot
from pensieve.search.items import Hit, Passage
from pensieve.search.meaning.pieces import MEDIA_SHAPES, Shape, window_at
from pensieve.search.meaning.sense import Nearness, Sense, in_fair_order, ranked_by
from pensieve.search.messages import Fit, spaced
from pensieve.search.phrases import Phrase
from pensieve.search.places import resolve
from pensieve.search.query import PASTED_AS_TEXT, RETRIED_AS_TEXT, Filter, Query, parse
from pensieve.search.ranking import Ranking, trust_in_meaning
from pensieve.search.rarity import Terms, weigh
from pensieve.search.roles import Role
from pensieve.search.scope import Area, Dates, Scope
from pensieve.search.signals import Evidence, Judge, discount_values
from pensieve.search.snippets import Snippet, best_line, snippet
from pensieve.search.terms import terms
from pensieve.search.wording import Wording, read_wording, share_in

_ASIDE = 0.5
_NAMED_OUTRIGHT = 0.5
_MEANING_POINTS = 0.3
_FOLDER_KINDS = ("folder", "repo")


@dataclass(frozen=True, slots=True)
class Answer:
    hits: list[Hit]
    notes: list[str]
    coverage: float = 0.0
    """How much of the query the best hit speaks of, from 0 to 1."""
    cosine: float | None = None
    """How near the best hit is in meaning."""


@dataclass(frozen=True, slots=True)
class _Ranked:
    key: int
    entry: Entry
    area: Area
    score: float = 0.0
    evidence: Evidence | None = None
    near: Nearness | None = None
    is_by_meaning: bool = False
    """Meaning says more for it than words do, and so chooses the line to show."""


@dataclass(frozen=True, slots=True)
class Engine:
    snapshot: Snapshot
    scope: Scope
    dates: Dates
    ranking: Ranking
    text: Sense | None = None
    media: Sense | None = None

    def similar(self, raw: str, limit: int, filters: Iterable[Filter], unlike: set[int]) -> Answer:
        """Rank by meaning alone. Of the query, only the filters count."""
        query = parse(raw, datetime.now())
        query = replace(query, text="", filters=(*query.filters, *filters))
        return _Search(self, query, limit).nearest(unlike)

    def search(self, raw: str, limit: int, filters: Iterable[Filter] = ()) -> Answer:
        now, extra = datetime.now(), tuple(filters)
        query, plain = (
            replace(parsed, filters=parsed.filters + extra)
            for parsed in (parse(raw, now), parse(raw, now, plain=True))
        )
        if query == plain:
            return _Search(self, query, limit).answer()
        as_text = _Search(self, plain, limit)
        if as_text.was_pasted(query):
            return _with_note(as_text.answer(), PASTED_AS_TEXT)
        answer = _Search(self, query, limit).answer()
        # One phrase alone was typed on purpose, and "it is nowhere" is the answer to that.
        if answer.hits or raw.strip()[1:-1] in query.phrases or not query.text:
            return answer
        retried = as_text.answer()
        return _with_note(retried, RETRIED_AS_TEXT) if retried.hits else answer


def _with_note(answer: Answer, note: str) -> Answer:
    return replace(answer, notes=[*answer.notes, note])


class _Search:
    """One reading of a query."""

    def __init__(self, engine: Engine, query: Query, limit: int) -> None:
        self._engine, self._snapshot = engine, engine.snapshot
        self._query, self._limit = query, limit
        self._wording: Wording = read_wording(query.text)
        self._terms: Terms = weigh(engine.snapshot, engine.scope, self._wording.concepts)
        self._judge = Judge(self._wording, self._terms)
        self._notes = list(query.notes)
        self._ranked: list[_Ranked] | None = None
        self._senses = [engine.text, engine.media] if self._wording.has_meaning else [None, None]
        if not self._wording.concepts and query.text and not query.phrases:
            # Punctuation alone, such as `=>`, has no terms and can only be looked for as it is.
            self._query = replace(query, phrases=(query.text,))

    def was_pasted(self, syntax: Query) -> bool:
        """Tell whether the best match explains every quote and minus that `syntax` saw."""
        for ranked in self._items()[:1]:
            evidence = ranked.evidence
            if evidence and evidence.passage and self._wording.word_count >= 3:
                if syntax.phrases != (syntax.text,) and self._query.text in evidence.passage.text:
                    return True
                if evidence.message and evidence.message.words >= 2:
                    return _explains(evidence.message, self._wording.spaced, syntax)
        return False

    def answer(self) -> Answer:
        kinds = self._query.wanted("kind")
        hits = []
        if not kinds or set(kinds).difference(_FOLDER_KINDS):
            hits = self._item_hits()
        if set(kinds).intersection(_FOLDER_KINDS):
            hits = self._folder_hits(only_repos="folder" not in kinds) + hits
        elif self._query == Query(self._query.text) and not self._names_a_definition():
            selection = Selection(self._engine.scope)
            if folder := folders.named_folder(self._snapshot, selection, self._wording):
                hits.insert(0, replace(folder, score=hits[0].score if hits else 0.0))
        if not hits:
            self._notes += self._empty_filters()
        near = self._ranked[0].near if self._ranked else None
        cosine = near.cosine if near and near.shape not in MEDIA_SHAPES else None
        notes = list(dict.fromkeys(self._notes))
        return Answer(hits[: self._limit], notes, self._coverage(), cosine)

    def nearest(self, unlike: set[int]) -> Answer:
        selection = self._select(self._query).checked(self._snapshot)
        selection.banned_keys |= unlike
        self._ranked = [
            _Ranked(key, entry, area, near.cosine, None, near, is_by_meaning=True)
            for sense in filter(None, (self._engine.text, self._engine.media))
            for key, near in ranked_by(sense, selection, self._limit * 2)
            if (entry := self._snapshot.with_key(key))
            and (area := selection.scope.area_of(entry.item))
        ]
        self._ranked.sort(key=lambda each: -each.score)
        return Answer(self._item_hits(), self._notes + selection.notes)

    def _coverage(self) -> float:
        evidence = self._ranked[0].evidence if self._ranked else None
        if not (self._ranked and evidence):
            return 0.0
        if any(evidence.signals.get(name, 0.0) >= 0.5 for name in ("format", "place")):
            return 1.0
        text = evidence.passage.text if evidence.passage else ""
        return share_in(
            self._wording.concepts, set(terms(f"{self._ranked[0].entry.item.path} {text}").split())
        )

    def _empty_filters(self) -> Iterator[str]:
        """Say which filters would leave nothing even on their own."""
        items = self._snapshot.items
        for name in dict.fromkeys(each.name for each in self._query.filters):
            values = [value for value in self._query.wanted(name) if value not in _FOLDER_KINDS]
            alone = Query(filters=tuple(Filter(name, value) for value in values))
            if values and not items.count(self._select(alone).query(items)):
                yield f"Nothing in this scope matches {name}:{','.join(values)}."

    def _names_a_definition(self) -> bool:
        best = [ranked.evidence for ranked in self._items()[:1] if ranked.evidence]
        return any(evidence.signals.get("defines", 0.0) >= 0.5 for evidence in best)

    def _select(self, query: Query) -> Selection:
        return select(self._snapshot, query, self._engine.scope, self._engine.dates)

    def _folder_hits(self, *, only_repos: bool) -> list[Hit]:
        others = tuple(each for each in self._query.filters if each.name != "kind")
        selection = self._select(replace(self._query, filters=others)).checked(self._snapshot)
        if not self._wording.concepts:
            return folders.list_folders(self._snapshot, selection, only_repos=only_repos)
        by = (self._terms, self._judge.names, self._senses[0])
        return folders.search_folders(self._snapshot, selection, *by, only_repos=only_repos)

    def _items(self) -> list[_Ranked]:
        if self._ranked is not None:
            return self._ranked
        selection = self._select(self._query)
        ranked = self._rank(selection)
        if selection.unchecked:
            likeliest = selection.checked(self._snapshot, [each.key for each in ranked])
            enough = len((likeliest.keys or set()) - likeliest.banned_keys) >= self._limit
            # With no words to rank by, the first items found are as good as the rest.
            most = self._limit * 3 if self._query.text and not self._wording.concepts else None
            selection = likeliest if enough else selection.checked(self._snapshot, enough=most)
            ranked = self._rank(selection)
        self._notes += selection.notes
        self._ranked = ranked
        return ranked

    def _rank(self, selection: Selection) -> list[_Ranked]:
        if not self._query.text:
            return self._newest(selection)
        ranked = []
        senses = list(filter(None, self._senses))

        def nearest(count: int) -> list[int]:
            return [key for sense in senses for key in sense.nearest(selection, count)]

        asked = (self._wording, self._terms, self._limit)
        candidates = gather(self._snapshot, selection, *asked, nearest)
        places = resolve(self._wording.places, [each.entry.item.path for each in candidates])
        measured = [self._judge.measure(c, places.get(c.entry.item.path)) for c in candidates]
        discount_values(measured)
        for each, evidence in zip(candidates, measured, strict=True):
            if area := selection.scope.area_of(each.entry.item):
                score = self._engine.ranking.score(evidence.signals, each.entry.role, self._wording)
                if self._query.phrases:
                    evidence = self._at_phrase(evidence, [passage for _, passage in each.passages])
                ranked.append(
                    _Ranked(each.key, each.entry, area, score * _ASIDE**area.aside, evidence)
                )
        ranked.sort(key=_best_first)
        keys = [each.key for each in ranked]
        near = {key: n for sense in senses for key, n in sense.measure(selection, keys).items()}
        return self._with_meaning(ranked, near) if near else ranked

    def _with_meaning(
        self, by_words: list[_Ranked], nearness: dict[int, Nearness]
    ) -> list[_Ranked]:
        signals = [each.evidence.signals for each in by_words if each.evidence]
        trust = trust_in_meaning(self._wording, signals)

        def blended(ranked: _Ranked) -> _Ranked:
            if not (near := nearness.get(ranked.key)):
                return ranked
            meaning = {"meaning": near.lead * trust, "breadth": near.breadth * trust}
            # A picture is neither code nor a lesser thing beside the code.
            role = Role.SOURCE if near.shape in MEDIA_SHAPES else ranked.entry.role
            more = self._engine.ranking.score(meaning, role, self._wording)
            more *= _ASIDE**ranked.area.aside
            leads = more > ranked.score * _MEANING_POINTS
            return replace(ranked, score=ranked.score + more, near=near, is_by_meaning=leads)

        by_both = sorted(map(blended, by_words), key=_best_first)
        merged = in_fair_order(by_words, by_both, lambda each: each.key in nearness)
        # One that kept its rank takes the score below it, so that scores still fall with rank.
        scores = accumulate((each.score for each in reversed(merged)), max)
        return [replace(e, score=s) for e, s in zip(merged, reversed(list(scores)), strict=True)]

    def _at_phrase(self, evidence: Evidence, others: list[Passage]) -> Evidence:
        """Point at a line that holds a phrase, since that is what the person asked to see."""
        for phrase in map(Phrase, self._query.phrases):
            for passage in [evidence.passage, *others] if evidence.passage else others:
                if (index := phrase.find(passage.text)) is not None:
                    offset = sum(len(line) + 1 for line in passage.text.split("\n")[:index])
                    return replace(evidence, passage=passage, offset=offset)
        return evidence

    def _newest(self, selection: Selection) -> list[_Ranked]:
        items = self._snapshot.items
        addresses = items.every(selection.query(items))
        keys, times = items.numbers("key", addresses), items.numbers("time", addresses)
        order = sorted(range(len(keys)), key=lambda n: (-selection.times.get(keys[n], times[n]), n))
        entries = ((keys[n], self._snapshot.entry(addresses[n])) for n in order[: self._limit * 3])
        return [
            _Ranked(key, entry, area)
            for key, entry in entries
            if (area := selection.scope.area_of(entry.item))
        ]

    def _item_hits(self) -> list[Hit]:
        hits: dict[tuple[str, str, str], Hit] = {}
        for ranked in self._items():
            item, area, shown = ranked.entry.item, ranked.area, self._snippet(ranked)
            path = area.locate(item.path)
            hit = Hit(
                id=f"{path}:{shown.line}" if ranked.entry.lines else path,
                kind=item.kind,
                path=path,
                line=shown.line,
                title=item.title,
                snippet=shown.text,
                score=round(ranked.score, 4),
                highlights=shown.highlights,
                source=item.source,
                branch=area.branch,
                locator=_window(ranked.near) or item.locator(shown.line),
                author=", ".join(item.people) or None,
                unread=item.unread,
            )
            # The same line in another checkout of the repo says nothing new.
            hits.setdefault((area.repo or area.source, item.path, shown.text), hit)
            if len(hits) == self._limit:
                break
        return list(hits.values())

    def _snippet(self, ranked: _Ranked) -> Snippet:
        evidence, weights = ranked.evidence, self._terms.weights
        if evidence and evidence.line and evidence.line <= ranked.entry.lines:
            whole = Passage(0, 1, 0, self._snapshot.text(ranked.entry.item.id), ())
            return snippet(whole, evidence.line - 1, weights)
        if evidence and evidence.signals["place"] > _NAMED_OUTRIGHT:
            evidence, weights = None, {}
        elif ranked.near and ranked.is_by_meaning and (shown := self._at(ranked.key, ranked.near)):
            return shown
        passage = (evidence and evidence.passage) or self._snapshot.opening(ranked.key)
        if passage is None:
            return Snippet(1, "", ())
        if evidence and evidence.offset is not None:
            return snippet(passage, passage.text.count("\n", 0, evidence.offset), weights)
        exact = (
            "" if self._query.text.islower() and self._query.text.isalpha() else self._query.text
        )
        return snippet(passage, best_line(passage, weights, exact), weights)

    def _at(self, key: int, near: Nearness) -> Snippet | None:
        """Show the definition that was nearest, or else the best line of the passage."""
        passage, weights = self._snapshot.passage_at(key, near.place), self._terms.weights
        is_whole_file = near.place == 1 and near.shape == Shape.OUTLINE
        if not passage or self._query.phrases or (is_whole_file and weights):
            return None
        index = near.place - passage.line
        if all(passage.text.count("\n", 0, each.offset) != index for each in passage.definitions):
            index = best_line(passage, weights)
        return snippet(passage, index, weights)


def _best_first(ranked: _Ranked) -> tuple[float, str]:
    return -round(ranked.score, 4), ranked.entry.item.id


def _window(near: Nearness | None) -> str | None:
    return window_at(near.place) if near and near.shape in (Shape.VIDEO, Shape.AUDIO) else None


def _explains(message: Fit, text: str, syntax: Query) -> bool:
    """Tell whether each phrase and exclusion is a part of the message or a value in it."""
    stretch = text[message.start : message.end + 1]
    if message.words < len(text.split()) / 4 or syntax.phrases == (syntax.text,):
        return False
    # Where a format string ends in a value, a last `-word` is still more likely an exclusion.
    inner = stretch.rstrip().rpartition(" ")[0] + " " if message.has_values else stretch
    outside_phrases = message.words - sum(len(phrase.split()) for phrase in syntax.phrases)
    return (
        (message.has_values or outside_phrases >= 2)
        and all(spaced(phrase) in stretch for phrase in syntax.phrases)
        and all(spaced(word) in inner for word in syntax.excluded)
    )
