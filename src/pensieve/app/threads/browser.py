"""Lists threads, and gives one, or a branch's, as a record or as a page."""

import os
import re
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

import msgspec
from msgspec.structs import replace

from pensieve.app.sessions.access import SHORTEST_ID, Access, Sight
from pensieve.app.sessions.projects import Projects
from pensieve.app.threads.board import Board, Group, Item
from pensieve.app.threads.brief import thread_text
from pensieve.app.threads.clashes import Clashes, Touch
from pensieve.app.threads.keeper import Keeper
from pensieve.app.views import Caller, View, Views
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.core.paths import real, relative
from pensieve.core.text import encodable
from pensieve.search.query import moment
from pensieve.threads import page, plans
from pensieve.threads.card import Clash, Cluster, Thread
from pensieve.threads.coverage import Seals, coverage_of
from pensieve.threads.describe import describe, rfc3339, timeline
from pensieve.threads.evidence import Evidence, State
from pensieve.threads.related import related_to
from pensieve.threads.sharing import shared
from pensieve.threads.states import LABELS, Entry, decide, state_named
from pensieve.threads.story import Story

SHOWN_STATES: tuple[State, ...] = ("open", "todo", "thoughts", "loose_ends")
_PATIENCE_SECONDS = 2
_LONGEST_REASON, _MOST_CLASHES = 500, 20


@dataclass(frozen=True, slots=True)
class Listing:
    items: list[Item]
    total: int
    counts: dict[State, int]
    """Of every state, after the other filters."""
    left_out: int
    is_current: bool

    def json(self) -> bytes:
        """Each thread is already encoded, which is most of what a long list would cost."""
        threads = [msgspec.Raw(item.json) for item in self.items]
        facts = {"total": self.total, "counts": self.counts, "left_out": self.left_out}
        return msgspec.json.encode({"threads": threads, **facts, "current": self.is_current})


@dataclass(frozen=True, slots=True)
class Subject:
    """What an id stands for: one thread, or a branch's threads as one."""

    story: Story
    evidence: Evidence
    thread: Thread
    members: list[Item]


