"""Weighs a query's words by how rare they are within the scope.

The index is shared, so its own statistics mix every repo: `redis` would look rare while searching
Redis. Counting within the scope keeps what else is indexed from skewing a folder's results.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from tantivy import Query

from pensieve.search.filters import in_scope, scope_size
from pensieve.search.index import Snapshot, Table, all_of, any_of, idf
from pensieve.search.scope import Scope
from pensieve.search.wording import Concept

_MOST_CONCEPTS = 32
_MOST_COUNTED = 10_000
_SHORTEST_PREFIX = 4
_FLATTENING = 0.85
"""Below 1, so that one rare word, often a value in a message, does not drown the others."""
_ALTERNATIVE = 0.4
"""What a synonym or a short form counts for, beside the word itself."""


@dataclass(frozen=True, slots=True)
class Terms:
    concepts: tuple[Concept, ...]
    """Each weighted by its rarity. Those that occur nowhere in the scope are left out."""
    weights: dict[str, float]
    """The same for each term, alternatives included."""

    def only(self, terms: Collection[str]) -> "Terms":
        """Return these terms alone, with their synonyms."""
        concepts = tuple(concept for concept in self.concepts if concept.term in terms)
        kept = {term for each in concepts for term in (each.term, *each.synonyms)}
        return Terms(concepts, {term: w for term, w in self.weights.items() if term in kept})

    def query(self, table: Table, field: str) -> Query:
        """Return BM25 over a field, with our weights in place of the index's."""
        return any_of(
            Query.boost_query(table.term(field, term), weight / idf(containing, table.slots))
            for term, weight in self.weights.items()
            if (containing := table.frequency(field, term))
        )


def weigh(
    snapshot: Snapshot, scope: Scope, concepts: tuple[Concept, ...], *, exactly: bool = True
) -> Terms:
    """Unless `exactly`, paths and short forms are left out, and common words may be estimated."""
    passages, items = snapshot.passages, snapshot.items
    total = scope_size(passages, scope)
    visible = [] if total == passages.searcher.num_docs else [in_scope(passages, scope)]

    def frequency_in_scope(term: str) -> int:
        # The index's own figure takes in deleted passages, until they are merged away.
        listed = passages.frequency("body", term)
        if not listed or total == passages.slots:
            return listed
        if not (exactly or visible) and listed > _MOST_COUNTED:
            return math.ceil(listed * total / passages.slots)
        return passages.count(all_of(*visible, passages.term("body", term)))

    def rarity(term: str) -> float:
        containing = frequency_in_scope(term)
        if (
            exactly
            and not containing
            and (items.frequency("name", term) or items.frequency("folder", term))
        ):
            in_path = any_of(items.term(field, term) for field in ("name", "folder"))
            containing = items.count(all_of(in_scope(items, scope), in_path))
        return math.pow(idf(containing, total), _FLATTENING) if containing else 0.0

    if len(concepts) > _MOST_CONCEPTS:
        frequency = {each: passages.frequency("body", each.term) for each in concepts}
        known = sorted(filter(frequency.get, concepts), key=frequency.__getitem__)
        concepts = tuple(known[:_MOST_CONCEPTS])

    weighted: list[Concept] = []
    weights: dict[str, float] = {}
    for concept in concepts:
        own = rarity(concept.term)
        found = {concept.term: own} if own else {}
        for term in (*concept.synonyms, *(_short_forms(items, concept) if exactly else ())):
            if other := rarity(term):
                found[term] = _ALTERNATIVE * min(other, own or other)
        for term, value in found.items():
            weights[term] = max(weights.get(term, 0.0), concept.weight * value)
        if found:
            weighted.append(replace(concept, weight=concept.weight * max(found.values())))
    return Terms(tuple(weighted), weights)


def _short_forms(items: Table, concept: Concept) -> list[str]:
    """Return the starts of a word that some file is named with, such as auth or config."""
    if concept.compound or not (concept.term.isascii() and concept.term.isalpha()):
        return []
    starts = (concept.term[:length] for length in range(_SHORTEST_PREFIX, len(concept.term)))
    return [start for start in starts if items.frequency("name", start)]
