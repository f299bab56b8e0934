"""The jobs that name topics, write each project's themes, and say what a teammate shipped."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from heapq import nlargest

from pensieve.app.insights.facts import Facts, home_of
from pensieve.app.insights.writing import Brief, Writing, subject_of
from pensieve.app.map.records import Topic
from pensieve.app.map.topics import Topics
from pensieve.app.people.roster import Roster
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.views import Caller, Views
from pensieve.core.errors import InvalidRequestError
from pensieve.core.jobs import Answer, Jobs
from pensieve.core.paths import relative
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.settings import Settings
from pensieve.insights import drift
from pensieve.insights.periods import last_days
from pensieve.people.authorship import Commit
from pensieve.people.identity import GIT, Person, identity_id

DAYS = 90
MOST_TOPICS, MOST_PROJECTS, MOST_TEAMMATES = 24, 10, 16
"""With all three, an engine is never given more than 50 of these jobs at once."""

_FEWEST_FACTS = 3
"""Fewer are quicker to read than a summary of them."""
_MOST_COMMITS, _MOST_SESSIONS, _MOST_FILES = 30, 20, 8
_NAME_WORDS, _NAME_CHARS = 6, 48
_READING_SECONDS = 2
_EVERYTHING = Caller("all")


@dataclass(frozen=True, slots=True)
class Material:
    views: Views
    facts: Facts
    recorder: Recorder
    people: Roster
    topics: Topics

    def persons(self) -> Callable[[str], Person]:
        """Return a quick way to find each commit's author, for one request."""
        mine = self.facts.my_emails()
        return cache(
            lambda email: (
                self.people.person_of(email)
                or Person(identity_id(GIT, email), email, email in mine)
            )
        )


class _Drawing(Writing):
    def __init__(
        self,
        jobs: Jobs,
        settings: Callable[[], Settings],
        redactor: Callable[[], Redactor],
        material: Material,
    ) -> None:
        super().__init__(jobs, settings, redactor)
        self._from = material

    def _projects_mark(self) -> object:
        return self._from.facts.heads(self._from.views.of(_EVERYTHING))


class TopicNames(_Drawing):
    name, most_chars = "topic_name", 200
    opening = "Below are the key words of a group of files from one project, and some of the files."
    question = (
        "What is a good name for this group? "
        "Answer with two to four plain words, and write nothing else."
    )

    _has_asked = False

    def facts_mark(self) -> object:
        # Not the topics' own mark: to read them starts their update, which would then never rest.
        return [each.id for each in self._from.views.of(_EVERYTHING).sources]

    def gather(self) -> dict[str, Brief] | None:
        if self._from.topics.status().busy:
            return None
        topics = self._from.topics.of(_EVERYTHING, wait=0)
        self._has_asked = self._from.topics.status().busy and not self._has_asked
        if self._has_asked:
            return None
        largest = nlargest(MOST_TOPICS, filter(self._may_name, topics), key=lambda each: each.size)
        return {subject_of(each.project, each.id): _topic_brief(each) for each in largest}

    def accepted(self, subject: str, answer: str) -> str:
        name = answer.strip("\"'`*#.“”‘’ ").removeprefix("Name:").strip("\"'`*“”‘’ ")
        if not 0 < len(name.split()) <= _NAME_WORDS or len(name) > _NAME_CHARS:
            raise InvalidRequestError(
                f"A name has at most {_NAME_WORDS} words and {_NAME_CHARS} characters."
            )
        return name

    def name_of(self, id: str, words: Sequence[str]) -> str | None:
        return answer.text if (answer := self._answer_for(id, words)) else None

    def author_of(self, topic: Topic) -> str | None:
        answer = self._answer_for(topic.id, topic.words)
        return answer.author if answer and answer.text == topic.label else None

    def _may_name(self, topic: Topic) -> bool:
        """Any member may have given the key words: a private message too, or a session."""
        if topic.items or (topic.sessions and not self._settings().summary_sessions):
            return False
        return bool(topic.words) and len(topic.files) >= _FEWEST_FACTS

    def _answer_for(self, id: str, words: Sequence[str]) -> Answer | None:
        """A topic keeps its name until hardly any of its key words are those that were named."""
        for subject, answer in self.answers().items():
            if subject.startswith(subject_of("", id)):
                is_lost = drift.is_about_something_else(answer.version, _key_words(words))
                return None if is_lost else answer
        return None