class Seen:
    """The board as one request sees it."""

    def __init__(
        self, board: Board, view: View, sight: Sight, clashes: Clashes, *, is_current: bool
    ) -> None:
        self._clashes, self._outcomes = clashes, sight.outcomes
        self.board, self._view, self._reach = board, view, sight.reach
        self.is_current = is_current and not sight.indexing

    def shows(self, item: Item) -> bool:
        story = item.story
        if story.sessions:
            return self._reach.holds(story.agent, story.cwd)
        # A to-do that has no repo yet may be for this one, unless the user drew the bounds.
        return self._view.allows(story.cwd) or (not story.cwd and self._view.name == "auto")

    def items(self) -> Iterator[Item]:
        return filter(self.shows, self.board.items.values())

    def find(self, id: str) -> Item | Group:
        """Take a thread's id, a session's id or the start of it, a ticket's key, or a branch."""
        id, board = id.strip().removeprefix("session:"), self.board
        if not (id and id.isprintable()):
            raise InvalidRequestError(f"{id!r} is not a thread's id.")
        key = id.removeprefix("t:").upper()
        exact = board.items.get(id) or board.groups.get(id) or board.items.get(f"t:{key}")
        candidates = [exact] if exact else self._by_session(id) or self._by_name(id, key)
        visible = [each for each in candidates if self._is_visible(each)]
        if len(visible) > 1:
            names = (each.id if isinstance(each, Group) else each.story.id for each in visible[:3])
            raise InvalidRequestError(
                f"{id} fits {len(visible)} threads, such as {', '.join(names)}."
            )
        if visible:
            return visible[0]
        if candidates:
            raise OutOfScopeError(f"The thread {id} is outside this scope.")
        reading = " Threads are still being built." * (not self.is_current)
        raise NotFoundError(
            f"There is no thread {id}. `pensieve threads --all` lists them.{reading}"
        )

    def members(self, group: Group) -> list[Item]:
        return list(filter(self.shows, (self.board.items[id] for id in group.members)))

    def subject(self, id: str) -> Subject:
        if isinstance(found := self.find(id), Item):
            return Subject(found.story, found.evidence, self.detail(found), [found])
        members, now = self.members(found), time.time()
        holder = next((each for each in members if each.story.id == found.holder), members[0])
        evidence = plans.joined([each.evidence for each in members], found.root, found.branch)
        story = holder.story
        thread = describe(story, evidence, decide(evidence, now), (), None, now)
        sessions = [each for item in members for each in item.story.sessions]
        thread = replace(thread, id=found.id, sessions=sessions, timeline=timeline(story, evidence))
        return Subject(story, evidence, thread, members)

    def detail(self, item: Item) -> Thread:
        others = [(each.story, each.evidence) for each in self.items()]
        outcome = self._outcomes.of(item.story.subject)
        touches = () if item.evidence.is_closed else self._clashes.of(item.story.subject)
        return replace(
            item.thread(),
            timeline=timeline(item.story, item.evidence),
            related=related_to(item.story, item.evidence, others),
            files=list(item.story.files),
            outcome=outcome.label if outcome else None,
            outcome_reason=outcome.reason if outcome else "",
            clashes=[self._clash(each, item.story) for each in touches[:_MOST_CLASHES]],
        )

    def _clash(self, touch: Touch, story: Story) -> Clash:
        """A session that is out of scope, or has not been read yet, is given without its title."""
        others = (each.story for each in self.items() if each.story.subject == touch.session)
        other = max(others, key=lambda each: each.started, default=Story("", ""))
        name, (agent, _, id) = relative(touch.path, story.cwd), touch.session.partition("/")
        when = rfc3339(touch.time)
        return Clash(touch.path, name or touch.path, agent, id, when, other.id, other.title)

    def _is_visible(self, found: Item | Group) -> bool:
        return self.shows(found) if isinstance(found, Item) else bool(self.members(found))

    def _by_session(self, id: str) -> list[Item | Group]:
        """Of a session's threads the latest is meant, unless the id has a number after a `~`."""
        start, _, number = id.rpartition(":")[2].lower().partition("~")
        found: dict[str, Item] = {}
        for item in sorted(self.board.items.values(), key=lambda each: each.story.started):
            story = item.story
            fits = (
                s.lower() == start or (len(start) >= SHORTEST_ID and s.lower().startswith(start))
                for s in story.sessions
            )
            if any(fits) and number in ("", story.id.partition("~")[2] or "1"):
                found[story.sessions[0]] = item
        return list(found.values())

    def _by_name(self, id: str, key: str) -> list[Item | Group]:
        groups = self.board.groups.values()
        if found := [each for each in groups if id in (each.branch, each.id[2:])]:
            here = self._view.home or ""
            return [each for each in found if relative(here, each.root) is not None] or list(found)
        items = self.board.items.values()
        joined = [each for each in items if any(t.key == key for t in each.evidence.tickets)]
        return [max(joined, key=lambda each: each.evidence.last_activity)] if joined else []


