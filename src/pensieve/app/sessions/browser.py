"""Lists sessions, and gives one as facts, as turns, as Markdown or as it was archived."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import groupby, islice
from typing import Any

import msgspec

from pensieve.agents.registry import AGENTS, agent_named
from pensieve.app.freshness import Progress
from pensieve.app.sessions import markdown
from pensieve.app.sessions.access import Access, Sight
from pensieve.app.sessions.session import Session, Summary, iso
from pensieve.app.views import Caller, Views
from pensieve.core.errors import GitError, InvalidRequestError
from pensieve.search.query import moment
from pensieve.sources.git.checkout import find_root
from pensieve.sources.git.history import full_ids
from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.archive import Archive
from pensieve.sources.transcripts.formats import PARSERS
from pensieve.sources.transcripts.record import CommitMade, Facts, gather
from pensieve.sources.transcripts.turns import start_of
from pensieve.sources.transcripts.wording import searchable_text

_PAGE_BYTES = 2_000_000


@dataclass(frozen=True, slots=True)
class Listing:
    sessions: list[Summary]
    total: int
    """How many there are before the limit."""
    indexing: Progress | None


@dataclass(kw_only=True)
class Outline(Summary):
    children: list[str]
    """Its forks and subagents."""
    malformed_lines: int
    summary: str | None
    """A model wrote it."""
    summary_by: str | None
    summary_outdated: bool
    """The session has gone on since."""


@dataclass(kw_only=True)
class Detail(Facts, Outline):
    start_branch: str | None
    unknown_records: dict[str, int]
    replaced_bytes: int
    """What a rewrite of its file took out, which the archive still has."""


@dataclass(frozen=True, slots=True)
class TurnRecord:
    turn: int
    time: str
    inherited: bool
    events: list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class TurnPage:
    turns: list[TurnRecord]
    next: int | None
    """The `start` that goes on from here."""


@dataclass(frozen=True, slots=True)
class Matches:
    turns: list[int]


@dataclass(frozen=True, slots=True)
class TextPage:
    text: str
    next: int | None


class Browser:
    def __init__(self, access: Access, views: Views, archive: Archive) -> None:
        self._access, self._views, self._archive = access, views, archive

    def sessions(
        self,
        caller: Caller,
        *,
        repo: str | None = None,
        project: str | None = None,
        agent: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int | None = None,
        wait: float | None = None,
    ) -> Listing:
        """Newest first."""
        if limit is not None and limit < 1:
            raise InvalidRequestError("The limit must be 1 or more.")
        wanted = agent_named(agent) if agent else None
        if agent and not wanted:
            raise InvalidRequestError(
                f"There is no agent {agent!r}. Choose from {', '.join(AGENTS)}."
            )
        start, end = moment(since) if since else 0, moment(until, end=True) if until else 2**62

        def listed(sight: Sight) -> Listing:
            folders = sight.projects.folders_chosen(repo, project)
            found = [
                session
                for session in sight.sessions()
                if (folders is None or session.first.head.cwd in folders)
                and (wanted is None or session.first.agent == wanted.id)
                and start <= session.updated < end
            ]
            return Listing(list(map(sight.summary, found[:limit])), len(found), sight.indexing)

        return self._access.look(self._views.of(caller), listed, wait)

    def detail(self, id: str, caller: Caller, wait: float | None = None) -> Detail:
        return self._access.look(
            self._views.of(caller), lambda sight: self._detail(sight, sight.find(id)), wait
        )

    def outline(self, id: str, caller: Caller, wait: float | None = None) -> Outline:
        return self._access.look(
            self._views.of(caller), lambda sight: _outline(sight, sight.find(id)), wait
        )

    def turns(self, id: str, caller: Caller, start: int = 1, limit: int = 1000) -> TurnPage:
        def page(sight: Sight) -> TurnPage:
            session = sight.find(id)
            turns = [
                TurnRecord(
                    turn,
                    iso(start_of(events)),
                    turn <= session.first.inherited,
                    list(map(_as_json, events)),
                )
                for turn, events in islice(_a_page(sight, session, start), limit)
            ]
            return TurnPage(turns, _after(turns[-1].turn if turns else session.turns, session))

        return self._access.look(self._views.of(caller), page)

    def find(self, id: str, text: str, caller: Caller) -> Matches:
        """Return the turns that have a text, in any letter case, in what was said or done."""
        if not (wanted := text.strip().casefold()):
            raise InvalidRequestError("The text to find is empty.")

        def matches(sight: Sight) -> Matches:
            turns = groupby(sight.find(id).events(sight.store.catalog), lambda each: each[0])
            texts = ((turn, searchable_text(e for _, e in events)) for turn, events in turns)
            return Matches([turn for turn, both in texts if wanted in "\n".join(both).casefold()])

        return self._access.look(self._views.of(caller), matches)

    def markdown(self, id: str, caller: Caller, start: int = 1) -> TextPage:
        def page(sight: Sight) -> TextPage:
            session = sight.find(id)
            sections, last = [markdown.heading(sight.summary(session))] * (start == 1), start
            for last, events in _a_page(sight, session, start):
                sections.append(
                    markdown.turn(last, events, inherited=last <= session.first.inherited)
                )
            return TextPage("".join(sections), _after(last, session))

        return self._access.look(self._views.of(caller), page)

    def raw(self, id: str, caller: Caller, start: int = 1, *, replaced: bool = False) -> TextPage:
        """Return the archived lines, one stored piece to a page."""
        rows = self._access.look(self._views.of(caller), lambda sight: sight.find(id).rows)
        pieces = [
            each for row in rows for each in self._archive.piece_ids(row.number, replaced=replaced)
        ]
        data = self._archive.piece(pieces[start - 1]) if start <= len(pieces) else b""
        return TextPage(data.decode(errors="replace"), start + 1 if start < len(pieces) else None)

    def _detail(self, sight: Sight, session: Session) -> Detail:
        summary, first = _outline(sight, session), session.first
        elsewhere = PARSERS[first.agent].commands_elsewhere(summary.path, first.id)
        facts = gather(session.events(sight.store.catalog), first.inherited, elsewhere)
        facts.commits = _with_full_ids(facts.commits, sight.projects.of(first.head.cwd).root)
        return Detail(
            **{f.name: getattr(each, f.name) for each in (summary, facts) for f in fields(each)},
            start_branch=next((place.branch for place in facts.places if place.branch), None),
            unknown_records=first.head.unknown,
            replaced_bytes=sum(self._archive.replaced_bytes(row.number) for row in session.rows),
        )


def _outline(sight: Sight, session: Session) -> Outline:
    children = (each.first.id for each in sight.sessions("parent = ?", session.first.id))
    written = sight.summaries.of(session)
    return Outline(
        **vars(sight.summary(session)),
        children=[id for id in children if id != session.first.id],
        malformed_lines=sum(row.head.malformed for row in session.rows),
        summary=written.text if written else None,
        summary_by=written.author if written else None,
        summary_outdated=bool(written and written.is_outdated),
    )


def _after(turn: int, session: Session) -> int | None:
    return turn + 1 if turn < session.turns else None


def _a_page(sight: Sight, session: Session, start: int) -> Iterator[tuple[int, list[ev.Event]]]:
    size = 0
    for turn, group in groupby(session.events(sight.store.catalog, start), lambda each: each[0]):
        yield turn, (events := [event for _, event in group])
        if (size := size + len(msgspec.msgpack.encode(events))) > _PAGE_BYTES:
            return


def _as_json(event: ev.Event) -> dict[str, Any]:
    values = msgspec.structs.asdict(event)
    if isinstance(event, ev.Todos):
        values["items"] = list(map(msgspec.structs.asdict, event.items))
    return {"type": type(event).__name__.lower(), **values, "time": iso(event.time)}


def _with_full_ids(commits: list[CommitMade], folder: str) -> list[CommitMade]:
    """A transcript has the short id that git printed. The repo, if it is there, has the rest."""
    short, full = [commit.sha for commit in commits if commit.sha], {}
    if short and os.path.isabs(folder) and find_root(folder) == folder:
        with suppress(GitError):
            full = full_ids(folder, short)
    return [replace(commit, sha=full.get(commit.sha, commit.sha)) for commit in commits]
