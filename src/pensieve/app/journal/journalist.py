"""The one thread that takes parts from sessions, by way of the text engine, to their pages."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from math import inf

from pensieve.app.commons import Commons
from pensieve.app.journal import pages
from pensieve.app.journal.cutter import Cutter
from pensieve.app.journal.kind import KIND
from pensieve.app.journal.outbox import Outbox, Part
from pensieve.app.journal.privacy import is_private
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.work.runner import Runner
from pensieve.core.errors import PensieveError, UnreachableError
from pensieve.core.jobs import Jobs
from pensieve.core.redaction.redactor import Redactor
from pensieve.memory.journal.entries import body_of, says_nothing
from pensieve.sources.transcripts.erasure import Tombstones

log = logging.getLogger(__name__)

AGENTS = ("claude-code", "codex")
ENGINE_SECONDS = 1800
"""After that long without a summary, the plain facts are written."""

_LOOK_SECONDS, _READING_SECONDS, _RETRY_SECONDS = 30, 2, 60
_LONGEST_UNNOTICED_SECONDS = 3600
_TEAMS_HISTORY = "The history of your team's wiki, which an admin can purge."


@dataclass(frozen=True, slots=True)
class JournalStatus:
    agents: list[str]
    """Those whose sessions are journaled."""
    summarising: int
    """Entries that wait for the text engine."""
    unsent: int
    """Entries that wait for the wiki."""
    problem: str | None


def _switched_on_at(settings: str) -> float:
    """The daemon may have been down just then. But a copied file can bring any time with it."""
    now = time.time()
    return min(max(os.path.getmtime(settings), now - _LONGEST_UNNOTICED_SECONDS), now)


class Journalist:
    def __init__(
        self,
        commons: Commons,
        outbox: Outbox,
        cutter: Cutter,
        recorder: Recorder,
        jobs: Jobs,
        runner: Runner,
        tombstones: Callable[[], Tombstones],
    ) -> None:
        self._commons, self._outbox, self._cutter = commons, outbox, cutter
        self._recorder, self._jobs, self._runner = recorder, jobs, runner
        self._tombstones = tombstones
        self.held = threading.Lock()
        """Whoever has it knows that no entry is being made or sent."""
        self.problem: str | None = None
        self._following = threading.Lock()
        self._agents: Collection[str] | None = None
        self._hurried: dict[str, float] = {}
        self._asked_at: dict[str, float] = {}
        self._seen: object = None
        self._due, self._looked_at = inf, -inf
        self._is_woken = self._is_stopping = False
        self._thread: threading.Thread | None = None

    def tick(self) -> None:
        """The schedule calls this every second. With memory off it starts no thread."""
        if not self._follow_settings() and not self._outbox.owes_erasure:
            self.problem = None
            return
        has_changed = self._seen != (self._recorder.store, self._recorder.store.revision)
        is_worth_a_look = has_changed and time.monotonic() - self._looked_at >= _LOOK_SECONDS
        is_wanted = self._is_woken or is_worth_a_look or time.time() >= self._due
        if is_wanted and not self._is_stopping and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._work, name="journal", daemon=True)
            self._thread.start()

    def wake(self) -> None:
        self._is_woken = True

    def hurry(self, subject: str) -> None:
        """A session has ended or been compacted, so it is not left to go quiet."""
        if self._agents:
            with self._following:
                self._hurried[subject] = time.time()
            self.wake()

    def is_busy(self) -> bool:
        """A session that has yet to go quiet does not count, nor does a wait for a retry."""
        return self.held.locked() or (self._is_woken and bool(self._agents))

    def run(self, *, everything: bool) -> JournalStatus:
        """Write what is due, or with `everything` also what has not gone quiet."""
        if self._follow_settings():
            self._step(everything=everything)
        return self.status()

    def status(self) -> JournalStatus:
        parts = self._outbox.parts()
        unsent = sum(each.is_final for each in parts)
        agents = list(self._follow_settings())
        return JournalStatus(agents, len(parts) - unsent, unsent, self.problem)

    def erase(self, tombstones: Tombstones) -> None:
        """Take forgotten sessions and texts out of every entry. A team's server may come later."""
        mask = Redactor(tombstones.texts).text
        for part in self._outbox.parts():
            if part.subject in tombstones.sessions or mask(part.cwd) != part.cwd:
                self._outbox.drop(part)
            else:
                self._outbox.replace(replace(part, body=mask(part.body)))
        self._commons.wiki.purger("pensieve").scrub(pages.without_forgotten(tombstones))
        if self._commons.memory.is_remote:
            self._outbox.owe_erasure(True)
            self.problem = self._try(self._erase_remotely)

    def out_of_reach(self) -> list[str]:
        """What `erase` cannot take an entry from."""
        return [_TEAMS_HISTORY] * self._commons.memory.is_remote

    def close(self) -> None:
        self._is_stopping = True
        if self._thread:
            self._thread.join(10)

    def _follow_settings(self) -> Collection[str]:
        """Return the agents to journal. What one did while it was left out stays out."""
        settings = self._commons.settings.current()
        is_on = settings.memory and settings.journal
        agents = [each for each in AGENTS if is_on and each in self._recorder.folders]
        with self._following:
            if agents != self._agents:
                marks = self._outbox.marks()
                self._outbox.unmark([n for n in marks if n.partition("/")[0] not in agents])
                for agent in set(agents) - marks.keys():
                    self._outbox.mark(agent, _switched_on_at(self._commons.data.settings))
                self._agents, self._is_woken = agents, True
        return agents

    def _work(self) -> None:
        try:
            self._step(everything=False)
        except Exception:
            if not self._is_stopping:
                log.exception("The journal failed.")
                self.problem = "The journal could not be written. See the log."
            self._due = time.time() + _RETRY_SECONDS

    def _step(self, *, everything: bool) -> None:
        with self.held:
            self._is_woken, self._looked_at = False, time.monotonic()
            self._seen = (self._recorder.store, self._recorder.store.revision)
            self._due = inf
            problem = self._try(self._erase_remotely) if self._outbox.owes_erasure else None
            if self._agents:
                has_engine = self._runner.choice.name != "agent"
                self._cut(has_engine, everything)
                self._take_answers(has_engine)
                problem = self._try(self._send) or problem
            self.problem = problem

    def _cut(self, has_engine: bool, everything: bool) -> None:
        hurried = self._hurried.copy()
        due = self._cutter.cut(None if everything else hurried, has_engine=has_engine)
        if due is not None:
            with self._following:
                self._hurried = dict(self._hurried.items() - hurried.items())
        self._due = min(self._due, time.time() + _READING_SECONDS if due is None else due)

    def _take_answers(self, has_engine: bool) -> None:
        if not (waiting := [each for each in self._outbox.parts() if not each.is_final]):
            return
        jobs, answers = self._jobs.of_kind(KIND), self._jobs.answers(KIND)
        for part in waiting:
            waited = time.monotonic() - self._asked_at.setdefault(part.id, time.monotonic())
            is_open = part.id not in jobs or jobs[part.id].state == "waiting"
            if part.id in answers:
                self._conclude(part, answers[part.id].text)
            elif not (has_engine and is_open and waited < ENGINE_SECONDS):
                self._conclude(part, part.body)
            else:
                self._due = min(self._due, time.time() + _LOOK_SECONDS)
                self._runner.wake()

    def _conclude(self, part: Part, body: str) -> None:
        if says_nothing(body):
            self._outbox.drop(part)
        else:
            self._outbox.replace(replace(part, body=body, is_final=True))
        self._jobs.drop([part.id], KIND)
        del self._asked_at[part.id]

    def _send(self) -> None:
        refusal = None
        for part in filter(lambda each: each.is_final, self._outbox.parts()):
            if self._is_stopping:
                return
            tombstones, settings = self._tombstones(), self._commons.settings.current()
            if part.subject not in tombstones.sessions and not is_private(settings, part.cwd):
                entry = replace(
                    part.entry, body=body_of(Redactor(tombstones.texts).text(part.body))
                )
                try:
                    pages.append(self._commons.memory, entry, part.subject.partition("/")[0])
                except UnreachableError:
                    raise
                except PensieveError as error:
                    # One page that is refused must not hold up the others.
                    refusal = error
                    continue
            self._outbox.drop(part)
        if refusal:
            raise refusal

    def _erase_remotely(self) -> None:
        pages.rewrite_all(self._commons.memory, pages.without_forgotten(self._tombstones()))
        self._outbox.owe_erasure(False)

    def _try(self, action: Callable[[], None]) -> str | None:
        """Return the problem, if the wiki made one."""
        try:
            action()
        except PensieveError as error:
            self._due = min(self._due, time.time() + _RETRY_SECONDS)
            return f"The journal waits, and is tried again every minute: {error}"
        return None
