"""What the threads ask of the connections: tickets to read again, and items for a repo's scope."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pensieve.app.connections.stock import Snapshot, Stock
from pensieve.app.source import connection_id, item_id
from pensieve.app.threads.board import Board, Item
from pensieve.app.threads.keeper import Keeper
from pensieve.core.paths import relative
from pensieve.search.items import item_key

_PATIENCE_SECONDS = 20
_MOST_REMEMBERED = 100

Held = Mapping[str, frozenset[int]]
"""For each source, some of its items."""


class Joins:
    def __init__(self, stock: Stock, keeper: Keeper) -> None:
        self._stock, self._keeper = stock, keeper
        self._keys: tuple[Board, list[str]] | None = None
        self._unknown: tuple[list[str], Snapshot, list[str]] | None = None
        self._held: dict[tuple[str, ...], tuple[Board, Snapshot, Held]] = {}

    def catch_up(self) -> None:
        self._stock.refresh()
        self._keeper.wait(_PATIENCE_SECONDS)

    def keys_for(self, connection: str) -> list[str]:
        """Return the keys on unfinished threads, less those that are plainly another tracker's."""
        projects = self._stock.now.projects
        others = set().union(*projects.values()) - projects.get(connection, set())
        return [key for key in self._open_keys() if key.rpartition("-")[0] not in others]

    def unknown_to(self, connection: str) -> set[str]:
        """Return those of its own projects that have never been collected."""
        keys, now, known = self._open_keys(), self._stock.now, self._unknown
        # The schedule asks each second.
        if known is None or known[0] is not keys or known[1] is not now:
            known = self._unknown = (keys, now, [key for key in keys if key not in now.by_key])
        own = now.projects.get(connection, ())
        return {key for key in known[2] if key.rpartition("-")[0] in own}

    def held_in(self, bounds: Sequence[str]) -> Held:
        """Return the items of the threads in some folders."""
        board, now, place = self._keeper.board, self._stock.now, tuple(bounds)
        if not now.items:
            return {}
        if (known := self._held.get(place)) and known[0] is board and known[1] is now:
            return known[2]
        found = defaultdict(set)
        for item in board.items.values():
            for name, path in _files(item, now) if _is_within(item, place) else ():
                source = connection_id(name)
                found[source].add(item_key(item_id(source, os.path.basename(path))))
        held = {source: frozenset(keys) for source, keys in found.items()}
        if len(self._held) >= _MOST_REMEMBERED:
            self._held.clear()
        self._held[place] = (board, now, held)
        return held

    def _open_keys(self) -> list[str]:
        board = self._keeper.board
        if (known := self._keys) is None or known[0] is not board:
            unfinished = filter(_is_unfinished, board.items.values())
            keys = dict.fromkeys(t.key for each in unfinished for t in each.evidence.tickets)
            known = self._keys = (board, list(keys))
        return known[1]


def _is_unfinished(item: Item) -> bool:
    """A session's thread that only looks closed may yet be held open by its ticket."""
    is_pending = bool(item.story.sessions) and item.verdict.set_by == "auto"
    return not item.evidence.is_closed and (item.verdict.state != "complete" or is_pending)


def _is_in_every_repo(item: Item) -> bool:
    """A to-do is, until its project has a repo."""
    return not (item.story.cwd or item.story.sessions)


def _is_within(item: Item, bounds: tuple[str, ...]) -> bool:
    if not (item.evidence.tickets or item.evidence.mentions):
        return False
    if _is_in_every_repo(item):
        return True
    places = (item.story.cwd, *(each.root for each in item.evidence.findings))
    return any(relative(place, folder) is not None for place in places for folder in bounds)


def _files(item: Item, now: Snapshot) -> Iterator[tuple[str, str]]:
    for ticket in item.evidence.tickets:
        yield from ((each.connection, each.path) for each in now.by_key.get(ticket.key, ()))
    for mention in item.evidence.mentions:
        if not (mention.is_private and _is_in_every_repo(item)):
            yield mention.source, mention.path
