"""Places items in three dimensions, so that those that are alike lie together.

A whole layout is centred on the origin, with nine in ten of its points within a distance of one.
"""

import numpy as np
from sklearn.manifold import TSNE

from pensieve.insights.features import SEED, Dense, Numbers, Rows, condensed, dense, nearest

MOST_PROJECTED = 3000
"""t-SNE is too slow for more. The rest are placed among these, as new items are."""

_FEWEST_PROJECTED = 5
_NEIGHBOURS = 5
_WITHIN_A_TOPIC = 0.88
"""Members of a topic count as a little closer, so that its label has one place to stand."""
_FEWEST_ANCHORS = 2000
_MOST_COMPARISONS = 400_000_000


def laid_out(rows: Rows, groups: Numbers) -> Dense:
    """`groups` numbers each row's topic."""
    total, random = rows.shape[0], np.random.default_rng(SEED)
    if total <= MOST_PROJECTED:
        return _scaled(_projected(rows, groups, random))
    order = random.permutation(total)
    first, rest = order[:MOST_PROJECTED], order[MOST_PROJECTED:]
    places = np.empty((total, 3), np.float32)
    places[first] = laid_out(rows[first], groups[first])
    places[rest] = placed_among(rows[rest], rows[first], places[first])
    return places


def placed_among(rows: Rows, others: Rows, places: Dense) -> Dense:
    """Put each row by the others that it is most like. They do not move."""
    random = np.random.default_rng([SEED, len(places)])
    most = max(_MOST_COMPARISONS // rows.shape[0], _FEWEST_ANCHORS)
    if len(places) > most:
        sample = random.choice(len(places), most, replace=False)
        others, places = others[sample], places[sample]
    found, likeness = nearest(rows, others, _NEIGHBOURS)
    around = places[found]
    # A plain mean of neighbours in two clusters would fall in the void between them.
    apart = np.linalg.norm(around - around[:, :1], axis=2)
    room = 0.4 / np.cbrt(len(places))
    weights = np.exp((likeness - likeness[:, :1]) * 12 - (apart / (4 * room)) ** 2)
    centres = (around * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    return dense(centres + random.normal(0, room / 3, centres.shape))


def placed_beside(rows: Rows, groups: Numbers, places: Dense) -> Dense:
    """Lay out rows that have little to do with the others as an island, where there is room."""
    radius = max(float(np.cbrt(rows.shape[0] / len(places))) * _reach(places), 0.15)
    directions = np.random.default_rng(SEED).normal(size=(64, 3)) * (1, 0.4, 1)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    sample = places[:: max(len(places) // 2000, 1)]
    distance = radius
    while True:
        spots = directions * distance
        gaps = np.linalg.norm(spots[:, None] - sample, axis=2).min(axis=1)
        if gaps.max() >= radius:
            return dense(spots[gaps.argmax()] + laid_out(rows, groups) * radius)
        distance *= 1.15


def _projected(rows: Rows, groups: Numbers, random: np.random.Generator) -> Dense:
    total = rows.shape[0]
    if total < _FEWEST_PROJECTED:
        return random.normal(size=(total, 3)).astype(np.float32)
    apart = np.maximum(1 - dense(rows @ rows.T), 0)
    apart[groups[:, None] == groups] *= _WITHIN_A_TOPIC
    projection = TSNE(
        3,
        perplexity=min(20, (total - 1) / 6),
        metric="precomputed",
        init=_outline(rows, random),
        # The default has a floor, which tears a few dozen points apart.
        learning_rate=max(total / 40, 2),
        max_iter=500,
        angle=0.8,
        random_state=SEED,
    )
    places = _scaled(projection.fit_transform(np.sqrt(apart)))
    # Copies of one file would otherwise hide each other.
    return (places + random.normal(0, 0.004, places.shape)).astype(np.float32)


def _outline(rows: Rows, random: np.random.Generator) -> Dense:
    """Starting from the main directions keeps related clusters near each other."""
    points, start = condensed(rows), random.normal(0, 1e-6, (rows.shape[0], 3))
    if points.shape[1]:
        main = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[0][:, :3]
        start[:, : main.shape[1]] += main * 1e-4 * np.sqrt(len(main))
    return start.astype(np.float32)


def _scaled(places: Dense) -> Dense:
    """Centre a cloud, turn its broad side to the viewer, and draw its strays in."""
    places = places - places.mean(axis=0)
    if len(places) >= _FEWEST_PROJECTED:
        places = places @ np.linalg.svd(places, full_matrices=False)[2].T
    places = places / (_reach(places) or 1)
    far = np.maximum(np.linalg.norm(places, axis=1, keepdims=True), 1)
    return np.asarray(places * (1 + np.tanh((far - 1) * 2) / 2) / far, np.float32)


def _reach(places: Dense) -> float:
    return float(np.quantile(np.linalg.norm(places, axis=1), 0.9))
