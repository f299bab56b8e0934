"""Groups one project's items into topics, and keeps those topics while the items change."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from pensieve.insights.features import SEED, Dense, Numbers, Rows, condensed, likenesses, nearest

MOST_TOPICS = 32
_MOST_CLUSTERED = 10_000
_MINOR_WEIGHT = 0.08
"""A hundred translations of one file would otherwise each time be a topic."""
_SAME_TOPIC = 0.4
"""The share of two groups' members that they must have in common."""


def topic_count(items: int) -> int:
    return max(1, min(round((items / 1.5) ** 0.45), items // 4, MOST_TOPICS))


def grouped(rows: Rows, is_minor: NDArray[np.bool_]) -> Numbers:
    """Give each row a group, numbered from 0. Minor rows have little say in what the groups are."""
    total = rows.shape[0]
    if total > _MOST_CLUSTERED:
        sample = np.random.default_rng(SEED).choice(total, _MOST_CLUSTERED, replace=False)
        return joined(rows, rows[sample], grouped(rows[sample], is_minor[sample]))
    if (count := topic_count(total)) == 1 or not (points := condensed(rows)).shape[1]:
        return np.zeros(total, np.int64)
    with warnings.catch_warnings():
        # Copies of one file give fewer groups than were asked for, which is as it should be.
        warnings.simplefilter("ignore", ConvergenceWarning)
        tries = 10 if total < 500 else 3
        weights = np.where(is_minor, _MINOR_WEIGHT, 1)
        means = KMeans(count, n_init=tries, random_state=SEED)
        groups = means.fit_predict(points, sample_weight=weights)
    return np.unique(groups, return_inverse=True)[1]


def joined(rows: Rows, members: Rows, groups: Numbers) -> Numbers:
    """Give each row the group whose members it is most like."""
    numbers, centres = _centres(members, groups)
    return numbers[nearest(rows, centres, 1)[0][:, 0]]


def typicality(rows: Rows, groups: Numbers) -> Dense:
    numbers, centres = _centres(rows, groups)
    return np.concatenate(list(likenesses(rows, centres)))[
        np.arange(len(groups)), np.searchsorted(numbers, groups)
    ]


def _centres(rows: Rows, groups: Numbers) -> tuple[Numbers, Rows]:
    numbers, at = np.unique(groups, return_inverse=True)
    membership = csr_array((np.ones(len(at), np.float32), (at, np.arange(len(at)))))
    return numbers, normalize(membership @ rows)


def heirs(groups: Sequence[int], earlier: Sequence[str | None]) -> Mapping[int, str]:
    """Say which new group carries on each earlier topic, going by the items that both knew."""
    shared = Counter((g, topic) for g, topic in zip(groups, earlier, strict=True) if topic)
    of_group, of_topic = Counter[int](), Counter[str]()
    for (group, topic), count in shared.items():
        of_group[group] += count
        of_topic[topic] += count
    found: dict[int, str] = {}
    for (group, topic), count in shared.most_common():
        is_free = group not in found and topic not in found.values()
        if is_free and count >= _SAME_TOPIC * (of_group[group] + of_topic[topic] - count):
            found[group] = topic
    return found
