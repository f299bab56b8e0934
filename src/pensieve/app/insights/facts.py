"""Gathers the commits, sessions and files that a view holds, each once."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pensieve.app.finder import Finder
from pensieve.app.freshness import Progress
from pensieve.app.insights.asking import Where
from pensieve.app.people.history import Pace
from pensieve.app.people.owners import Owners
from pensieve.app.sessions.access import Access, Sight
from pensieve.app.sessions.projects import Project
from pensieve.app.source import Source
from pensieve.app.views import View
from pensieve.core.paths import join, relative
from pensieve.core.redaction.redactor import Redactor
from pensieve.insights.activity import Saved
from pensieve.insights.periods import Period
from pensieve.people.authorship import Commit
from pensieve.search.filters import in_scope
from pensieve.search.index import Snapshot
from pensieve.search.scope import Scope

_DAYS_WORKED = """
SELECT number, max(time) FROM turns JOIN sessions USING (number)
WHERE turn > inherited AND kind = 'session' AND time >= ? AND time < ?
GROUP BY number, date(time, 'unixepoch', 'localtime')
"""


@dataclass(frozen=True, slots=True)
class Sitting:
    """A session that had turns of its own in a period. A subagent's are its parent's work."""

    agent: str
    id: str
    title: str
    project: Project
    times: list[float]
    """One on each such day."""


@dataclass(frozen=True, slots=True)
class Sittings:
    sessions: list[Sitting]
    """Newest first."""
    indexing: Progress | None


@dataclass(frozen=True, slots=True)
class Log:
    commits: dict[Source, list[Commit]]
    """Newest first. A commit that two repos share, as a fork does, is in the first."""
    notes: list[str]
    pending: tuple[int, int] | None
    """Repos read and repos to read."""


class Facts:
    def __init__(
        self, owners: Owners, access: Access, finder: Finder, redactor: Callable[[], Redactor]
    ) -> None:
        self._owners, self._access, self._finder = owners, access, finder
        self._redactor = redactor

    def projects(self, view: View) -> list[Source]:
        """One checkout of each repo, and the plain folders."""
        return [*self._owners.repos(view), *_plain_folders(view)]

    def log(self, view: View, period: Period, seconds: float, *, paths: bool = False) -> Log:
        """Read on for some time, a second at least. The rest is read at the next asking."""
        repos, pace = self._owners.repos(view), Pace.of_a_question(max(seconds, 1))
        found, notes, seen, done = {}, list[str](), set[str](), 0
        for repo in repos:
            if pace.is_over and not self._owners.followed(repo).loaded[0]:
                continue
            history, is_whole = self._owners.history(repo), view.allows(repo.root)
            needs_paths = (paths or not is_whole) and history.head
            done += bool(not needs_paths or history.read_graph(pace) or history.failure)
            recent = history.commits(period.span[0])
            commits = [each for each in recent if period.holds(each.time) and each.id not in seen]
            found[repo] = commits = commits if is_whole else _cut_to(view, repo, commits)
            seen.update(each.id for each in commits)
            notes += (f"History is incomplete in {repo.name}: {why}." for why in history.problems())
        return Log(found, notes, None if done == len(repos) else (done, len(repos)))

    def my_emails(self) -> frozenset[str]:
        return self._owners.my_emails()

    def heads(self, view: View) -> object:
        """Something that differs when a project or its history does."""
        followed = map(self._owners.followed, self._owners.repos(view))
        return [each.id for each in view.sources], [each.head() for each in followed]

    def sittings(self, view: View, period: Period) -> Sittings:
        def found(sight: Sight) -> Sittings:
            times: dict[int, list[float]] = defaultdict(list)
            for number, time in sight.store.catalog.read(_DAYS_WORKED, *period.span):
                times[number].append(time)
            sessions = [
                Sitting(first.agent, first.id, each.title, sight.projects.of(first.head.cwd), own)
                for each in sight.sessions("updated >= ?", period.span[0])
                if (first := each.first).head.relation != "subagent"
                and (own := [time for row in each.rows for time in times.get(row.number, ())])
            ]
            return Sittings(sessions, sight.indexing)

        return self._access.look(view, found, wait=0)

    def saves(self, where: Where, period: Period) -> list[Saved]:
        """Only the last change of a file outside git is known."""
        folders = {each.id for each in _plain_folders(where.view)}

        def found(view: View, _: Progress | None, snapshot: Snapshot) -> list[Saved]:
            items, saves = snapshot.items, list[Saved]()
            for area in (each for each in view.scope.areas if each.source in folders):
                addresses = items.every(in_scope(items, Scope((area,), view.scope.private)))
                saves += (
                    Saved(time, area.root, snapshot.entry(address).item.path)
                    for address, time in zip(
                        addresses, items.numbers("time", addresses), strict=True
                    )
                    if period.holds(time)
                )
            return saves

        return self._finder.with_index(where.caller, found, wait=0) if folders else []

    def masked(self, texts: Iterable[str]) -> list[str]:
        """Git's own words have had neither secrets nor forgotten text taken out."""
        return list(map(self._redactor().text, texts))


def home_of(project: Project, sources: Iterable[Source]) -> Source | None:
    """Find the repo or folder that a session's work counts under."""
    fitting = (
        each
        for each in sources
        if (each.repo and each.repo == project.repo)
        or relative(project.root, each.root) is not None
    )
    return max(fitting, key=lambda each: (each.repo == project.repo, len(each.root)), default=None)


def _plain_folders(view: View) -> list[Source]:
    return [each for each in view.sources if not (each.is_repo or each.connection)]


def _cut_to(view: View, repo: Source, commits: Iterable[Commit]) -> list[Commit]:
    inside = (
        (each, tuple(path for path in each.paths if view.allows(join(repo.root, path))))
        for each in commits
    )
    return [commit._replace(paths=paths) for commit, paths in inside if paths]
