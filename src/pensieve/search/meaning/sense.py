"""What a search knows of a query's meaning. This has no NumPy, which words alone never load."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

from pensieve.search.filters import Selection

T = TypeVar("T")


class Nearness(NamedTuple):
    """How near an item is to the query."""

    lead: float
    """By how many standard deviations its best piece beats the also-rans; 0 if it does not."""
    breadth: float
    """The same for its next few pieces."""
    place: int
    shape: int
    cosine: float


class Sense(Protocol):
    def nearest(self, selection: Selection, count: int) -> list[int]:
        """Return the keys of the nearest items that pass, leaving out the plainly unrelated."""

    def measure(self, selection: Selection, keys: Collection[int]) -> Mapping[int, Nearness]:
        """Items that have no vectors yet are left out."""


def ranked_by(sense: Sense, selection: Selection, count: int) -> list[tuple[int, Nearness]]:
    """Return the nearest items, nearest first, for when there are no words to go by."""
    measured = sense.measure(selection, sense.nearest(selection, count))
    return sorted(measured.items(), key=lambda each: (-each[1].lead, -each[1].cosine, each[0]))


def in_fair_order(
    by_words: Sequence[T], by_both: Sequence[T], has_vectors: Callable[[T], bool]
) -> list[T]:
    """Let meaning reorder the items that have vectors, among the ranks that words gave them.

    Every other item keeps its rank exactly, so a half-filled index cannot favour its filled half.
    """
    reordered = filter(has_vectors, by_both)
    return [next(reordered) if has_vectors(each) else each for each in by_words]
