"""Sessions by name, and which of them come from one another by forks and subagents."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from pensieve.app.sessions.catalog import Catalog
from pensieve.app.sessions.session import Session, sessions_of


class Kin:
    """For one request. It reads only the sessions that are asked for, however many there are."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._sessions: dict[str, Session | None] = {}
        self._founders: dict[str, str] = {}

    def session(self, name: str) -> Session | None:
        if name not in self._sessions:
            which = "kind = 'session' AND agent = ? AND id = ?"
            rows = self._catalog.rows(which, *name.split("/", 1))
            self._sessions[name] = next(iter(sessions_of(rows)), None)
        return self._sessions[name]

    def founder(self, name: str) -> str:
        """Return the earliest ancestor that is named, whose own transcript may be unknown."""
        if name not in self._founders:
            founder, seen = name, set()
            while founder not in seen and (parent := self._parent(founder)):
                seen.add(founder)
                founder = parent
            self._founders[name] = founder
        return self._founders[name]

    def family(self, founder: str) -> dict[str, Session]:
        names = sorted(self._with_descendants([founder], lambda _: True))
        return {name: session for name in names if (session := self.session(name))}

    def with_subagents(self, names: Iterable[str]) -> set[str]:
        return self._with_descendants(names, lambda each: each.first.head.relation == "subagent")

    def _with_descendants(
        self, names: Iterable[str], counts: Callable[[Session], bool]
    ) -> set[str]:
        found = set(names)
        waiting = list(found)
        for parent in waiting:
            for name in self._children.get(parent, set()) - found:
                session = self.session(name)
                if session and self._parent(name) == parent and counts(session):
                    found.add(name)
                    waiting.append(name)
        return found

    def _parent(self, name: str) -> str | None:
        session = self.session(name)
        first = session.first if session else None
        return f"{first.agent}/{first.parent}" if first and first.parent else None

    @cached_property
    def _children(self) -> dict[str, set[str]]:
        """By any of their transcripts, though only a session's first one says whose it is."""
        children = defaultdict(set)
        query = "SELECT agent, id, parent FROM sessions WHERE kind = 'session' AND parent != ''"
        for agent, id, parent in self._catalog.read(query):
            children[f"{agent}/{parent}"].add(f"{agent}/{id}")
        return children
