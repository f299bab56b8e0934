"""A shelf's vectors in memory, at four bits a dimension, for finding the nearest under a filter."""

import threading
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from turbovec import TurboQuantIndex

from pensieve.search.documents import PRIVATE, tag
from pensieve.search.filters import Selection
from pensieve.search.meaning.shelf import Embedded, Mark, unit
from pensieve.search.models.embedder import Vectors
from pensieve.search.scope import Scope

_PIECES_PER_ITEM = 4
_MOST_ROUNDS = 4
_ADDED_AT_ONCE = 8192

_Mask = NDArray[np.bool_]
Passing = dict[int, _Mask]
"""For each shape that has any, the vectors that a search may return."""


class Near(NamedTuple):
    key: int
    shape: int
    score: float


class Spot(NamedTuple):
    key: int
    shape: int
    number: int
    """Which of the item's pieces of that shape."""


@dataclass
class _Rows:
    """The vectors of one shape."""

    index: TurboQuantIndex
    owners: "array[int]" = field(default_factory=lambda: array("i"))
    """For each, the number of its item. An item's pieces are added together, so these ascend."""

    def slots_of(self, number: int) -> slice:
        return slice(bisect_left(self.owners, number), bisect_right(self.owners, number))

    def search(self, query: Vectors, count: int, mask: _Mask) -> tuple[Vectors, NDArray[np.int64]]:
        scores, slots = self.index.search(_padded(query[None]), count, mask=mask)
        return scores[0], slots[0]


