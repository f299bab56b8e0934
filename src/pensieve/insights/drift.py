"""Tells when the facts under a model's text have changed enough to ask for it again.

A version is the time at which it was made, then a short hash of each fact. It holds no text.
"""

from collections.abc import Iterable
from hashlib import blake2b

REST_SECONDS = 86_400
"""A text is asked for at most this often."""
_ENOUGH_IN_COMMON = 0.7
_TOO_LITTLE_IN_COMMON = 0.2


def version_of(facts: Iterable[str], now: float) -> str:
    return " ".join([f"{now:.0f}", *sorted(_hashes(facts))])


def made_at(version: str) -> float:
    return float(version.partition(" ")[0])


def likeness(version: str, facts: Iterable[str]) -> float:
    """The facts in common, as a share of those of the side that has more."""
    before, now = set(version.split()[1:]), _hashes(facts)
    return len(before & now) / max(len(before), len(now), 1)


def has_drifted(version: str, facts: Iterable[str]) -> bool:
    """Small changes add up, since each is measured against the facts that were written about."""
    return likeness(version, facts) < _ENOUGH_IN_COMMON


def is_about_something_else(version: str, facts: Iterable[str]) -> bool:
    return likeness(version, facts) < _TOO_LITTLE_IN_COMMON


def _hashes(facts: Iterable[str]) -> set[str]:
    return {blake2b(each.encode(errors="replace"), digest_size=3).hexdigest() for each in facts}
