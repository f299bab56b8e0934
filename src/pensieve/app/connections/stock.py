"""What the connections that are on hold, in the forms that search, threads and people take."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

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

SESSIONS = "sessions"


@dataclass(frozen=True, slots=True)
class Snapshot:
    of: tuple[int, tuple[str, ...]]
    """The store's revision, and the connections that are on."""
    items: list[Kept]
    tickets: tuple[Ticket, ...]
    by_key: dict[str, list[Kept]]
    """Each ticket's copies, from however many connections."""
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
        """A switch shows at once."""
        last = self._snapshot
        return last if last and last.of[1] == self._names_on() else self.refresh()

    def refresh(self) -> Snapshot:
        with self._lock:
            of, last = (self._store.revision, self._names_on()), self._snapshot
            if last is None or last.of != of:
                last = self._snapshot = self._take(of, last.tickets if last else ())
            return last

    def refresh_if_far_behind(self) -> None:
        """Ever more seldom as it grows, since each refresh has the threads arranged again."""
        if self._store.revision - (last := self.now).of[0] > len(last.items) // 2:
            self.refresh()

    def _names_on(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.on())

    def _take(self, of: tuple[int, tuple[str, ...]], earlier: tuple[Ticket, ...]) -> Snapshot:
        kept = {name: self._store.kept(name) for name in self._store.names()}
        seen = kept.pop(SESSIONS, [])
        items = [each for name in of[1] for each in kept.get(name, ())]
        by_key: dict[str, list[Kept]] = {}
        projects: dict[str, set[str]] = {name: set() for name in of[1]}
        others = []
        for each in items:
            if ticket := each.item.ticket:
                by_key.setdefault(ticket.key, []).append(each)
                projects[each.connection].add(ticket.project)
            else:
                others.append((_mention(each), each.mentions))
        # What a session saw is old news: it joins by its link alone, where nothing fresher has it.
        fresher = {each.item.url for each in items}
        only_seen = [each for each in seen if each.item.url not in fresher]
        if SESSIONS in of[1]:
            items += seen
            others += [(_mention(each), ()) for each in only_seen if each.item.url]
        # A link stays private while its connection is off.
        private = [e.item.url for e in chain(only_seen, *kept.values()) if e.item.private]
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
