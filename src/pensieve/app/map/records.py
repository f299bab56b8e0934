"""What the topics and the map look like from outside. Importing this costs nothing."""

from dataclasses import dataclass
from typing import Literal

from pensieve.app.freshness import Progress

Basis = Literal["words", "meaning"]
Step = Literal["reading", "grouping", "placing"]


@dataclass(frozen=True, slots=True)
class Topic:
    id: str
    """It lasts while the topic keeps most of its members."""
    label: str
    """A name written for it, if there is one, and else its first key words."""
    words: tuple[str, ...]
    project: str
    """The root of its repo, its folder or its connection's files. A topic never spans two."""
    files: tuple[str, ...]
    """Absolute paths. Here and below, the most typical come first."""
    sessions: tuple[str, ...]
    items: tuple[str, ...]
    """The paths of collected items."""
    titles: tuple[str, ...]
    """Of its first few members, whatever their kind."""

    @property
    def size(self) -> int:
        return len(self.files) + len(self.sessions) + len(self.items)


@dataclass(frozen=True, slots=True)
class MapStatus:
    mark: str = ""
    """It differs when the topics or the places do."""
    basis: Basis | None = None
    """What likeness is judged by. None until there are topics."""
    busy: bool = False
    step: Step | None = None
    progress: Progress | None = None
    problem: str | None = None
