"""What one caller may see."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from pensieve.search.items import Item, item_key


@dataclass(frozen=True, slots=True)
class Area:
    """The items of one source, or of a folder in it, as seen from one place on disk.

    A worktree is two areas with the same root: its own source, which holds the files that differ,
    and the main checkout's source with those files hidden.
    """

    source: str
    root: str
    name: str
    """The repo's or folder's label."""
    repo: str | None = None
    """The identity that every checkout of one repo shares."""
    folder: str = ""
    hidden: frozenset[int] = frozenset()
    branch: str | None = None
    aside: bool = False
    """Another checkout than the caller's, so its copy of a file comes second."""
    only: frozenset[int] | None = None
    """The keys of its items, if it is just some of a source's."""

    def holds(self, item: Item) -> bool:
        return (
            item.source == self.source
            and (not self.folder or item.path.startswith(self.folder + "/"))
            and not (self.hidden and item_key(item.id) in self.hidden)
            and (self.only is None or item_key(item.id) in self.only)
        )

    def locate(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.root, path))


@dataclass(frozen=True, slots=True)
class Scope:
    areas: tuple[Area, ...]
    private: bool = False
    """Whether private items are visible."""

    def area_of(self, item: Item) -> Area | None:
        """Return where the caller sees an item, or None if it is out of scope."""
        if item.private and not self.private:
            return None
        return next((area for area in self.areas if area.holds(item)), None)


class Authors(Protocol):
    """Supplies who wrote the lines of a repo's files, which the index does not hold."""

    def written_by(self, area: Area, name: str) -> set[int]:
        """Return the keys of the items that have lines by someone of that name."""

    def lines_by(self, area: Area, item: Item, names: Collection[str]) -> set[int] | None:
        """Return their lines in an item. None if it is theirs for another reason."""


class Dates(Protocol):
    """Supplies times that are too costly to index, such as each file's last commit."""

    def changed_since(self, source: str, moment: float) -> Mapping[str, float] | None:
        """Return the id and time of each item changed since then; None if indexed times hold."""
