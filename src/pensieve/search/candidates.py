"""Collects the items worth ranking, and reads the passages that speak for each.

Several cheap searches each bring leads: the text, the path, defined names and string literals.
So do the vectors, where there are any.
Only a shortlist is read from the index, since that is what a search's time goes on.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tantivy import DocAddress, Occur, Query

from pensieve.search.documents import Entry
from pensieve.search.filters import Selection
from pensieve.search.index import Snapshot, Table, all_of, any_of
from pensieve.search.items import Passage
from pensieve.search.messages import word_pairs
from pensieve.search.rarity import Terms
from pensieve.search.roles import Role
from pensieve.search.wording import Wording

_SHORTLIST = 20
_MOST_PAIRS = 64
_MOST_NOMINATED_PASSAGES = 3
_PASSAGES_PER_ITEM = 8
_UNFAVOURED = 0.6
_DECAY = 0.65

_Spot = tuple[int, int]
"""A passage's address, in a form that can be a dictionary's key."""


@dataclass(frozen=True, slots=True)
class Candidate:
    key: int
    entry: Entry
    passage_score: float
    """BM25 of its best passage, as a share of the best for this query."""
    spread: float
    passages: list[tuple[float, Passage]]
    """Those worth reading, each with its score."""


@dataclass(slots=True)
class _Lead:
    favour: float = 1.0
    address: DocAddress | None = None
    path_score: float = 0.0
    scores: list[float] = field(default_factory=list)
    spots: list[_Spot] = field(default_factory=list)
    """The passages that have those scores, best first."""
    nominated: list[_Spot] = field(default_factory=list)

    def spread(self) -> float:
        """Credit matches in further passages, which show that the whole item is on the subject."""
        total, share = 0.0, 1 - _DECAY
        for score in self.scores[1:9]:
            total, share = total + score * share, share * _DECAY
        return total

    def promise(self) -> float:
        text = self.scores[0] + 0.5 * self.spread() if self.scores else 0.0
        return (text + self.path_score) * self.favour


class _Gathering:
    def __init__(self, snapshot: Snapshot, selection: Selection, wording: Wording) -> None:
        self.leads: dict[int, _Lead] = defaultdict(_Lead)
        self._items, self._passages = snapshot.items, snapshot.passages
        self._top = {id(each): selection.searching(each) for each in (self._items, self._passages)}
        favoured = wording.roles | {wording.sought_role or Role.SOURCE}
        self._favour = [1.0 if role in favoured else _UNFAVOURED for role in Role]
        self._best_passage = 0.0
        self.phrase_passages = selection.phrase_passages

    def _search(
        self, table: Table, query: Query, limit: int
    ) -> list[tuple[int, float, DocAddress]]:
        hits = self._top[id(table)](query, limit)
        addresses = [address for _, address in hits]
        keys = table.numbers("key", addresses)
        for key, role in dict(zip(keys, table.numbers("role", addresses), strict=True)).items():
            self.leads[key].favour = self._favour[role]
        return [(key, score, address) for key, (score, address) in zip(keys, hits, strict=True)]

    def find_items(self, query: Query, limit: int, worth: float = 0.0) -> list[int]:
        hits = self._search(self._items, query, limit)
        for key, score, address in hits:
            lead = self.leads[key]
            lead.address = address
            lead.path_score += worth * score / (hits[0][1] or 1.0)
        return [key for key, _, _ in hits]

    def score_passages(self, query: Query, limit: int) -> bool:
        """Score the best passages, and tell whether there may be more."""
        hits = self._search(self._passages, query, limit)
        if hits and not self._best_passage:
            self._best_passage = hits[0][1] or 1.0
        for key, score, address in hits:
            lead = self.leads[key]
            lead.scores.append(score / self._best_passage)
            lead.spots.append((address.segment_ord, address.doc))
        return len(hits) == limit

    def nominate(self, query: Query, most: int) -> list[int]:
        """Pick passages to read whatever their text scores, favouring source as ranking will."""
        hits = self._search(self._passages, query, most * 6)
        hits.sort(key=lambda hit: -hit[1] * self.leads[hit[0]].favour)
        chosen = []
        for key, _, address in hits:
            nominated, spot = self.leads[key].nominated, (address.segment_ord, address.doc)
            if len(nominated) < _MOST_NOMINATED_PASSAGES and spot not in nominated:
                nominated.append(spot)
                chosen.append(key)
                if len(chosen) == most:
                    break
        return chosen


def gather(
    snapshot: Snapshot, selection: Selection, wording: Wording, terms: Terms, limit: int
) -> tuple[list[Candidate], Callable[[Iterable[int]], list[Candidate]]]:
    """Return the candidates by words, and a function that reads further ones on the same scale."""
    items, passages = snapshot.items, snapshot.passages
    found = _Gathering(snapshot, selection, wording)
    size, in_text = shortlist_size(limit), terms.query(passages, "body")

    # A few long files can fill the list with their passages, so ask again without them.
    more = found.score_passages(in_text, size * _PASSAGES_PER_ITEM)
    while more and len(found.leads) < size:
        more = found.score_passages(
            all_of(in_text, without=[passages.keys(found.leads)]), size * _PASSAGES_PER_ITEM
        )
    found.find_items(terms.query(items, "name"), size * 2, worth=0.7)
    found.find_items(terms.query(items, "folder"), size, worth=0.3)
    shortlist = sorted(found.leads, key=lambda key: -found.leads[key].promise())[:size]
    shortlist += _nominees(found, snapshot, wording, terms)
    # A phrase of punctuation alone has no terms to bring its items in.
    shortlist += list(selection.phrase_passages)[: max(size - len(shortlist), 0)]

    def further(keys: Iterable[int]) -> list[Candidate]:
        return _read(found, snapshot, in_text, [key for key in keys if key not in known])

    known = set(shortlist)
    return _read(found, snapshot, in_text, shortlist), further


def shortlist_size(limit: int) -> int:
    return max(_SHORTLIST, limit * 2)


def _read(
    found: _Gathering, snapshot: Snapshot, in_text: Query, keys: list[int]
) -> list[Candidate]:
    items, passages = snapshot.items, snapshot.passages
    leads = {key: found.leads[key] for key in keys}
    # Those that came by another road deserve their text's score, although it missed the cut.
    if unscored := [key for key, lead in leads.items() if not lead.scores]:
        only = Query.const_score_query(passages.keys(unscored), 0.0)
        found.score_passages(all_of(only, in_text), len(unscored) * 8)
    if unplaced := [key for key, lead in leads.items() if lead.address is None]:
        found.find_items(items.keys(unplaced), len(unplaced))

    candidates = []
    for key, lead in leads.items():
        if lead.address is None:
            continue
        spots = [*lead.spots[:1], *lead.nominated]
        if phrase := found.phrase_passages.get(key):
            spots.append((phrase.segment_ord, phrase.doc))
        scores = dict(zip(lead.spots, lead.scores, strict=True))
        read = [
            (scores.get(spot, 0.0), snapshot.passage(DocAddress(*spot)))
            for spot in dict.fromkeys(spots)
        ]
        best = lead.scores[0] if lead.scores else 0.0
        candidates.append(Candidate(key, snapshot.entry(lead.address), best, lead.spread(), read))
    return candidates


def _nominees(found: _Gathering, snapshot: Snapshot, wording: Wording, terms: Terms) -> list[int]:
    """Return the items that define a name, print a message or have a path that the query gives."""
    items, passages = snapshot.items, snapshot.passages
    nominees = []
    if wording.names:
        defining = any_of(
            Query.boost_query(passages.term("symbols", name.symbol), name.certainty)
            for name in wording.names
        )
        # Where many files define the name, the query's other words choose among them.
        tie_break = Query.boost_query(terms.query(passages, "body"), 0.05)
        query = Query.boolean_query([(Occur.Must, defining), (Occur.Should, tie_break)])
        nominees += found.nominate(query, 12)
    if pairs := list(dict.fromkeys(word_pairs(wording.text).split()))[:_MOST_PAIRS]:
        # By how many pairs match. By rarity, a path or a name filled in would outweigh the message.
        each_pair = [passages.term("pairs", pair) for pair in pairs]
        counted = [Query.const_score_query(pair, 1.0) for pair in each_pair]
        nominees += found.nominate(
            any_of([*counted, Query.boost_query(any_of(each_pair), 0.05)]), 8
        )
    nominees += found.nominate(terms.query(passages, "names"), 8)
    for name in wording.names[:2]:
        if len(name.parts) > 1 and name.certainty < 1:
            nominees += found.nominate(terms.only(name.parts).query(passages, "names"), 6)
    for place in wording.places:
        folders = [(Occur.Should, items.term("folder", term)) for term in place.folder_terms]
        named = Query.boolean_query([(Occur.Must, items.term("file", place.parts[-1])), *folders])
        nominees += found.find_items(named, 6)
    return nominees
