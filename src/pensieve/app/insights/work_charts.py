"""The sections about work in a period: activity, tokens, topics and themes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from heapq import nlargest
from typing import NamedTuple, TypeVar

from pensieve.app.insights import records
from pensieve.app.insights.asking import Where
from pensieve.app.insights.facts import Log, Sittings, home_of
from pensieve.app.insights.kinds import Material, ProjectThemes, TopicNames
from pensieve.app.insights.writing import subject_of
from pensieve.app.sessions.activity import Activity as SessionSums
from pensieve.app.sessions.projects import Project, Projects
from pensieve.app.sessions.session import iso
from pensieve.app.threads.board import Item
from pensieve.app.threads.browser import Browser
from pensieve.core.paths import join
from pensieve.insights.activity import Activity, Committed, Listed, Worked, activity
from pensieve.insights.periods import Period
from pensieve.insights.spending import Spending, Spent, spending
from pensieve.insights.themes import MOST_TITLES, themes
from pensieve.people.answers import Answer

A = TypeVar("A", bound=Answer)

MOST_TOPICS, MOST_PROJECTS, MOST_LISTED = 40, 24, 100
_FEW, _FEW_THREADS = 3, 4
_TITLE_CHARS = 200
_UNFINISHED = ("open", "loose_ends", "todo")


class _Title(NamedTuple):
    time: float
    text: str
    session: str | None


class WorkCharts:
    def __init__(
        self,
        material: Material,
        sums: SessionSums,
        threads: Browser,
        projects: Projects,
        names: TopicNames,
        written: ProjectThemes,
    ) -> None:
        self._from, self._facts = material, material.facts
        self._sums, self._threads, self._projects = sums, threads, projects
        self._names, self._written = names, written

    def activity(self, where: Where, period: Period, wait: float) -> Activity:
        log = self._facts.log(where.view, period, wait, paths=True)
        sittings = self._facts.sittings(where.view, period)
        person_of = self._from.persons()
        commits = (
            Committed(each.time, person_of(each.author).is_you, repo.root, each.paths)
            for repo, history in log.commits.items()
            for each in history
        )
        turns = (Worked(time, e.agent, e.id) for e in sittings.sessions for time in e.times)
        counted = activity(period, commits, turns, self._facts.saves(where, period))
        if period.first == period.last:
            every = ((repo.root, each) for repo, some in log.commits.items() for each in some)
            latest = nlargest(MOST_LISTED, every, key=lambda pair: pair[1].time)
            subjects = self._facts.masked(each.subject for _, each in latest)
            listed = [
                Listed(
                    *(root, each.id, subject[:_TITLE_CHARS], person_of(each.author).is_you),
                    *(len(each.paths), list(each.paths[:_FEW])),
                )
                for (root, each), subject in zip(latest, subjects, strict=True)
            ]
            counted = replace(counted, commits=listed)
        return _with_caveats(counted, sittings, log)

    def tokens(self, where: Where, period: Period) -> Spending:
        use = self._sums.tokens(
            where.caller, since=str(period.first), until=str(period.last), wait=0
        )
        days = (
            Spent(date.fromisoformat(e.day), e.root, e.project, e.by_agent, e.by_model)
            for e in use.days
        )
        sittings = self._facts.sittings(where.view, period)
        sessions = Counter(each.agent for each in sittings.sessions)
        return _with_caveats(spending(period, days, sessions), sittings)

    def topics(self, where: Where, period: Period, wait: float) -> records.TopicChart:
        found = self._from.topics.of(where.asker, where.root, wait)
        log = self._facts.log(where.view, period, wait, paths=True)
        sittings = self._facts.sittings(where.view, period)
        touched = {each.id for each in sittings.sessions}
        touched.update(join(each.root, each.path) for each in self._facts.saves(where, period))
        for repo, commits in log.commits.items():
            paths = {path for commit in commits for path in commit.paths}
            touched.update(join(repo.root, path) for path in paths)
        bars = [
            records.TopicBar(
                id=each.id,
                label=each.label,
                words=list(each.words),
                named_by=self._names.author_of(each),
                project=each.project,
                files=len(each.files),
                sessions=len(each.sessions),
                items=len(each.items),
                touched=len(touched.intersection(each.files + each.sessions)),
            )
            for each in found
        ]
        bars.sort(key=lambda each: -each.touched)
        chart = _with_caveats(records.TopicChart(bars[:MOST_TOPICS], len(bars)), sittings, log)
        # While an agent works, topics that exist are nearly always being brought up to date.
        if (status := self._from.topics.status()).busy and not bars:
            progress = (status.progress.done, status.progress.total) if status.progress else (0, 0)
            return replace(chart, pending=progress, complete=False)
        if status.problem:
            return replace(chart, notes=[*chart.notes, status.problem], complete=False)
        return chart

    def themes(self, where: Where, period: Period, wait: float) -> records.Themes:
        log = self._facts.log(where.view, period, wait)
        sittings, sources = (
            self._facts.sittings(where.view, period),
            self._facts.projects(where.view),
        )

        @cache
        def root_of(project: Project) -> str:
            return (home_of(project, sources) or project).root

        titles, threads = defaultdict[str, list[_Title]](list), defaultdict[str, list[Item]](list)
        for repo, commits in log.commits.items():
            titles[repo.root] += (_Title(each.time, each.subject, None) for each in commits)
        for each in sittings.sessions:
            titles[root_of(each.project)].append(_Title(max(each.times), each.title, each.id))
        for item in self._threads.threads(where.caller, states=_UNFINISHED, wait=0).items:
            threads[root_of(self._projects.of(item.story.cwd))].append(item)
        busy = [
            root for root in dict.fromkeys([*titles, *threads]) if titles[root] or threads[root]
        ]
        busy.sort(key=lambda root: (-len(titles[root]) - len(threads[root]), root))
        written, indexed = self._written.written(where.view), {each.root for each in sources}
        projects = [
            replace(
                self._project(root, sorted(titles[root], key=lambda e: -e.time), threads[root]),
                is_indexed=root in indexed,
                written=written.get(subject_of(root)),
            )
            for root in busy[:MOST_PROJECTS]
        ]
        return _with_caveats(records.Themes(projects, len(busy)), sittings, log)

    def _project(
        self, root: str, titles: Sequence[_Title], threads: Sequence[Item]
    ) -> records.ProjectThemes:
        name, texts = Project(root).name, self._facts.masked(e.text for e in titles[:MOST_TITLES])

        def mentions(numbers: Sequence[int]) -> list[records.Mention]:
            return [records.Mention(texts[n][:_TITLE_CHARS], titles[n].session) for n in numbers]

        def counts(numbers: Sequence[int]) -> tuple[int, int]:
            commits = sum(titles[number].session is None for number in numbers)
            return commits, len(numbers) - commits

        everything = range(len(titles))
        commits, sessions = counts(everything)
        return records.ProjectThemes(
            root=root,
            name=name,
            is_indexed=False,
            commits=commits,
            sessions=sessions,
            themes=[
                records.KeyTheme(each.label, *counts(each.titles), mentions(each.titles[:_FEW]))
                for each in themes(texts, place=name)
            ],
            latest=mentions(everything[:_FEW]),
            written=None,
            threads=list(map(_open_thread, threads[:_FEW_THREADS])),
            thread_count=len(threads),
        )


def _open_thread(item: Item) -> records.OpenThread:
    story, verdict, time = item.story, item.verdict, iso(item.evidence.last_activity)
    return records.OpenThread(story.id, story.title, verdict.state, verdict.why, time)


def _with_caveats(answer: A, sittings: Sittings, log: Log | None = None) -> A:
    notes, reading = log.notes if log else [], sittings.indexing
    pending = (reading.done, reading.total) if reading else log.pending if log else None
    return replace(answer, notes=notes, pending=pending, complete=not (notes or pending))
