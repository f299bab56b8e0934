"""Compares one vector with a shelf: roughly with all of it, then exactly with a few items."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from heapq import nlargest

import numpy as np

from pensieve.search.filters import Selection
from pensieve.search.meaning.background import Background
from pensieve.search.meaning.pieces import Shape
from pensieve.search.meaning.sense import Nearness
from pensieve.search.meaning.shelf import dot, unit
from pensieve.search.models.embedder import Vectors

_ALSO_RANS = 40
"""The item at this rank scores nothing, so that a lead means the same in a scope of any size."""
_FEWEST_TO_JUDGE_BY = 24
_SHAPES = 8
_LEAST_DEVIATION = 0.01
_FURTHER_SHARES = (0.5, 0.3, 0.2)


class Likeness:
    """The vector is asked for late, so that the model works while the words are searched.

    A cosine under `floor` is what the model gives to texts that have nothing to do with each other.
    """

    def __init__(
        self, background: Background, vector: Callable[[], Vectors | None], floor: float
    ) -> None:
        self._background, self._get_vector, self._floor = background, vector, floor
        self._shelf, self._matrix = background.shelf, background.matrix
        self._scale: tuple[Vectors, float] | None = None
        self._baseline = 0.0

    @cached_property
    def _vector(self) -> Vectors | None:
        return self._get_vector()

    def nearest(self, selection: Selection, count: int) -> list[int]:
        passing = self._matrix.passing(selection)
        if not passing or (vector := self._vector) is None:
            return []
        means, deviation = self._scaled(vector, selection)
        found = self._matrix.nearest(vector, passing, max(count, _ALSO_RANS))
        best: dict[int, tuple[float, float]] = {}
        for key, shape, cosine in sorted(found, key=lambda near: means[near.shape] - near.score):
            best.setdefault(key, (float(cosine - means[shape]) / deviation, cosine))
        ranked = [standard for standard, _ in best.values()]
        self._baseline = max(ranked[_ALSO_RANS - 1], 0) if len(ranked) >= _ALSO_RANS else 0.0
        return [key for key, (_, cosine) in best.items() if cosine >= self._floor][:count]

    def measure(self, selection: Selection, keys: Collection[int]) -> Mapping[int, Nearness]:
        items = [each for each in self._shelf.get(keys) if each.places]
        if not items or (vector := self._vector) is None:
            return {}
        means, deviation = self._scaled(vector, selection)
        cosines = dot(unit(np.concatenate([item.codes for item in items])), vector)
        shapes = np.frombuffer(b"".join(item.shapes for item in items), np.uint8)
        standard = ((cosines - means[shapes]) / deviation - self._baseline).tolist()
        measured, start = {}, 0
        for item in items:
            own = range(start, start := start + len(item.places))
            best, *rest = nlargest(len(_FURTHER_SHARES) + 1, own, key=standard.__getitem__)
            breadth = sum(
                max(standard[n], 0) * w for n, w in zip(rest, _FURTHER_SHARES, strict=False)
            )
            # The outline of a whole file says nothing of where in it to look.
            is_whole = best == own.start and item.shapes[0] == Shape.OUTLINE
            shown = (rest[0] if is_whole and rest else best) - own.start
            place, shape = item.places[shown], item.shapes[shown]
            lead = max(standard[best], 0)
            measured[item.key] = Nearness(lead, breadth, place, shape, float(cosines[best]))
        return measured

    def _scaled(self, vector: Vectors, selection: Selection) -> tuple[Vectors, float]:
        """Return the mean cosine of each shape in the scope, and the deviation from those."""
        if self._scale is None:
            sampled = self._background.cosines(vector, selection.scope)
            every = np.concatenate([*sampled.values()] or [np.zeros(1, np.float32)])
            # A handful of pieces may all be on the subject, and so say nothing of the unrelated.
            is_few = every.size < _FEWEST_TO_JUDGE_BY
            usual = min(every.mean(), self._floor) if is_few else every.mean()
            means = np.full(_SHAPES, usual, np.float32)
            for shape, cosines in sampled.items():
                if cosines.size >= _FEWEST_TO_JUDGE_BY:
                    means[shape] = cosines.mean()
            spread = [cosines - means[shape] for shape, cosines in sampled.items()] or [every]
            deviation = float(np.sqrt(np.square(np.concatenate(spread)).mean()))
            self._scale = means, max(deviation, _LEAST_DEVIATION)
        return self._scale