class Browser:
    def __init__(
        self,
        keeper: Keeper,
        access: Access,
        views: Views,
        projects: Projects,
        seals: Seals,
        clashes: Clashes,
    ) -> None:
        self._keeper, self._access, self._views, self._projects = keeper, access, views, projects
        self._seals, self._clashes = seals, clashes

    def look(self, caller: Caller, wait: float | None = None) -> Seen:
        view = self._views.of(caller)
        sight = self._access.look(view, lambda sight: sight, wait)
        is_current = self._keeper.wait(_PATIENCE_SECONDS if wait is None else wait)
        return Seen(self._keeper.board, view, sight, self._clashes, is_current=is_current)

    def threads(
        self,
        caller: Caller,
        *,
        states: Collection[str] = SHOWN_STATES,
        repo: str | None = None,
        project: str | None = None,
        since: str | None = None,
        limit: int | None = None,
        wait: float | None = None,
    ) -> Listing:
        if limit is not None and limit < 1:
            raise InvalidRequestError("The limit must be 1 or more.")
        names = [name for each in states for name in each.split(",") if name.strip()]
        wanted = set(LABELS if "all" in map(str.lower, names) else map(state_named, names))
        start, seen = moment(since) if since else 0, self.look(caller, wait)
        folders = self._projects.folders_chosen(repo, project)
        roots = {self._projects.of(cwd).root for cwd in folders or ()}
        found = [
            item
            for item in seen.items()
            if (not start or item.evidence.last_activity >= start)
            and (folders is None or item.story.cwd in folders or _is_in(item, roots))
        ]
        counts = dict.fromkeys(LABELS, 0)
        for item in found:
            counts[item.verdict.state] += 1
        found = [item for item in found if item.verdict.state in wanted]
        return Listing(found[:limit], len(found), counts, seen.board.left_out, seen.is_current)

    def thread(self, id: str, caller: Caller, wait: float | None = None) -> Thread:
        subject = self.look(caller, wait).subject(id)
        return self._covered(subject.thread, subject.members)

    def cluster(self, id: str, caller: Caller, wait: float | None = None) -> Cluster:
        seen = self.look(caller, wait)
        if isinstance(found := seen.find(id), Item):
            if not found.seat:
                raise NotFoundError(f"The thread {id} has no branch of its own, and so no cluster.")
            found = seen.board.groups[found.seat.id]
        members = seen.members(found)
        evidence = plans.joined([each.evidence for each in members], found.root, found.branch)
        shares = {e.story.id: round(found.shares.get(e.story.id, 0), 3) for e in members}
        return Cluster(
            id=found.id,
            project=os.path.basename(found.root),
            branch=found.branch,
            holder=max(shares, key=lambda id: found.shares.get(id, 0)),
            uncommitted=sum(each.uncommitted_count for each in evidence.findings[0].folders),
            threads=list(map(seen.detail, members)),
            shares=shares,
            ship=plans.ship_plan(evidence),
            discard=plans.discard_plan(evidence),
        )

    def set_state(
        self, id: str, state: str, caller: Caller, by: Literal["user", "agent"], reason: str = ""
    ) -> Thread:
        """`auto` hands the thread back to its evidence. A branch's id sets all its threads."""
        chosen = None if state.strip().lower() == "auto" else state_named(state)
        reason = " ".join(encodable(reason).split())[:_LONGEST_REASON]
        subject, now = self.look(caller).subject(id), time.time()
        for item in subject.members:
            auto = decide(item.evidence, now)
            facts = (item.evidence.last_activity, auto.state == "complete")
            if chosen:
                entry = Entry(now, chosen, by, reason or f"Set by hand. {auto.why}", *facts)
            else:
                entry = Entry(now, auto.state, "auto", auto.why, *facts)
            self._keeper.record(item.story.id, entry)
        return self.thread(subject.members[0].story.id, caller)

    def export(
        self,
        id: str,
        caller: Caller,
        form: str,
        *,
        is_shared: bool,
        ask: str = "",
        wait: float | None = None,
    ) -> str:
        """`form` is `html`, `json` or `agent`. A branch's page has each of its threads."""
        # Whatever asks something of a reader is meant for another person.
        is_shared, seen = is_shared or bool(ask), self.look(caller, wait)
        subject = seen.subject(id)
        is_many = form == "html" and len(subject.members) > 1
        parts = [(subject.thread, subject.members)]
        parts = [(seen.detail(each), [each]) for each in subject.members] if is_many else parts
        threads = [
            self._shared(each, ask) if is_shared else self._covered(each, members)
            for each, members in parts
        ]
        if form == "html":
            whole = self._shared(subject.thread) if is_shared else subject.thread
            title = whole.id[2:] if is_many else threads[0].title
            return page.render(title, threads, threads if is_many else threads[0])
        return (
            thread_text(threads[0]) if form == "agent" else msgspec.json.encode(threads[0]).decode()
        )

    def save_page(self, id: str, caller: Caller, *, is_shared: bool, ask: str = "") -> str:
        """Write the page into ~/Downloads under a new name, and return its path."""
        thread = self.thread(id, caller)
        text = self.export(thread.id, caller, "html", is_shared=is_shared, ask=ask)
        label = (self._shared(thread) if is_shared else thread).label
        name = "-".join(["thread", *re.findall(r"[^\W_]+", label.lower())])[:60]
        os.makedirs(folder := real("~/Downloads"), exist_ok=True)
        for number in count(1):
            path = os.path.join(folder, f"{name}{f'-{number}' * (number > 1)}.html")
            try:
                with open(path, "x", encoding="utf-8") as file:
                    file.write(text)
            except FileExistsError:
                continue
            except OSError as error:
                raise InvalidRequestError(f"Cannot write {path}: {error.strerror}.") from None
            break
        return path

    def _covered(self, thread: Thread, members: list[Item]) -> Thread:
        deeds = sorted((d for each in members for d in each.story.commits), key=lambda d: d.time)
        return replace(thread, coverage=coverage_of(deeds, thread.sessions, self._seals))

    def _shared(self, thread: Thread, ask: str = "") -> Thread:
        return shared(thread, ask, self._keeper.context.is_private)


def _is_in(item: Item, roots: set[str]) -> bool:
    return item.story.cwd in roots or any(each.root in roots for each in item.evidence.findings)
