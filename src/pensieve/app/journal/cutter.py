"""Finds the sessions that have come to a pause, and makes a part of what is new in each."""

import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from itertools import takewhile
from math import inf

from pensieve.app.journal.outbox import Outbox, Part
from pensieve.app.journal.privacy import is_private
from pensieve.app.sessions.access import Access, Sight
from pensieve.app.sessions.catalog import Catalog
from pensieve.app.sessions.session import Session
from pensieve.app.views import Caller, Views
from pensieve.core.settings import Settings
from pensieve.memory.journal.entries import body_of, heading_of, page_title
from pensieve.memory.journal.facts import facts_of, plain_entry
from pensieve.sources.transcripts.events import Event

QUIET_SECONDS = 600

_LATELY = """SELECT agent, id, max(updated) FROM sessions
    WHERE kind = 'session' AND updated > ? GROUP BY agent, id"""
_TURN_AT = "SELECT max(turn) FROM turns WHERE number = ? AND time <= ?"


def session_of(sight: Sight, subject: str) -> Session | None:
    agent, _, id = subject.partition("/")
    return next(iter(sight.sessions("id = ? AND agent = ?", id, agent)), None)


def _events_from(session: Session, catalog: Catalog, moment: float) -> Iterator[tuple[int, Event]]:
    """Begin with the turn that was under way. What a fork copied is its parent's to tell."""
    ((turn,),) = catalog.read(_TURN_AT, session.first.number, moment)
    return session.events(catalog, max(turn or 1, session.first.inherited + 1))


def events_between(
    session: Session, catalog: Catalog, after: float, until: float
) -> Iterator[tuple[int, Event]]:
    events = _events_from(session, catalog, after)
    return ((number, event) for number, event in events if after < event.time <= until)


class Cutter:
    def __init__(
        self, outbox: Outbox, access: Access, views: Views, settings: Callable[[], Settings]
    ) -> None:
        self._outbox, self._access, self._views, self._settings = outbox, access, views, settings

    def cut(self, hurried: Mapping[str, float] | None, *, has_engine: bool) -> float | None:
        """Return when the next session goes quiet, or None while sessions are still being read.

        Those in `hurried`, or all if it is None, are not waited for. It has the time at which each
        paused, since one may be in the middle of its next turn by now.
        """

        def cut_all(sight: Sight) -> float | None:
            if sight.indexing:
                return None
            marks, now, due = self._outbox.marks(), time.time(), inf
            for agent, id, updated in sight.store.catalog.read(
                _LATELY, min([inf, *marks.values()])
            ):
                subject = f"{agent}/{id}"
                if updated <= (after := max(marks.get(agent, inf), marks.get(subject, 0))):
                    continue
                # One from a machine whose clock is ahead would never seem to go quiet.
                is_quiet = abs(now - updated) >= QUIET_SECONDS
                paused = inf if is_quiet or hurried is None else hurried.get(subject, -inf)
                if paused < updated:
                    due = min(due, updated + QUIET_SECONDS)
                if paused > after and (session := session_of(sight, subject)):
                    times = (marks.get(agent, inf), after, until := min(session.updated, paused))
                    self._outbox.mark(subject, until, self._part(sight, session, times, has_engine))
            return due

        return self._access.look(self._views.of(Caller("all")), cut_all)

    def _part(
        self, sight: Sight, session: Session, times: tuple[float, float, float], has_engine: bool
    ) -> Part | None:
        """`times` are when the journal was switched on, and when the part begins and ends."""
        first, (switched_on, after, until) = session.first, times
        cwd, project = first.head.cwd, sight.projects.of(first.head.cwd)
        folders = (cwd, session.rows[-1].head.last_cwd, project.root)
        # What a subagent did is told by its parent.
        if first.head.relation == "subagent" or is_private(self._settings(), *folders):
            return None
        events = events_between(session, sight.store.catalog, after, until)
        facts = facts_of((event for _, event in events), cwd)
        # An agent compacts in the middle of a turn, so the prompt may be in the part before.
        under_way = takewhile(
            lambda event: event.time <= after,
            (event for _, event in _events_from(session, sight.store.catalog, after)),
        )
        asked = facts_of((event for event in under_way if event.time > switched_on), cwd).prompts
        body = body_of(plain_entry(facts, session.title, asked))
        if not (body or (has_engine and facts.last_words)):
            return None
        at = datetime.fromtimestamp(min(until, time.time()))
        page, heading = page_title(at), heading_of(at, cwd, first.id)
        place = (secrets.token_hex(5), f"{first.agent}/{first.id}", cwd, after, until)
        return Part(*place, page, heading, body, is_final=not has_engine)
