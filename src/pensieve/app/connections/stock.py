"""What the connections that are on hold, in the forms that search, threads and people take."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from pensieve.app.connections.collecting.standing import Standings
from pensieve.app.connections.registry import Connection, Registry
from pensieve.app.source import Source
from pensieve.core.paths import DataFolder
from pensieve.sources.connections.storage.mirror import folder_of
from pensieve.sources.connections.storage.store import Kept, Store
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.context import Context
from pensieve.threads.evidence import Mention

SESSIONS = "sessions"


class Basis(NamedTuple):
    revision: int
    names_on: tuple[str, ...]
    not_found: frozenset[str]
    """Keys that a tracker was asked for and did not have."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    of: Basis
    items: list[Kept]
    tickets: tuple[Ticket, ...]
    by_key: dict[str, list[Kept]]
    """Each ticket's copies, from however many connections."""
    projects: dict[str, set[str]]
    """The ticket projects that each connection has shown, whether or not it is on."""
    context: Context


class Stock:
    """Items show in it when `refresh` is called, so a long collection does not churn threads."""

    def __init__(
        self, data: DataFolder, registry: Registry, store: Store, standings: Standings
    ) -> None:
        self._data, self._registry, self._store = data, registry, store
        self._standings = standings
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
        return last if last and last.of.names_on == self._names_on() else self.refresh()

    def refresh(self) -> Snapshot:
        with self._lock:
            asked = (self._standings.of(name).asked for name in self._store.names())
            of = Basis(self._store.revision, self._names_on(), frozenset(chain(*asked)))
            last = self._snapshot
            if last is None or last.of != of:
                last = self._snapshot = self._take(of, last.tickets if last else ())
            return last

    def refresh_if_far_behind(self) -> None:
        """Ever more seldom as it grows, since each refresh has the threads arranged again."""
        if self._store.revision - (last := self.now).of.revision > len(last.items) // 2:
            self.refresh()

    def _names_on(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.on())

    def _take(self, of: Basis, earlier: tuple[Ticket, ...]) -> Snapshot:
        kept = {name: self._store.kept(name) for name in self._store.names()}
        seen = kept.pop(SESSIONS, [])
        items = [each for name in of.names_on for each in kept.get(name, ())]
        by_key: dict[str, list[Kept]] = {}
        projects = {
            name: {each.item.ticket.project for each in its if each.item.ticket}
            for name, its in kept.items()
        }
        others = []
        for each in items:
            if ticket := each.item.ticket:
                by_key.setdefault(ticket.key, []).append(each)
            else:
                others.append((_mention(each), each.mentions))
        # What a session saw is old news: it joins by its link alone, where nothing fresher has it.
        fresher = {each.item.url for each in items}
        only_seen = [each for each in seen if each.item.url not in fresher]
        if SESSIONS in of.names_on:
            items += seen
            others += [(_mention(each), ()) for each in only_seen if each.item.url]
        # A link stays private while its connection is off.
        private = [e.item.url for e in chain(only_seen, *kept.values()) if e.item.private]
        tickets = _tickets(chain(*kept.values()), of)
        # The same object, so that the threads need not compare them again.
        tickets = earlier if tickets == earlier else tickets
        return Snapshot(of, items, tickets, by_key, projects, Context(others, private))


def _tickets(kept: Iterable[Kept], of: Basis) -> tuple[Ticket, ...]:
    """Those of a connection that is off are among them, or their threads would close for good."""
    copies: dict[str, list[Ticket]] = {}
    for each in kept:
        if ticket := each.item.ticket:
            is_on = each.connection in of.names_on
            copy = ticket if is_on else replace(ticket, is_dormant=True)
            copies.setdefault(ticket.key, []).append(copy)
    not_found = map(Ticket, sorted(of.not_found - copies.keys()))
    return (*map(_one_ticket, copies.values()), *not_found)


def _one_ticket(copies: list[Ticket]) -> Ticket:
    """The latest reading holds. Of two as late, one may not have known who the user is."""
    latest = max(copies, key=lambda t: (not t.is_dormant, t.updated, t.is_mine, t.is_done))
    is_private = any(each.is_private for each in copies)
    return latest if latest.is_private == is_private else replace(latest, is_private=True)


def _mention(kept: Kept) -> Mention:
    item = kept.item
    title = item.title or item.place or item.kind
    facts = (item.url, item.updated, item.private)
    return Mention(item.kind, title, kept.connection, kept.path, *facts)
