"""Chooses the sources that a scheduled sweep lists, so that large ones keep no core busy."""

from collections.abc import Mapping
from math import ceil

_SECONDS_PER_SWEEP = 0.3
"""A thousandth of the time between sweeps, by default."""


def due(number: int, costs: Mapping[str, float]) -> list[str]:
    """Return the sources for the sweep of this number, given the seconds that listing each takes.

    The cheapest are in every sweep. Another waits in proportion to its own cost and that of the
    cheaper ones, so the work grows only with the logarithm of how many there are.
    """
    chosen, total = [], 0.0
    for place, source in enumerate(sorted(costs, key=costs.__getitem__)):
        total += costs[source]
        if (number + place) % max(ceil(total / _SECONDS_PER_SWEEP), 1) == 0:
            chosen.append(source)
    return chosen
