"""The durable queue of jobs that a language model answers.

A row holds no prompt, which is made when the job is handed out. Nothing marks a job as taken, so a
kill loses none, and whoever answers first wins.
"""

import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Engine, Executable, and_, delete, func, insert, select, update

from pensieve.core.schema.personal import engine_runs
from pensieve.core.schema.personal import text_jobs as jobs

MOST_FAILURES = 4
DAY_SECONDS = 86_400
_FIRST_RETRY_SECONDS = 60
_AT_ONCE = 500

State = Literal["waiting", "failed", "done"]


class Wanted(NamedTuple):
    subject: str
    version: str
    """It differs when the subject needs a new answer."""
    rank: float
    """The highest goes first."""
    due: float
    """Until then the subject may still be changing."""


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    """Random, and new with each version, so that a late answer finds no job."""
    kind: str
    subject: str
    version: str
    state: State
    due: float
    """An engine leaves it alone until then."""
    failures: int
    problem: str


class Answer(NamedTuple):
    text: str
    version: str
    author: str


_JOB = select(*(jobs.c[each.name] for each in fields(Job)))
_IS_OPEN = jobs.c.state.in_(("waiting", "failed"))


class Jobs:
    def __init__(self, database: Engine) -> None:
        self._database = database
        self.revision = 0
        """Raised by each change."""

    def follow(self, kind: str, wanted: Sequence[Wanted], now: float) -> None:
        """Make a kind's open jobs the ones that are wanted. Answers stay until replaced."""
        known = self.of_kind(kind)
        new, changes = [], list[Executable]()
        for each in wanted:
            if (job := known.pop(each.subject, None)) is None:
                blank = {"answer": "", "answer_version": "", "author": ""}
                new.append({"kind": kind, **_waiting(each), **blank})
            elif job.version == each.version:
                continue
            elif each.due <= now:
                changes.append(update(jobs).where(jobs.c.id == job.id).values(_waiting(each)))
            elif job.state == "waiting" and job.due < each.due:
                changes.append(update(jobs).where(jobs.c.id == job.id).values(due=each.due))
        for ids in _batches([job.id for job in known.values() if job.state != "done"]):
            unwanted = and_(jobs.c.id.in_(ids), _IS_OPEN)
            changes.append(delete(jobs).where(unwanted, jobs.c.answer == ""))
            changes.append(
                update(jobs).where(unwanted).values(state="done", version=jobs.c.answer_version)
            )
        self._write(*changes, new=new)

    def get(self, id: str) -> Job | None:
        return next((Job(*row) for row in self._read(_JOB.where(jobs.c.id == id))), None)

    def of_kind(self, kind: str) -> dict[str, Job]:
        """By subject."""
        return {row.subject: Job(*row) for row in self._read(_JOB.where(jobs.c.kind == kind))}

    def in_state(self, *states: State, limit: int | None = None) -> list[Job]:
        return self._best(jobs.c.state.in_(states), limit)

    def next(self, now: float) -> Job | None:
        return next(iter(self._best(and_(jobs.c.state == "waiting", jobs.c.due <= now), 1)), None)

    def with_problems(self, limit: int) -> list[Job]:
        return self._best(and_(_IS_OPEN, jobs.c.problem != ""), limit)

    def counts(self) -> dict[str, int]:
        """By state, and under `answered` the subjects that have an answer."""
        by_state = self._read(select(jobs.c.state, func.count()).group_by(jobs.c.state))
        ((answered,),) = self._read(select(func.count()).where(jobs.c.answer != ""))
        return {"waiting": 0, "failed": 0, "done": 0, **dict(by_state), "answered": answered}

    def answer(self, job: Job, text: str, author: str) -> bool:
        """Tell whether this answer was the first. An empty one closes the job with none."""
        closed = {"state": "done", "problem": "", "answer": text, "answer_version": job.version}
        first = update(jobs).where(jobs.c.id == job.id, _IS_OPEN)
        return bool(self._write(first.values(**closed, author=author)))

    def fail(self, job: Job, problem: str, now: float) -> None:
        failures = job.failures + 1
        self._write(
            update(jobs)
            .where(jobs.c.id == job.id, _IS_OPEN)
            .values(
                state="failed" if failures >= MOST_FAILURES else "waiting",
                failures=failures,
                problem=problem,
                due=now + _FIRST_RETRY_SECONDS * 5**job.failures,
            )
        )

    def revive(self, *, only_failures: bool) -> None:
        """Make open jobs due at once, with a clean record."""
        chosen = and_(_IS_OPEN, jobs.c.failures >= int(only_failures))
        self._write(
            update(jobs).where(chosen).values(state="waiting", due=0, failures=0, problem="")
        )

    def reopen(self) -> bool:
        """Delete every answer, so that its job waits again. Tell whether there was any."""
        blank = {"answer": "", "answer_version": "", "author": ""}
        answered = update(jobs).where(jobs.c.answer != "")
        return bool(self._write(answered.values(**blank, state="waiting", due=0, failures=0)))

    def answers(self, kind: str, subjects: Collection[str] | None = None) -> dict[str, Answer]:
        query = select(jobs.c.subject, jobs.c.answer, jobs.c.answer_version, jobs.c.author)
        query = query.where(jobs.c.kind == kind, jobs.c.answer != "")
        some = (query.where(jobs.c.subject.in_(each)) for each in _batches(subjects or ()))
        return {
            subject: Answer(*rest)
            for each in ([query] if subjects is None else some)
            for subject, *rest in self._read(each)
        }

    def drop(self, subjects: Collection[str], kind: str | None = None) -> None:
        """Remove these subjects' jobs and answers, of one kind or of all."""
        chosen = delete(jobs).where(jobs.c.kind == kind) if kind else delete(jobs)
        self._write(*(chosen.where(jobs.c.subject.in_(each)) for each in _batches(subjects)))

    def drop_kind(self, kind: str) -> None:
        self._write(delete(jobs).where(jobs.c.kind == kind))

    def redact(self, mask: Callable[[str], str]) -> None:
        columns = (jobs.c.answer, jobs.c.author, jobs.c.problem)
        changes = [
            update(jobs).where(jobs.c.id == id).values(dict(zip(columns, masked, strict=True)))
            for id, *texts in self._read(select(jobs.c.id, *columns))
            if (masked := list(map(mask, texts))) != texts
        ]
        self._write(*changes)

    def note_run(self, now: float) -> None:
        self._write(
            delete(engine_runs).where(engine_runs.c.at <= now - DAY_SECONDS),
            insert(engine_runs).values(at=now),
        )

    def runs(self, now: float) -> int:
        """Count the times that an engine was asked in the last day."""
        lately = engine_runs.c.at.between(now - DAY_SECONDS, now)
        return int(self._read(select(func.count()).where(lately))[0][0])

    def _best(self, where: ColumnElement[bool], limit: int | None) -> list[Job]:
        query = _JOB.where(where).order_by(jobs.c.rank.desc(), jobs.c.subject).limit(limit)
        return [Job(*row) for row in self._read(query)]

    def _read(self, query: Executable) -> list[Any]:
        with self._database.connect() as connection:
            return list(connection.execute(query))

    def _write(self, *statements: Executable, new: Sequence[dict[str, object]] = ()) -> int:
        """Nothing is read first: SQLite fails at once if another writer came in between."""
        if not (statements or new):
            return 0
        with self._database.begin() as connection:
            count = sum(connection.execute(each).rowcount for each in statements)
            if new:
                connection.execute(insert(jobs), new)
        self.revision += 1
        return count


def _waiting(wanted: Wanted) -> dict[str, object]:
    fresh = {"id": secrets.token_hex(6), "state": "waiting", "failures": 0, "problem": ""}
    return {**wanted._asdict(), **fresh}


def _batches(names: Collection[str]) -> Iterator[list[str]]:
    listed = list(names)
    return (listed[start : start + _AT_ONCE] for start in range(0, len(listed), _AT_ONCE))
