"""Turns sessions into stories, again only for those that have changed."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import partial

from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.session import Session, sessions_of
from pensieve.app.sessions.shelf import Shelf
from pensieve.app.sessions.store import Store
from pensieve.app.threads.places import Places
from pensieve.app.threads.traces import Traces, Version
from pensieve.threads.ledger import Closure, Ledger
from pensieve.threads.story import Story, stories_of
from pensieve.threads.trace import Standing, Trace, extended

MOST_SESSIONS = 3000
"""Threads are held in memory. An older session keeps its thread only if that was unfinished."""
_MOST_DEPTH = 20


class Stories:
    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self.by_id: dict[str, Story] = {}
        self.left_out = 0
        """Sessions in temporary folders, and those past the limit."""
        self._told: dict[str, tuple[object, list[Story]]] = {}
        self._checkouts: dict[str, tuple[bool, set[str]]] = {}
        """Whether each folder was a checkout, and the sessions that depend on that."""

    def retell(self, threads: Collection[str]) -> None:
        for id in threads:
            self._told.pop(id, None)
            self._told.pop(id.rpartition("~")[0], None)

    def check_folders(self) -> bool:
        """Tell whether a session's folder has come or gone, or become a repo."""
        changed = [root for root, (was, _) in self._checkouts.items() if _is_checkout(root) != was]
        for root in changed:
            self.retell(self._checkouts.pop(root)[1])
        return bool(changed)

    def read(
        self,
        store: Store,
        shelf: Shelf,
        ledger: Ledger,
        is_stopping: Callable[[], bool],
    ) -> None:
        # Versions first: a session that grows in between is then read again next time.
        query = "SELECT number, generation, inherited, position FROM sessions"
        versions = {row[0]: row for row in store.catalog.read(query)}
        rows = [row for row in store.catalog.rows("kind = 'session'") if row.number in versions]
        places, told, self.left_out = Places(self._projects), {}, 0
        families, closures = _families(sessions_of(rows)), ledger.closures
        if len(families) > MOST_SESSIONS:
            unfinished = {
                id.partition("~")[0]
                for id, history in ledger.history.items()
                if history[-1].state in ("open", "loose_ends")
            }
            by_age = sorted(families, key=lambda id: -max(s.updated for s in families[id]))
            for id in set(by_age[MOST_SESSIONS:]) - unfinished:
                del families[id]
                self.left_out += 1
        with Traces(store) as traces:
            for id, family in families.items():
                if is_stopping():
                    return
                each_version = [tuple(versions[row.number] for row in s.rows) for s in family]
                files = [shelf.by_number.get(row.number) for row in family[0].rows]
                present = [each.path for each in files if each and each.state == "present"]
                key = (each_version, present[-1:], family[0].title)
                if (known := self._told.get(id)) is None or known[0] != key:
                    whole = _whole(id, family, present)
                    members = list(zip(family, each_version, strict=True))
                    known = (key, self._tell(whole, members, store, traces, places, closures))
                told[id] = self._told[id] = known
                self.left_out += known[1] is _LEFT_OUT
        self._told = told
        self.by_id = {story.id: story for _, stories in told.values() for story in stories}

    def _tell(
        self,
        whole: Story,
        family: list[tuple[Session, Version]],
        store: Store,
        traces: Traces,
        places: Places,
        closures: Mapping[str, Closure],
    ) -> list[Story]:
        if places.is_left_out(whole.cwd):
            return _LEFT_OUT
        found = [traces.of(session, version) for session, version in family]
        after = partial(_standing_after, store, family[0][0])
        stories = list(stories_of(whole, found, closures, places.locate, after))
        for story in stories:
            roots = {root for work in story.works.values() for root in work.checkouts}
            roots |= {home.root for home in story.works}
            if story.outside and os.path.isabs(story.cwd) and story.cwd.isprintable():
                roots.add(story.cwd)
            for root in roots:
                if root not in self._checkouts:
                    self._checkouts[root] = (_is_checkout(root), set())
                self._checkouts[root][1].add(whole.id)
        return stories


_LEFT_OUT: list[Story] = []


def _is_checkout(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git")


def _families(sessions: list[Session]) -> dict[str, list[Session]]:
    """By thread id, each session and then the subagents below it."""
    by_name = {(each.first.agent, each.first.id): each for each in sessions}
    families: defaultdict[str, list[Session]] = defaultdict(list)
    for session in sorted(sessions, key=lambda each: each.first.head.started):
        top = session
        for _ in range(_MOST_DEPTH):
            is_subagent = top.first.head.relation == "subagent"
            if not (is_subagent and (parent := by_name.get((top.first.agent, top.first.parent)))):
                break
            top = parent
        family = families[f"s:{top.first.agent}:{top.first.id}"]
        family.insert(0 if session is top else len(family), session)
    return families


def _whole(id: str, family: list[Session], files: list[str]) -> Story:
    first = family[0].first
    is_subagent = first.head.relation == "subagent"
    return Story(
        id=id,
        title=family[0].title,
        cwd=first.head.cwd,
        agent=first.agent,
        sessions=tuple(each.first.id for each in family),
        parent="" if is_subagent else first.parent,
        transcript=files[-1] if files else "",
        is_archived=not files,
        can_resume=not is_subagent,
        started=first.head.started,
        updated=max(each.updated for each in family),
    )


def _standing_after(store: Store, session: Session, turn: int) -> Standing:
    return extended(Trace(turn=turn), session.events(store.catalog, turn, turn), 0).standing
