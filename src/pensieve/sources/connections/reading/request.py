"""What one collection is asked for."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from pensieve.sources.connections.items import Collected

OVERLAP_SECONDS = 15 * 60
"""Services index a change some time after they date it, and clocks differ."""


@dataclass(frozen=True, slots=True)
class Request:
    since: float
    """How far back a first collection goes."""
    position: float | None = None
    """When the last complete collection began."""
    keys: Collection[str] = ()
    """Tickets to read again. The user's open ones among `known` are read again anyway."""
    known: Collection[Collected] = ()
    """What this connection gave before. Their text is not needed.

    They tell who the user is and which id a key has, and spare the follow-up calls of what has
    not changed, which is then not given again.
    """
    skipped: Callable[[str], None] = lambda _: None
    """Told, in a sentence, of each thing that is left out without failing the collection."""
    now: float = field(default_factory=time.time)

    @property
    def start(self) -> float:
        if self.position is None:
            return self.since
        return min(self.position, self.now) - OVERLAP_SECONDS
