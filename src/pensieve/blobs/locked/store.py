"""What a write-once store promises. `tests/evidence/test_locked_stores.py` holds each to it."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple, Protocol

MOST_BYTES = 1024**3


class Version(NamedTuple):
    key: str
    id: str
    is_marker: bool
    """A plain delete leaves a marker, which hides the versions under it and removes none."""


class Lock(NamedTuple):
    until: datetime | None
    """None unless nobody at all, an administrator included, can delete the version before."""
    is_held: bool


class Locked(NamedTuple):
    content: bytes
    lock: Lock


class LockedStore(Protocol):
    """Versions of objects, under keys that Pensieve makes up. Each is read by its id.

    What was put is durable once the call returns. A store that cannot be used, or that refuses,
    raises `UnreachableError`: None always means that the store answered.
    """

    is_locking: bool
    """If not, deadlines and holds are taken and have no effect."""

    def check(self) -> None:
        """Fail unless the store can keep its promises."""

    def put(self, key: str, content: bytes, until: datetime, *, again: bool = False) -> str | None:
        """Return the new version's id, or None if the key is taken and `again` is not set.

        One of several racers wins. A key that lies under a marker counts as free.
        """

    def is_used(self, key: str) -> bool:
        """Tell whether the key has a version or a marker. It is cheaper than `versions`."""

    def head(self, key: str, version: str) -> Lock | None: ...

    def get(self, key: str, version: str, most: int = MOST_BYTES) -> Locked | None:
        """Anyone may have put anything there, so no more than `most` bytes are read."""

    def versions(self, prefix: str, after: str = "") -> Iterator[Version]:
        """Yield those of the keys that sort after `after`: by key, and the oldest first."""

    def extend(self, key: str, version: str, until: datetime) -> None:
        """A deadline that is later already stays as it is."""

    def hold(self, key: str, version: str, *, on: bool) -> None: ...

    def dispose(self, key: str, version: str) -> None:
        """Remove a version that has expired and is not held. One that is gone is no error."""
