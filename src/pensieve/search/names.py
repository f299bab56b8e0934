"""How nearly a name (of a file, a folder or a definition) says what a query says."""

from collections.abc import Collection

from pensieve.search.rarity import Terms

_SYNONYM = 0.7
_SHORT_FORM = 0.7
_VERY_SHORT_FORM = 0.5


class NameMatcher(dict[str, dict[int, float]]):
    """Maps a stemmed part of a name to how nearly it says each concept, by the concept's number."""

    def __init__(self, terms: Terms) -> None:
        self._concepts = [concept for concept in terms.concepts if not concept.compound]
        self._compounds = {concept.term for concept in terms.concepts if concept.compound}
        self._weights = [concept.weight for concept in self._concepts]
        self._mass = sum(self._weights)

    def __missing__(self, part: str) -> dict[int, float]:
        found = self[part] = {}
        for number, concept in enumerate(self._concepts):
            term = concept.term
            if part == term:
                found[number] = 1.0
            elif part in concept.synonyms:
                found[number] = _SYNONYM
            elif len(part) >= 3 and term.startswith(part):
                found[number] = _SHORT_FORM if len(part) > 3 else _VERY_SHORT_FORM
            elif term in part and (len(term) > 3 or (len(term) == 3 and part.startswith(term))):
                # Words run together, as in pubsub.c.
                found[number] = 1.0 if part in self._compounds else len(term) / len(part)
        return found

    def numbers(self, parts: Collection[str]) -> frozenset[int]:
        """Return the numbers of the concepts that these parts of the query are."""
        return frozenset(n for n, concept in enumerate(self._concepts) if concept.term in parts)

    def overlap(
        self, parts: tuple[str, ...], among: frozenset[int] | None = None
    ) -> tuple[float, float]:
        """Return the share of a name that the query says, and of the query that the name says.

        The second share is by weight, and of the concepts in `among` if that is given.
        """
        said: dict[int, float] = {}
        matched = 0.0
        for likeness in filter(None, map(self.__getitem__, parts)):
            matched += min(sum(likeness.values()), 1.0)
            for number, value in likeness.items():
                if value > said.get(number, 0.0) and (among is None or number in among):
                    said[number] = value
        if not said:
            return 0.0, 0.0
        mass = self._mass if among is None else sum(self._weights[number] for number in among)
        recall = sum(self._weights[number] * value for number, value in said.items())
        return matched / len(parts), recall / mass
