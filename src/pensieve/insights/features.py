"""Items as rows of length one, so that a product says how alike two are.

The rows are a model's vectors, or sparse weights of words where there is no model.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

Dense: TypeAlias = NDArray[np.float32]
Numbers: TypeAlias = NDArray[np.int64]
Rows: TypeAlias = Any
"""`Dense`, or a `csr_array`."""

SEED = 0
_CELLS_AT_ONCE = 4_000_000
_FEWEST_TO_CENTRE = 10
_DIMENSIONS = 96


def by_meaning(vectors: NDArray[Any], kinds: NDArray[Any]) -> Dense:
    """A model puts all code on one side and all talk on another. This takes that out."""
    rows: Dense = normalize(vectors.astype(np.float32), copy=False)
    overall = rows.mean(axis=0)
    for kind in np.unique(kinds):
        own = kinds == kind
        rows[own] -= rows[own].mean(axis=0) if own.sum() >= _FEWEST_TO_CENTRE else overall
    centred: Dense = normalize(rows, copy=False)
    return centred


def condensed(rows: Rows) -> Dense:
    """Sparse rows are all far apart. Their main directions bring out which words go together."""
    if issparse(rows):
        rows = rows[:, np.unique(rows.indices)]
        if min(rows.shape) > _DIMENSIONS:
            rows = normalize(TruncatedSVD(_DIMENSIONS, random_state=SEED).fit_transform(rows))
    return dense(rows)


def dense(rows: Rows) -> Dense:
    return np.asarray(rows.toarray() if issparse(rows) else rows, np.float32)


def likenesses(rows: Rows, others: Rows) -> Iterator[Dense]:
    """Yield each row's likeness to each of the others, a block of rows at a time."""
    step = max(_CELLS_AT_ONCE // others.shape[0], 1)
    turned = others.T.tocsr() if issparse(others) else others.T
    for start in range(0, rows.shape[0], step):
        yield dense(rows[start : start + step] @ turned)


def nearest(rows: Rows, others: Rows, count: int) -> tuple[Numbers, Dense]:
    """Return the others that each row is most like, the nearest first, and how alike they are."""
    count, found, scores = min(count, others.shape[0]), [], []
    for block in likenesses(rows, others):
        best = np.argpartition(-block, count - 1, axis=1)[:, :count]
        order = np.argsort(-np.take_along_axis(block, best, 1), axis=1, kind="stable")
        found.append(np.take_along_axis(best, order, 1))
        scores.append(np.take_along_axis(block, found[-1], 1))
    return np.concatenate(found), np.concatenate(scores)
