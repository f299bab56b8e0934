"""A repo's checkout, a plain folder or a connection's items, as the rest of the app sees it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from pensieve.core.paths import ancestors
from pensieve.sources.git.checkout import Checkout

Origin = Literal[
    "named", "settings", "run", "agents", "discovered", "worktree", "nested", "connection"
]
SourceState = Literal["on", "skipped", "off", "too_large", "missing", "failed"]

CONNECTIONS = "connections"


@dataclass(frozen=True, slots=True)
class Source:
    root: str
    origin: Origin
    state: SourceState
    is_repo: bool = False
    checkout: Checkout | None = None
    base: str | None = None
    """The id of the repo's main checkout, if this is another. Only what differs is indexed."""
    problem: str | None = None
    connection: str | None = None
    """The connection whose items this folder holds."""

    @property
    def id(self) -> str:
        if self.connection:
            return connection_id(self.connection)
        return f"{'repos' if self.is_repo else 'files'}/{self.root}"

    @property
    def name(self) -> str:
        return self.connection or os.path.basename(self.root) or self.root

    @property
    def repo(self) -> str | None:
        return self.checkout.repo if self.checkout else None

    @property
    def is_searchable(self) -> bool:
        """A source that git fails on keeps its index, since the failure may pass."""
        return self.state in ("on", "skipped", "failed")


class Sources:
    """The sources at one moment."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self._by_root = {source.root: source for source in sources}
        self.by_id = {source.id: source for source in self._by_root.values()}

    def __iter__(self) -> Iterator[Source]:
        return iter(self._by_root.values())

    def at(self, root: str) -> Source | None:
        return self._by_root.get(root)

    def owner(self, path: str) -> Source | None:
        """Return the innermost source around a path. A plain folder that is off owns nothing."""
        around = (self._by_root.get(each) for each in ancestors(path))
        return next(
            (each for each in around if each and (each.is_repo or each.is_searchable)), None
        )


def connection_id(name: str) -> str:
    return f"{CONNECTIONS}/{name}"


def item_id(source: str, path: str) -> str:
    # With the source in it, a file that passes from one source to another is two items.
    return f"{source}\0{path}"
