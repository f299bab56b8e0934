"""Adds the signals up. `bench/quality.py` shows what each one is worth."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pensieve.search.roles import Role
from pensieve.search.wording import Wording

WEIGHTS = {
    "passage": 1.0,  # BM25 of the best passage
    "spread": 0.5,  # further matching passages
    "size": 0.35,
    "file_name": 1.0,
    "folder": 1.0,  # words that the folders have and the file's name lacks
    "resembles": 0.6,  # a defined name says what the query says
    "nearly": 1.2,  # a defined name is nearly an identifier in the query
    "defines": 3.0,
    "exact": 2.5,  # the query word for word
    "format": 4.0,  # a string literal that would print the query
    "place": 7.0,  # the query gives the file's path
}
MEANING = {
    "meaning": 1.0,  # how far its nearest piece leads
    "breadth": 0.7,  # further near pieces
}
_PROOF = ("defines", "exact", "format", "place")
ROLE_FACTORS = {
    Role.TEST: 0.55,
    Role.EXAMPLE: 0.6,
    Role.DOC: 0.6,
    Role.DATA: 0.6,
    Role.BORROWED: 0.65,
}
_NOT_WHAT_WAS_ASKED_FOR = 0.3


@dataclass(frozen=True, slots=True)
class Ranking:
    weights: Mapping[str, float] = field(default_factory=lambda: WEIGHTS | MEANING)
    role_factors: Mapping[Role, float] = field(default_factory=ROLE_FACTORS.copy)

    def score(self, signals: Mapping[str, float], role: Role, wording: Wording) -> float:
        total = sum(self.weights.get(name, 0.0) * value for name, value in signals.items())
        if role not in wording.roles:
            total *= self.role_factors.get(role, 1.0)
        if wording.sought_role not in (None, role):
            total *= _NOT_WHAT_WAS_ASKED_FOR
        return total


def trust_in_meaning(
    wording: Wording, signals: Iterable[Mapping[str, float]], coverage: float
) -> float:
    """Tell how much meaning should count beside the words.

    More for a long query, and for one of which the best hit by words has little (`coverage`).
    Nothing where some file defines the name or prints the message.
    """
    proof = max((each.get(name, 0.0) for each in signals for name in _PROOF), default=0.0)
    return min(wording.word_count / 10, 1.5) * (1.5 - 1.2 * coverage) * (1 - proof)
