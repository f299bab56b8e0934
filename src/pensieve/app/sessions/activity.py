"""Sums over sessions: the projects that agents worked in, and the tokens that they used."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from pensieve.app.freshness import Progress
from pensieve.app.sessions.access import Access, Sight
from pensieve.app.sessions.projects import Project
from pensieve.app.sessions.session import Session, iso
from pensieve.app.views import Caller, Views
from pensieve.search.conversations.slots import slot_of
from pensieve.search.query import moment
from pensieve.sources.transcripts.record import Tokens

_SPENT = f"""
SELECT date(time, 'unixepoch', 'localtime') AS day, cwd, agent, model,
    sum(input), sum(output), sum(cache_read), sum(cache_write)
FROM usage JOIN sessions ON number = slot / {slot_of(1)}
WHERE turn > inherited AND kind = 'session' AND time >= ? AND time < ?
GROUP BY day, cwd, agent, model
"""


@dataclass(frozen=True, slots=True)
class DayOfUse:
    day: str
    """In this machine's time zone."""
    project: str
    root: str
    tokens: Tokens
    by_agent: dict[str, Tokens]
    by_model: dict[str, Tokens]


@dataclass(frozen=True, slots=True)
class TokenUse:
    days: list[DayOfUse]
    total: Tokens
    indexing: Progress | None


@dataclass(frozen=True, slots=True)
class ProjectActivity:
    name: str
    root: str
    repo: str | None
    sessions: int
    """Subagents are not counted, although their tokens are."""
    agents: dict[str, int]
    updated: str
    latest: str
    """The title of its latest session."""
    tokens: Tokens


@dataclass(frozen=True, slots=True)
class ProjectList:
    projects: list[ProjectActivity]
    indexing: Progress | None


class _Spent(NamedTuple):
    day: str
    project: Project
    agent: str
    model: str
    tokens: Tokens


class Activity:
    def __init__(self, access: Access, views: Views) -> None:
        self._access, self._views = access, views

    def tokens(
        self,
        caller: Caller,
        *,
        repo: str | None = None,
        project: str | None = None,
        since: str | None = None,
        until: str | None = None,
        wait: float | None = None,
    ) -> TokenUse:
        """By day, newest first, and by project. What a fork inherited counts in its parent."""
        span = (moment(since) if since else 0, moment(until, end=True) if until else 2**62)

        def summed(sight: Sight) -> TokenUse:
            days: dict[tuple[str, str], DayOfUse] = {}
            total = Tokens()
            for each in _spent(sight, span, sight.projects.folders_chosen(repo, project)):
                blank = DayOfUse(each.day, each.project.name, each.project.root, Tokens(), {}, {})
                day = days.setdefault((each.day, each.project.id), blank)
                by_agent = day.by_agent.setdefault(each.agent, Tokens())
                by_model = day.by_model.setdefault(each.model or "unknown", Tokens())
                for tokens in (total, day.tokens, by_agent, by_model):
                    tokens.add(each.tokens)
            by_name = sorted(days.values(), key=lambda day: day.project)
            return TokenUse(
                sorted(by_name, key=lambda d: d.day, reverse=True), total, sight.indexing
            )

        return self._access.look(self._views.of(caller), summed, wait)

    def projects(self, caller: Caller, wait: float | None = None) -> ProjectList:
        """The most recently active first."""

        def listed(sight: Sight) -> ProjectList:
            groups: dict[str, list[Session]] = defaultdict(list)
            for session in sight.sessions():
                groups[sight.projects.of(session.first.head.cwd).id].append(session)
            tokens: dict[str, Tokens] = defaultdict(Tokens)
            for each in _spent(sight, (0, 2**62), None):
                tokens[each.project.id].add(each.tokens)
            found = []
            for id, sessions in groups.items():
                own = [s for s in sessions if s.first.head.relation != "subagent"] or sessions
                project = sight.projects.of(own[0].first.head.cwd)
                agents = dict(Counter(session.first.agent for session in own))
                latest = (iso(sessions[0].updated), own[0].first.title)
                place = (project.name, project.root, project.repo or None)
                found.append(ProjectActivity(*place, len(own), agents, *latest, tokens[id]))
            return ProjectList(found, sight.indexing)

        return self._access.look(self._views.of(caller), listed, wait)


def _spent(sight: Sight, span: tuple[float, float], folders: set[str] | None) -> list[_Spent]:
    return [
        _Spent(day, sight.projects.of(cwd), agent, model, Tokens(*counts))
        for day, cwd, agent, model, *counts in sight.store.catalog.read(_SPENT, *span)
        if sight.reach.holds(agent, cwd) and (folders is None or cwd in folders)
    ]
