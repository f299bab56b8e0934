"""Answers a query from one snapshot of the index."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime

from pensieve.search import confidence, folders
from pensieve.search.authors import at_their_first_line, at_their_line
from pensieve.search.candidates import gather, shortlist_size
from pensieve.search.filters import Selection, select
from pensieve.search.index import Snapshot
from pensieve.search.items import Hit, Passage
from pensieve.search.meaning.pieces import MEDIA_SHAPES
from pensieve.search.meaning.sense import Sense, ranked_by
from pensieve.search.messages import Fit, spaced
from pensieve.search.phrases import Phrase
from pensieve.search.places import resolve
from pensieve.search.presenting import Presenter
from pensieve.search.query import PASTED_AS_TEXT, RETRIED_AS_TEXT, Filter, Query, parse
from pensieve.search.ranked import ASIDE, Ranked, best_first, with_meaning
from pensieve.search.ranking import Ranking, trust_in_meaning
from pensieve.search.rarity import Terms, weigh
from pensieve.search.scope import Authors, Dates, Scope
from pensieve.search.signals import Evidence, Judge, discount_values
from pensieve.search.terms import terms
from pensieve.search.wording import Wording, read_wording, share_in

ONLY_NEAR = "No file has any of these words. The hits are only the nearest in meaning."
UNSIFTED = "Many files match only in other people's lines, so hits may be missing."

_FOLDER_KINDS = ("folder", "repo")
_MOST_SIFTINGS = 25


@dataclass(frozen=True, slots=True)
class Answer:
    hits: list[Hit]
    notes: list[str]
    coverage: float = 0.0
    """How much of the query the best hit speaks of, from 0 to 1."""
    cosine: float | None = None
    """How near the best hit is in meaning."""
    is_definition: bool = False
    """The best hit defines the name that the query is."""


@dataclass(frozen=True, slots=True)
class Engine:
    snapshot: Snapshot
    scope: Scope
    dates: Dates
    ranking: Ranking
    text: Sense | None = None
    media: Sense | None = None
    authors: Authors | None = None

    def similar(self, raw: str, limit: int, filters: Iterable[Filter], unlike: set[int]) -> Answer:
        """Rank by meaning alone. Of the query, only the filters count."""
        query = parse(raw, datetime.now())
        query = replace(query, text="", filters=(*query.filters, *filters))
        return _Search(self, query, limit).nearest(unlike)

    def sure(self, text: str, limit: int) -> list[Hit]:
        """Return only what a text plainly refers to. Nothing in it is query syntax."""
        return _Search(self, Query(text), limit).sure()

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
        self._ranked: list[Ranked] | None = None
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
        if near and not self._terms.weights and near.shape not in MEDIA_SHAPES:
            self._notes.append(ONLY_NEAR)
        cosine = near.cosine if near and near.shape not in MEDIA_SHAPES else None
        notes = list(dict.fromkeys(self._notes))
        is_definition = bool(self._ranked) and self._names_a_definition()
        coverage = self._coverage(self._ranked)
        return Answer(hits[: self._limit], notes, coverage, cosine, is_definition)

    def sure(self) -> list[Hit]:
        if not self._terms.weights:
            return []
        ranked = [each for each in self._items() if not each.area.aside]
        selection = Selection(self._engine.scope)
        named = list(confidence.named(self._snapshot, selection, self._wording))
        proven = [*confidence.printed(ranked), *named]
        self._ranked = proven or confidence.stands_out(ranked, self._coverage(ranked))
        return self._item_hits()

    def nearest(self, unlike: set[int]) -> Answer:
        selection = self._select(self._query).checked(self._snapshot)
        selection.banned_keys |= unlike
        self._ranked = [
            Ranked(key, entry, area, near.cosine, None, near, is_by_meaning=True)
            for sense in filter(None, (self._engine.text, self._engine.media))
            for key, near in ranked_by(sense, selection, self._limit * 2)
            if (entry := self._snapshot.with_key(key))
            and (area := selection.scope.area_of(entry.item))
        ]
        self._ranked.sort(key=lambda each: -each.score)
        return Answer(self._item_hits(), self._notes + selection.notes)

    def _coverage(self, ranked: list[Ranked] | None) -> float:
        evidence = ranked[0].evidence if ranked else None
        if not (ranked and evidence):
            return 0.0
        if any(evidence.signals.get(name, 0.0) >= 0.5 for name in ("format", "place")):
            return 1.0
        text = evidence.passage.text if evidence.passage else ""
        return share_in(
            self._wording.concepts, set(terms(f"{ranked[0].entry.item.path} {text}").split())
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
        engine = self._engine
        return select(self._snapshot, query, engine.scope, engine.dates, engine.authors)

    def _folder_hits(self, *, only_repos: bool) -> list[Hit]:
        others = tuple(each for each in self._query.filters if each.name != "kind")
        selection = self._select(replace(self._query, filters=others)).checked(self._snapshot)
        if not self._wording.concepts:
            return folders.list_folders(self._snapshot, selection, only_repos=only_repos)
        by = (self._terms, self._judge.names, self._senses[0])
        return folders.search_folders(self._snapshot, selection, *by, only_repos=only_repos)

    def _items(self) -> list[Ranked]:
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
        if (authors := self._engine.authors) and (names := self._query.wanted("by")):
            if self._query.text:
                ranked = self._theirs(authors, selection, ranked)
            else:
                ranked = [at_their_first_line(each, authors, names) for each in ranked]
        self._notes += selection.notes
        self._ranked = ranked
        return ranked

    def _theirs(self, authors: Authors, selection: Selection, ranked: list[Ranked]) -> list[Ranked]:
        """Drop the items that match only in others' lines, and rank again to fill their places."""
        weights, names = self._terms.weights, self._query.wanted("by")
        presenter = Presenter(self._snapshot, self._query, weights)

        def sifted(each: Ranked) -> Ranked | None:
            if (lines := authors.lines_by(each.area, each.entry.item, names)) is None:
                return each
            shown = presenter.snippet(each).line
            return at_their_line(self._snapshot, each, shown, lines, weights, self._query.phrases)

        for _ in range(_MOST_SIFTINGS):
            judged = {each.key: sifted(each) for each in ranked}
            kept = list(filter(None, judged.values()))
            if len(kept) == len(ranked) or len(kept) >= self._limit:
                return kept
            selection.banned_keys |= {key for key, each in judged.items() if each is None}
            ranked = self._rank(selection)
        self._notes.append(UNSIFTED)
        return kept

    def _rank(self, selection: Selection) -> list[Ranked]:
        if not self._query.text:
            return self._newest(selection)
        ranked = []
        senses = list(filter(None, self._senses))

        def nearest() -> list[int]:
            count = shortlist_size(self._limit)
            return [key for sense in senses for key in sense.nearest(selection, count)]

        # The model and the scan of the vectors run while the words are ranked.
        with ThreadPoolExecutor(1, "nearest") as aside:
            by_meaning = aside.submit(nearest) if senses else None
            asked = (self._wording, self._terms, self._limit)
            candidates, further = gather(self._snapshot, selection, *asked)
            places = resolve(self._wording.places, [each.entry.item.path for each in candidates])
            measured = [self._judge.measure(c, places.get(c.entry.item.path)) for c in candidates]
        for each in further(by_meaning.result()) if by_meaning else ():
            candidates.append(each)
            measured.append(self._judge.measure(each, None))
        discount_values(measured)
        for each, evidence in zip(candidates, measured, strict=True):
            if area := selection.scope.area_of(each.entry.item):
                score = self._engine.ranking.score(evidence.signals, each.entry.role, self._wording)
                if self._query.phrases:
                    evidence = self._at_phrase(evidence, [passage for _, passage in each.passages])
                ranked.append(
                    Ranked(each.key, each.entry, area, score * ASIDE**area.aside, evidence)
                )
        ranked.sort(key=best_first)
        keys = [each.key for each in ranked]
        near = {key: n for sense in senses for key, n in sense.measure(selection, keys).items()}
        if not near:
            return ranked
        trust = trust_in_meaning(
            self._wording, (e.signals for e in measured), self._coverage(ranked)
        )
        return with_meaning(ranked, near, trust, self._engine.ranking, self._wording)

    def _at_phrase(self, evidence: Evidence, others: list[Passage]) -> Evidence:
        """Point at a line that holds a phrase, since that is what the person asked to see."""
        for phrase in map(Phrase, self._query.phrases):
            for passage in [evidence.passage, *others] if evidence.passage else others:
                if (index := phrase.find(passage.text)) is not None:
                    offset = sum(len(line) + 1 for line in passage.text.split("\n")[:index])
                    return replace(evidence, passage=passage, offset=offset)
        return evidence

    def _newest(self, selection: Selection) -> list[Ranked]:
        items = self._snapshot.items
        addresses = items.every(selection.query(items))
        keys, times = items.numbers("key", addresses), items.numbers("time", addresses)
        order = sorted(range(len(keys)), key=lambda n: (-selection.times.get(keys[n], times[n]), n))
        entries = ((keys[n], self._snapshot.entry(addresses[n])) for n in order[: self._limit * 3])
        return [
            Ranked(key, entry, area)
            for key, entry in entries
            if (area := selection.scope.area_of(entry.item))
        ]

    def _item_hits(self) -> list[Hit]:
        presenter = Presenter(self._snapshot, self._query, self._terms.weights)
        return presenter.hits(self._items(), self._limit)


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
