"""What the database holds for search: the wiki's pages, and the workspace's files and tables."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from pensieve.search.engine import Engine
from pensieve.search.index import Snapshot
from pensieve.search.items import MEMORY, WORKSPACE, Item
from pensieve.search.meaning.sense import Sense
from pensieve.search.ranking import Ranking
from pensieve.search.scope import Area, Scope

PAGE, FILE, TABLE = "page:", "file:", "table:"
"""How the ids of their items start."""

SHARED = Scope(tuple(Area(source, "", source) for source in (MEMORY, WORKSPACE)))
"""Whoever may see a feed sees all of it."""


class Entry(NamedTuple):
    item: Item
    text: str


class Feed(Protocol):
    """Its owner names each changed key to `core.changes`, under the feed's name."""

    @property
    def name(self) -> str: ...

    def load(self, keys: Sequence[str]) -> Mapping[str, Entry]:
        """Return what they hold now. A key that is left out has gone."""


class Reading(NamedTuple):
    """One feed's index, as a query finds it."""

    snapshot: Snapshot | None
    """None if it holds nothing yet."""
    shelf: str = ""
    """The name of its vectors."""
    notes: tuple[str, ...] = ()
    """Why it may lack the latest changes."""


class _IndexedTimes:
    def changed_since(self, source: str, moment: float) -> None:
        return None


def engine_for(snapshot: Snapshot, sense: Sense | None) -> Engine:
    return Engine(snapshot, SHARED, _IndexedTimes(), Ranking(), sense)
