"""A sample of each scope's vectors. It tells what cosine a query has with just anything there."""

import time
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pensieve.search.meaning.matrix import Matrix
from pensieve.search.meaning.shelf import Shelf, dot, unit
from pensieve.search.models.embedder import Vectors
from pensieve.search.scope import Scope

_SAMPLE = 256
_SCOPES_REMEMBERED = 16
_STALE_SECONDS = 60


class _Sample(NamedTuple):
    by_shape: dict[int, Vectors]
    changes: int
    taken_at: float


class Background:
    def __init__(self, shelf: Shelf, matrix: Matrix) -> None:
        self.shelf, self.matrix = shelf, matrix
        self._samples: dict[Scope, _Sample] = {}

    def cosines(self, vector: Vectors, scope: Scope) -> dict[int, Vectors]:
        sample = self._samples.get(scope)
        if sample is None or self._is_outdated(sample):
            if len(self._samples) >= _SCOPES_REMEMBERED:
                self._samples.clear()
            sample = self._samples[scope] = self._take(scope)
        return {shape: dot(rows, vector) for shape, rows in sample.by_shape.items()}

    def _is_outdated(self, sample: _Sample) -> bool:
        """A few edits do not move the mean of a large scope, and sampling it takes a while."""
        changes = self.matrix.changes - sample.changes
        is_large = sum(map(len, sample.by_shape.values())) >= _SAMPLE
        is_recent = time.monotonic() - sample.taken_at < _STALE_SECONDS
        return changes > 0 and not (is_large and is_recent and changes < _SAMPLE)

    def _take(self, scope: Scope) -> _Sample:
        changes, spots = self.matrix.changes, self.matrix.spread_through(scope, _SAMPLE)
        items = {each.key: each for each in self.shelf.get({spot.key for spot in spots})}
        codes: dict[int, list[NDArray[np.int8]]] = defaultdict(list)
        for key, shape, number in spots:
            if item := items.get(key):
                rows = np.flatnonzero(np.frombuffer(item.shapes, np.uint8) == shape)
                codes[shape] += [item.codes[row] for row in rows[number : number + 1]]
        by_shape = {shape: unit(np.stack(rows)) for shape, rows in codes.items() if rows}
        return _Sample(by_shape, changes, time.monotonic())
