"""Keeps the queue current, hands out prompts, and is the one way in for answers."""

import re
import threading
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from math import inf

from pensieve.app.sessions.quoting import defused
from pensieve.app.views import Caller, View, Views
from pensieve.app.work.kind import Kind
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.core.jobs import Job, Jobs
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.text import encodable
from pensieve.sources.transcripts.turns import OWN_RUN_MARKER

MOST_AT_ONCE = 5
_MARKER_LINE = f"{OWN_RUN_MARKER} A text job from Pensieve."
_MOST_RAW_CHARS = 100_000
_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_COLOURS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    kind: str
    prompt: str


@dataclass(frozen=True, slots=True)
class Pending:
    jobs: list[Task]
    total: int
    """How many wait in the caller's scope, these included."""


@dataclass(frozen=True, slots=True)
class Receipt:
    accepted: bool
    """False if another answer came first."""


class Desk:
    def __init__(
        self, jobs: Jobs, kinds: Iterable[Kind], views: Views, redactor: Callable[[], Redactor]
    ) -> None:
        self._jobs, self._views, self._redactor = jobs, views, redactor
        self._kinds = {kind.name: kind for kind in kinds}
        self._planning, self._taking = threading.Lock(), threading.Lock()
        self._planned: dict[str, tuple[object, float]] = {}
        """For each kind, its mark when it was last asked, and when its next subject goes quiet."""

    def catch_up(self) -> bool:
        """Make the jobs that are missing, and tell whether that could be done.

        Nothing else makes any, so the queue costs nothing until somebody looks at it.
        """
        with self._planning:
            for name, kind in self._kinds.items():
                now, mark = time.time(), kind.mark()
                last_mark, until = self._planned.get(name, (None, 0.0))
                if mark == last_mark and now < until:
                    continue
                if (wanted := kind.wanted(now)) is None:
                    if kind.holds_up:
                        return False
                    continue
                self._jobs.follow(name, wanted, now)
                later = (each.due for each in wanted if each.due > now)
                self._planned[name] = (mark, min(later, default=inf))
        return True

    def pending(self, caller: Caller, limit: int = 3) -> Pending:
        """Newest first. A job that an engine failed at is offered too."""
        if not 1 <= limit <= MOST_AT_ONCE:
            raise InvalidRequestError(f"The limit must be from 1 to {MOST_AT_ONCE}.")
        if not self.catch_up():
            raise InvalidRequestError("Sessions are still being read. Ask again in a minute.")
        waiting = self._within(self._jobs.in_state("waiting", "failed"), self._views.of(caller))
        tasks, total = list[Task](), len(waiting)
        for job in waiting:
            if len(tasks) == limit:
                break
            if prompt := self.prompt(job):
                tasks.append(Task(job.id, job.kind, prompt))
            else:
                total -= 1
        return Pending(tasks, total)

    def submit(self, id: str, answer: str, caller: Caller, author: str = "") -> Receipt:
        if not (job := self._jobs.get(id) if id.isprintable() else None):
            raise NotFoundError("There is no such job. Its subject may have changed since.")
        if not self._within([job], self._views.of(caller)):
            raise OutOfScopeError("That job is outside this scope.")
        return Receipt(self.take(job, answer, author or "an agent"))

    def prompt(self, job: Job) -> str | None:
        """A job with nothing to write about is closed."""
        try:
            task = self._kinds[job.kind].prompt(job.subject)
        except LookupError:
            self._jobs.fail(job, "Its subject cannot be read.", time.time())
            return None
        if task is None:
            self._jobs.answer(job, "", "")
        return task and f"{_MARKER_LINE}\n{task}"

    def take(self, job: Job, answer: str, author: str) -> bool:
        kind = self._kinds[job.kind]
        with self._taking:
            answer = _THOUGHTS.sub("", answer)
            if not (text := self.tidied(answer, kind.most_chars, keeps_lines=kind.keeps_lines)):
                raise InvalidRequestError("The answer is empty.")
            if text.startswith(OWN_RUN_MARKER):
                raise InvalidRequestError("The answer only repeats the prompt.")
            text = kind.accepted(job.subject, text)
            is_first = self._jobs.answer(job, text, self.tidied(author, 80))
        if is_first:
            kind.answered(job.subject)
        return is_first

    def tidied(self, text: str, most_chars: int, *, keeps_lines: bool = False) -> str:
        """Make one paragraph that is safe to keep. It is masked before a cut can split a secret."""
        mask = self._redactor().text
        text = mask(encodable(text[:_MOST_RAW_CHARS]))
        text = defused(_COLOURS.sub("", text))
        text = mask(text.strip() if keeps_lines else " ".join(text.split()))
        return text if len(text) <= most_chars else text[: most_chars - 1].rstrip() + "…"

    def drop(self, subjects: Collection[str]) -> None:
        """Remove jobs and answers. A subject that is still there gets a new job."""
        self._jobs.drop(subjects)

    def start_over(self) -> None:
        """Delete every answer. A subject that is still wanted waits for a new one."""
        with self._planning, self._taking:
            had_answers = self._jobs.reopen()
            self._planned.clear()
        if had_answers:
            for kind in self._kinds.values():
                kind.cleared()

    def erase(self, subjects: Collection[str]) -> None:
        """Drop some subjects, and take what has been forgotten out of the other answers."""
        with self._taking:
            self.drop(subjects)
            for kind in self._kinds.values():
                if kind.is_blended:
                    self._jobs.drop_kind(kind.name)
                    kind.cleared()
            self._jobs.redact(self._redactor().text)

    def _within(self, jobs: list[Job], view: View) -> list[Job]:
        seen = {
            name: kind.within([job.subject for job in jobs if job.kind == name], view)
            for name, kind in self._kinds.items()
        }
        return [job for job in jobs if job.subject in seen.get(job.kind, ())]
