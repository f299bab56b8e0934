"""What the database holds for search: the wiki's pages, and the workspace's files and tables."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from pensieve.search.items import Item

PAGE, FILE, TABLE = "page:", "file:", "table:"
"""How the ids of their items start."""


class Entry(NamedTuple):
    item: Item
    text: str


class Feed(Protocol):
    """Its owner names each changed key to `core.changes`, under the feed's name."""

    @property
    def name(self) -> str: ...

    def load(self, keys: Sequence[str]) -> Mapping[str, Entry]:
        """Return what they hold now. A key that is left out has gone."""
