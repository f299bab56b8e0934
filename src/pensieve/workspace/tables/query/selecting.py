"""Finds the ids of a page, doing as little as it can for the records that are not on it."""

import heapq
import math
from collections.abc import Iterator, Sequence

import numpy as np

from pensieve.workspace.tables.query.blocks import Blocks
from pensieve.workspace.tables.query.columns import Codes, Mask
from pensieve.workspace.tables.query.filters import Filter
from pensieve.workspace.tables.query.ordering import Key, Place, Run
from pensieve.workspace.tables.stored import BLOCK

_SHORT_OFFSET = 1000
_SAMPLE = 4000


def as_inserted(blocks: Blocks, where: Filter, after: int, offset: int, count: int) -> list[int]:
    ids: list[int] = []
    for number in blocks.numbers:
        if number >= after // BLOCK and len(ids) < count:
            block = blocks[number]
            found = block.ids[where.matching(block, block.ids > after)]
            ids += found[offset : offset + count - len(ids)].tolist()
            offset = max(0, offset - len(found))
    return ids


def in_order(
    blocks: Blocks, where: Filter, keys: Sequence[Key], after: Place | None, offset: int, count: int
) -> list[int]:
    runs = _runs(blocks, keys)
    masks = [run.after(after) if after else np.ones(len(run.block.ids), bool) for run in runs]
    if is_filtered := offset > _SHORT_OFFSET:
        masks = [where.matching(run.block, mask) for run, mask in zip(runs, masks, strict=True)]
        offset = _skip(runs, masks, offset, count)
    count += offset
    # Once the page is full, a block's records need the filter only if they would beat its last.
    # Taking the most promising blocks first makes that few of them.
    hopeful = sorted(
        (run.keys[0].of_codes(run.block, [run.columns[0][mask].min().item()]), at)
        for at, (run, mask) in enumerate(zip(runs, masks, strict=True))
        if mask.any()
    )
    best: list[Place] = []
    for (earliest,), at in hopeful:
        run, mask = runs[at], masks[at]
        if len(best) == count:
            if earliest > best[-1][0]:
                break
            mask = mask & ~run.after(best[-1])
        if mask.any() and (is_filtered or (mask := where.matching(run.block, mask)).any()):
            best = sorted(best + run.places(run.first(mask, count)))[:count]
    return [place[-1] for place in best[offset:]]


def all_in_order(blocks: Blocks, where: Filter, keys: Sequence[Key]) -> Codes:
    def places(run: Run) -> Iterator[Place]:
        rows = run.first(where.matching(run.block), BLOCK)
        for start in range(0, len(rows), 128):
            yield from run.places(rows[start : start + 128])

    if not keys:
        every = (blocks[number] for number in blocks.numbers)
        found = [block.ids[where.matching(block)] for block in every]
        return np.concatenate([np.zeros(0, np.int64), *found])
    merged = heapq.merge(*map(places, _runs(blocks, keys)))
    return np.fromiter((place[-1] for place in merged), np.int64)


def _runs(blocks: Blocks, keys: Sequence[Key]) -> list[Run]:
    return [Run.of(blocks[number], keys) for number in blocks.numbers]


def _skip(runs: list[Run], masks: list[Mask], offset: int, count: int) -> int:
    """Take most of the records before and after the page out of `masks`. Return the offset left.

    This is Floyd and Rivest's selection: a sorted sample gives a place just before the page and
    one just after it, and counting confirms them. Chance decides only how long that takes.
    """
    chance = np.random.default_rng()
    while offset > _SHORT_OFFSET:
        if offset >= (total := sum(map(np.count_nonzero, masks))):
            masks[:] = map(np.zeros_like, masks)
            return 0
        drawn, sample = np.sort(chance.integers(total, size=_SAMPLE)), []
        for run, mask in zip(runs, masks, strict=True):
            if len(rows := np.flatnonzero(mask)):
                sample += run.places(rows[drawn[: (taken := drawn.searchsorted(len(rows)))]])
                drawn = drawn[taken:] - len(rows)
        sample.sort()
        margin = math.isqrt(_SAMPLE)
        if (high := (offset + count) * _SAMPLE // total + margin) < _SAMPLE:
            kept = [m & ~run.after(sample[high]) for run, m in zip(runs, masks, strict=True)]
            if (left := sum(map(np.count_nonzero, kept))) >= offset + count:
                masks[:], sample, total = kept, sample[:high], left
        low = max(0, offset * len(sample) // total - margin)
        kept = [m & run.after(sample[low]) for run, m in zip(runs, masks, strict=True)]
        if (skipped := int(total - sum(map(np.count_nonzero, kept)))) <= offset:
            masks[:], offset = kept, offset - skipped
    return offset
