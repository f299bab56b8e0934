"""What the connections that are on hold, in the forms that search, threads and people take."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from pensieve.app.connections.registry import Connection, Registry
from pensieve.app.source import Source
from pensieve.core.paths import DataFolder
from pensieve.sources.connections.items import Collected
from pensieve.sources.connections.mirror import folder_of
from pensieve.sources.connections.store import Kept, Store
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.context import Context
from pensieve.threads.evidence import Mention


@dataclass(frozen=True, slots=True)
class Snapshot:
    of: object
    items: list[Kept]
    tickets: tuple[Ticket, ...]
    by_key: dict[str, list[Kept]]
    """Each ticket's copies, without those that were only seen in a session."""
    projects: dict[str, set[str]]
    """The ticket projects that each connection has shown."""
    context: Context


class Stock:
    """Items show in it when `refresh` is called, so a long collection does not churn threads."""

    def __init__(self, data: DataFolder, registry: Registry, store: Store) -> None:
        self._data, self._registry, self._store = data, registry, store
        self._lock = threading.RLock()
        self._listed: tuple[object, dict[str, Connection]] | None = None
        self._snapshot: Snapshot | None = None

    def connections(self) -> dict[str, Connection]:
        known = self._registry.all()
        if (listed := self._listed) is None or listed[0] is not known:
            listed = self._listed = (known, {each.name: each for each in known})
        return listed[1]

    def on(self) -> list[Connection]:
        return [each for each in self.connections().values() if each.is_on]

    def sources(self) -> list[Source]:
        return [
            Source(
                folder_of(self._data, name),
                "connection",
                "on" if each.is_on else "off",
                connection=name,
            )
            for name, each in self.connections().items()
            if each.is_on or self._store.count(name)
        ]

    @property
    def now(self) -> Snapshot:
        return self._snapshot or self.refresh()

    def refresh(self) -> Snapshot:
        with self._lock:
            live = {each.name: each.way != "sessions" for each in self.on()}
            of, last = (self._store.revision, live), self._snapshot
            if last is None or last.of != of:
                last = self._snapshot = self._take(of, live, last.tickets if last else ())
            return last

    def _take(self, of: object, live: dict[str, bool], earlier: tuple[Ticket, ...]) -> Snapshot:
        everything = [each for name in self._store.names() for each in self._store.kept(name)]
        items = [each for each in everything if each.connection in live]
        # A link stays private while its connection is off.
        private = [each.item.url for each in everything if each.item.private]
        by_key: dict[str, list[Kept]] = {}
        projects: dict[str, set[str]] = {name: set() for name in live}
        others = []
        for each in items:
            if not (ticket := each.item.ticket):
                others.append((_mention(each), each.mentions))
            elif live[each.connection]:
                by_key.setdefault(ticket.key, []).append(each)
                projects[each.connection].add(ticket.project)
        tickets = tuple(_one_ticket(copy.item for copy in copies) for copies in by_key.values())
        # The same object, so that the threads need not compare them again.
        tickets = earlier if tickets == earlier else tickets
        return Snapshot(of, items, tickets, by_key, projects, Context(others, private))


def _one_ticket(copies: Iterable[Collected]) -> Ticket:
    """The latest reading holds. Of two as late, one may not have known who the user is."""
    tickets = [each.ticket for each in copies if each.ticket]
    latest = max(tickets, key=lambda each: (each.updated, each.is_mine, each.is_done))
    is_private = any(each.is_private for each in tickets)
    return latest if latest.is_private == is_private else replace(latest, is_private=True)


def _mention(kept: Kept) -> Mention:
    item = kept.item
    title = item.title or item.place or item.kind
    facts = (item.url, item.updated, item.private)
    return Mention(item.kind, title, kept.connection, kept.path, *facts)