class Matrix:
    """It only grows. An item that changes gets a new number, and its old one is masked out."""

    def __init__(self, items: Iterable[Embedded] = ()) -> None:
        self.marks: dict[int, Mark] = {}
        self.problems: dict[int, str] = {}
        self.width = 0
        self.changes = 0
        """How many vectors have been added, or items removed."""
        self._numbers: dict[int, int] = {}
        self._keys = array("q")
        self._is_live = bytearray()
        self._tagged: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._shapes: dict[int, _Rows] = {}
        self._lock = threading.Lock()
        batch, size = [], 0
        for item in items:
            batch.append(item)
            if (size := size + len(item.places)) >= _ADDED_AT_ONCE:
                self.put(batch)
                batch, size = [], 0
        self.put(batch)

    @property
    def vector_count(self) -> int:
        with self._lock:
            live = np.array(self._is_live, bool)
            return sum(int(live[rows.owners].sum()) for rows in self._shapes.values())

    @property
    def is_mostly_dead(self) -> bool:
        held = sum(len(rows.owners) for rows in self._shapes.values())
        return held > self.vector_count * 1.5 + _ADDED_AT_ONCE

    def put(self, items: Sequence[Embedded]) -> None:
        full = [item for item in items if item.places]
        vectors = _padded(unit(np.concatenate([item.codes for item in full]))) if full else None
        with self._lock:
            self._remove(item.key for item in items)
            self.marks.update((item.key, item.mark) for item in items)
            self.problems.update((item.key, item.problem) for item in items if item.problem)
            if vectors is None:
                return
            self.width = full[0].codes.shape[1]
            self.changes += len(vectors)
            numbers = np.arange(len(self._keys), len(self._keys) + len(full), dtype=np.int32)
            for number, item in enumerate(full, len(self._keys)):
                self._numbers[item.key] = number
                self._keys.append(item.key)
                self._is_live.append(True)
                for label in item.tags.split():
                    self._tagged[label].append(number)
            owners = np.repeat(numbers, [len(item.places) for item in full])
            shapes = np.frombuffer(b"".join(item.shapes for item in full), np.uint8)
            for shape in np.unique(shapes).tolist():
                if shape not in self._shapes:
                    self._shapes[shape] = _Rows(TurboQuantIndex(vectors.shape[1], bit_width=4))
                rows = self._shapes[shape]
                rows.index.add(vectors[shapes == shape])
                rows.owners.frombytes(owners[shapes == shape].tobytes())

    def prepare(self) -> None:
        """Do now what the first search after an addition would."""
        with self._lock:
            for rows in self._shapes.values():
                rows.index.prepare()

    def remove(self, keys: Iterable[int]) -> None:
        with self._lock:
            self._remove(keys)

    def passing(self, selection: Selection) -> Passing:
        """This needs no query vector, so it can be done while the model makes one."""
        with self._lock:
            items = self._passing(selection)
            masks = {shape: items.take(rows.owners) for shape, rows in self._shapes.items()}
        return {shape: mask for shape, mask in masks.items() if mask.any()}

    def nearest(self, query: Vectors, passing: Passing, count: int) -> list[Near]:
        """Return, for each shape, the best piece of each of about `count` items that pass."""
        found = []
        with self._lock:
            for shape, allowed in passing.items():
                rows = self._shapes[shape]
                mask = np.pad(allowed, (0, len(rows.owners) - len(allowed)))
                best: dict[int, float] = {}
                for _ in range(_MOST_ROUNDS):
                    scores, slots = rows.search(query, count * _PIECES_PER_ITEM, mask)
                    for score, slot in zip(scores.tolist(), slots.tolist(), strict=True):
                        best.setdefault(rows.owners[slot], score)
                    if len(best) >= count or len(slots) < count * _PIECES_PER_ITEM:
                        break
                    # One long file can fill the list with its pieces, so ask again without it.
                    for number in best:
                        mask[rows.slots_of(number)] = False
                found += [Near(self._keys[n], shape, score) for n, score in best.items()]
        return found

    def spread_through(self, scope: Scope, count: int) -> list[Spot]:
        """Choose about `count` pieces of each shape, evenly through a scope."""
        spots = []
        with self._lock:
            passing = self._passing(Selection(scope))
            for shape, rows in self._shapes.items():
                owners = np.array(rows.owners)
                slots = np.flatnonzero(passing[owners])
                slots = slots[:: max(slots.size // count, 1)]
                within = slots - np.searchsorted(owners, owners[slots])
                keys = map(self._keys.__getitem__, owners[slots].tolist())
                spots += [Spot(k, shape, n) for k, n in zip(keys, within.tolist(), strict=True)]
        return spots

    def _remove(self, keys: Iterable[int]) -> None:
        for key in keys:
            self.marks.pop(key, None)
            self.problems.pop(key, None)
            if (number := self._numbers.pop(key, None)) is not None:
                self._is_live[number] = False
                self.changes += 1

    def _passing(self, selection: Selection) -> _Mask:
        """What `Selection.query` is to the words index."""
        scope = selection.scope
        whole = (each for each in scope.areas if not each.hidden and each.only is None)
        passing = self._with_tags(tag(each.source, each.folder) for each in whole)
        for keys in filter(None, (each.only for each in scope.areas)):
            passing |= self._with_keys(keys)
        for area in (each for each in scope.areas if each.hidden):
            inside = self._with_tags([tag(area.source, area.folder)])
            passing |= inside & ~self._with_keys(area.hidden)
        for labels in selection.tags:
            passing &= self._with_tags(labels)
        if selection.keys is not None:
            passing &= self._with_keys(selection.keys)
        banned = self._with_tags([*selection.banned_tags, *[PRIVATE] * (not scope.private)])
        banned |= self._with_keys(selection.banned_keys)
        passing &= ~banned & np.array(self._is_live, bool)
        return passing

    def _with_tags(self, labels: Iterable[str]) -> _Mask:
        mask = np.zeros(len(self._keys), bool)
        for label in labels:
            if numbers := self._tagged.get(label):
                mask[numbers] = True
        return mask

    def _with_keys(self, keys: Collection[int]) -> _Mask:
        return np.isin(np.array(self._keys), np.fromiter(keys, np.int64, len(keys)))


def _padded(vectors: Vectors) -> Vectors:
    """turbovec takes only widths that are a multiple of eight."""
    spare = -vectors.shape[1] % 8
    return np.ascontiguousarray(np.pad(vectors, ((0, 0), (0, spare))) if spare else vectors)