class ProjectThemes(_Drawing):
    name, most_chars = "themes", 600
    opening = "Below are the latest commits in one project, and the titles of its latest sessions."
    question = (
        "What are the two or three main themes of this work? "
        "Answer in at most three plain sentences, and write nothing else."
    )

    def facts_mark(self) -> object:
        recorder = self._from.recorder
        sessions = (recorder.store, recorder.store.revision, tuple(recorder.folders))
        return sessions, self._projects_mark()

    def gather(self) -> dict[str, Brief] | None:
        facts, view = self._from.facts, self._from.views.of(_EVERYTHING)
        period = last_days(DAYS, date.today())
        log, sittings = facts.log(view, period, _READING_SECONDS), facts.sittings(view, period)
        if sittings.indexing or log.pending:
            return None
        projects = facts.projects(view)
        home = cache(lambda project: home_of(project, projects))
        titles: dict[str, list[tuple[float, str]]] = defaultdict(list)
        # The setting says how many sessions a model may read about.
        for each in sittings.sessions[: self._settings().summary_sessions]:
            source = home(each.project)
            # A session in another clone may be outside a scope that holds this one.
            if each.title and source and relative(each.project.root, source.root) is not None:
                titles[source.root].append((max(each.times), f"session: {each.title}"))
        briefs = {}
        for project in projects:
            lines = titles[project.root][:_MOST_SESSIONS] + _lines(log.commits.get(project, []))
            if len(lines) >= _FEWEST_FACTS:
                briefs[subject_of(project.root)] = _brief(project.name, lines)
        return dict(nlargest(MOST_PROJECTS, briefs.items(), key=lambda pair: pair[1].rank))


class ShippedSummaries(_Drawing):
    name, most_chars = "shipped", 400
    opening = "Below are the latest commits that one programmer made in one project."
    question = (
        "What did they ship? Name the work, not the person. "
        "Answer in at most two plain sentences, and write nothing else."
    )

    def facts_mark(self) -> object:
        return self._projects_mark(), self._from.people.mark()

    def gather(self) -> dict[str, Brief] | None:
        facts, view = self._from.facts, self._from.views.of(_EVERYTHING)
        log = facts.log(view, last_days(DAYS, date.today()), _READING_SECONDS)
        if log.pending:
            return None
        person_of = self._from.persons()
        work: dict[tuple[str, str], list[Commit]] = defaultdict(list)
        for repo, commits in log.commits.items():
            for commit in commits:
                if not (person := person_of(commit.author)).is_you:
                    work[repo.root, person.id].append(commit)
        busiest = nlargest(MOST_TEAMMATES, work.items(), key=lambda pair: len(pair[1]))
        return {
            subject_of(root, id): _brief(os.path.basename(root), _lines(commits))
            for (root, id), commits in busiest
            if len(commits) >= _FEWEST_FACTS
        }


def _key_words(words: Sequence[str]) -> list[str]:
    return [f"key word: {each}" for each in words]


def _topic_brief(topic: Topic) -> Brief:
    files = [f"file: {relative(each, topic.project)}" for each in topic.files[:_MOST_FILES]]
    # A rank is otherwise a time, so the names come last, largest first.
    return Brief(topic.size, _key_words(topic.words), files)


def _lines(commits: Sequence[Commit]) -> list[tuple[float, str]]:
    return [(each.time, f"commit: {each.subject}") for each in commits[:_MOST_COMMITS]]


def _brief(project: str, lines: Sequence[tuple[float, str]]) -> Brief:
    newest = sorted(lines, reverse=True)
    return Brief(newest[0][0], list(dict.fromkeys(t for _, t in newest)), [f"project: {project}"])
