"""How far search by meaning has got."""

from dataclasses import dataclass
from typing import Literal

from pensieve.app.freshness import Progress


@dataclass(frozen=True, slots=True)
class MeaningStatus:
    state: Literal["off", "downloading", "filling", "ready", "failed"]
    model: str | None = None
    """The title of the one chosen."""
    serving: str | None = None
    """The one that answers. After a change, that is the old one until the new has caught up."""
    download: Progress | None = None
    """Bytes."""
    outlines: Progress | None = None
    """Source files whose definitions have outlines."""
    items: Progress | None = None
    """Files and sessions embedded whole."""
    media: Progress | None = None
    loaded: bool = False
    """The model is in memory, ready for a query."""
    problem: str | None = None
    unread: tuple[str, ...] = ()
    """Some of the items that the model could not read, each with the reason."""
