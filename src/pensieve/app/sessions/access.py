"""What every request about sessions starts with: current data, and only what is in scope."""

import re
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import zstandard

from pensieve.app.freshness import PATIENCE_SECONDS, Progress
from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.reach import Reach, reach_of
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.sessions.session import Session, Summary, iso, sessions_of
from pensieve.app.sessions.shelf import Shelf
from pensieve.app.sessions.store import Store
from pensieve.app.sessions.summaries import Summaries
from pensieve.app.views import View
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.search.index import catching_panics
from pensieve.search.outcomes import Outcome, Outcomes

T = TypeVar("T")

SESSION_ID = re.compile(r"(session|memory):(.+?)(?::(\d{1,9})(?:\.(\d{1,9}))?)?")
"""A hit's id: its kind, the session, the turn, and which part of a long turn."""
SHORTEST_ID = 4
_REACHES_REMEMBERED = 100


@dataclass(frozen=True, slots=True)
class Sight:
    """The sessions as one request sees them."""

    store: Store
    shelf: Shelf
    projects: Projects
    reach: Reach
    indexing: Progress | None
    summaries: Summaries
    outcomes: Outcomes

    def sessions(self, where: str = "1", *values: object) -> list[Session]:
        rows = self.store.catalog.rows(f"kind = 'session' AND {where}", *values)
        return sessions_of(row for row in rows if self.reach.holds(row.agent, row.head.cwd))

    def find(self, id: str, kind: str = "session") -> Session:
        """Return the session with an id, or the only one whose id starts so."""
        if hit := SESSION_ID.fullmatch(id):
            id = hit[2]
        if not (id and id.isprintable()):
            raise InvalidRequestError(f"{id!r} is not a session's id.")
        catalog, both = self.store.catalog, (id, id.lower())
        rows = catalog.rows("id IN (?, ?) AND kind = ?", *both, kind)
        for start in both if len(id) >= SHORTEST_ID else ():
            rows = rows or catalog.rows("id > ?1 AND id < ?1 || '~~' AND kind = ?2", start, kind)
        found = sessions_of(row for row in rows if self.reach.holds(row.agent, row.head.cwd))
        if len(found) > 1:
            some = ", ".join(each.first.id for each in found[:3])
            raise InvalidRequestError(f"{len(found)} sessions start with {id}, such as {some}.")
        if found:
            return found[0]
        if any(row.agent in self.reach.agents for row in rows):
            raise OutOfScopeError(f"Session {id} is outside this scope.")
        reading = " Sessions are still being read." if self.indexing else ""
        raise NotFoundError(f"There is no {kind} {id}.{reading}")

    def file_of(self, session: Session) -> tuple[str, bool]:
        """Return a session's latest transcript, and whether all of them are gone."""
        for row in reversed(session.rows):
            if (transcript := self.shelf.by_number[row.number]).state == "present":
                return transcript.path, False
        return self.shelf.by_number[session.rows[-1].number].path, True

    def outcome(self, session: Session) -> Outcome | None:
        return self.outcomes.of(f"{session.first.agent}/{session.first.id}")

    def summary(self, session: Session) -> Summary:
        first, (path, is_archived) = session.first, self.file_of(session)
        outcome = self.outcome(session)
        return Summary(
            id=first.id,
            agent=first.agent,
            title=session.title,
            cwd=first.head.cwd or None,
            branch=session.branch,
            parent=first.parent or None,
            relation=first.head.relation or ("fork" if first.parent else None),
            archived=is_archived,
            project=self.projects.of(first.head.cwd).name,
            path=path,
            started=iso(first.head.started),
            updated=iso(session.updated),
            turns=session.turns,
            inherited_turns=first.inherited,
            outcome=outcome.label if outcome else None,
            outcome_reason=outcome.reason if outcome else None,
        )


class Access:
    def __init__(self, recorder: Recorder, projects: Projects, outcomes: Outcomes) -> None:
        self._recorder, self._projects, self._outcomes = recorder, projects, outcomes
        self._reaches: dict[object, Reach] = {}

    @property
    def is_on(self) -> bool:
        return bool(self._recorder.folders)

    def look(self, view: View, use: Callable[[Sight], T], wait: float | None = None) -> T:
        """Run something on current data. Only with `wait` does it sit through a first sync."""
        store = self._recorder.store
        try:
            with catching_panics():
                return use(self._sight(view, wait))
        except (sqlite3.Error, zstandard.ZstdError, ValueError, LookupError, OSError) as error:
            # The store may also have been replaced under this request.
            self._recorder.wait(PATIENCE_SECONDS, for_long_work=False)
            # SQLite's own check does not look within a value.
            is_garbled = isinstance(error, zstandard.ZstdError)
            if store is self._recorder.store and not (is_garbled or store.is_damaged()):
                raise
        self._recorder.rebuild(store)
        return use(self._sight(view, wait))

    def _sight(self, view: View, wait: float | None) -> Sight:
        recorder = self._recorder
        seconds = PATIENCE_SECONDS if wait is None else wait
        is_current = recorder.wait(seconds, for_long_work=wait is not None)
        progress = None if is_current else Progress(recorder.pipeline.done, recorder.pipeline.total)
        agents = tuple(recorder.lookout.folders if is_current else recorder.folders)
        key = (view.bounds, view.agents, agents, self._projects.revision)
        if (reach := self._reaches.get(key)) is None:
            if len(self._reaches) > _REACHES_REMEMBERED:
                self._reaches.clear()
            reach = self._reaches[key] = reach_of(view, agents, self._projects)
        known = (recorder.summaries, self._outcomes)
        return Sight(recorder.store, recorder.shelf, self._projects, reach, progress, *known)
