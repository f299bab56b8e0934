"""The one thread that puts jobs to the engine."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from pensieve.app.freshness import Progress
from pensieve.app.work.desk import Desk
from pensieve.app.work.engines.choice import Choice
from pensieve.app.work.engines.engine import (
    Deadline,
    Engine,
    InterruptedJobError,
    JobError,
    UnavailableError,
)
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.jobs import Job, Jobs
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder
from pensieve.core.settings import Settings

log = logging.getLogger(__name__)

IDLE_SECONDS = 600
_LOOK_SECONDS, _CATCHING_UP_SECONDS = 30, 5
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 30, 3600
_FAILURES_IN_A_ROW = 3
"""After that many it is likelier the engine than the jobs, as with an agent that is signed out."""
_PROBLEM_CHARS = 400


class Runner:
    def __init__(
        self,
        data: DataFolder,
        settings: Callable[[], Settings],
        jobs: Jobs,
        desk: Desk,
        *,
        is_off: bool,
    ) -> None:
        self._is_off = is_off
        self._data, self._settings, self._jobs, self._desk = data, settings, jobs, desk
        self._choice = Choice()
        self._engine: Engine | None = None
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._working, self._holds = threading.Lock(), list[None]()
        self._started_at, self._used_at = -inf, 0.0
        self._failures, self._pauses, self._paused_until = 0, 0, 0.0
        self._problem: str | None = None
        self.is_answering = False
        self.download: Progress | None = None
        self._thread = threading.Thread(target=self._work, name="engine", daemon=True)

    @property
    def choice(self) -> Choice:
        return Choice() if self._is_off else Choice.of(self._settings())

    @property
    def problem(self) -> str | None:
        """Why the engine is left alone for now."""
        return self._problem if self._choice == self.choice else None

    def start(self) -> None:
        self._choice = self.choice
        self._thread.start()

    def follow_settings(self) -> None:
        if self._choice != self.choice:
            self._woken.set()

    def wake(self) -> None:
        """A job has come that should not wait for the next look."""
        self._woken.set()

    def retry(self, *, only_failures: bool) -> None:
        self._jobs.revive(only_failures=only_failures)
        self._failures, self._pauses, self._paused_until, self._problem = 0, 0, 0.0, None
        self._woken.set()

    def is_at_limit(self) -> bool:
        most = self._settings().engine_daily_jobs
        is_limited = most and self.choice.name in ("cli", "server")
        return bool(is_limited) and self._jobs.runs(time.time()) >= most

    def is_busy(self) -> bool:
        """A job that must wait for its session to go quiet, or for a retry, does not count."""
        if self.choice.name == "agent":
            return False
        if self.is_answering:
            return True
        if self.problem or self.is_at_limit() or not self._jobs.next(time.time()):
            return False
        self._woken.set()
        return True

    @contextmanager
    def held(self) -> Iterator[None]:
        """Break off the job in hand, and start none meanwhile."""
        self._holds.append(None)
        try:
            with self._working:
                yield
                self._problem = self._problem and self._desk.tidied(self._problem, _PROBLEM_CHARS)
        finally:
            self._holds.pop()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def close(self) -> None:
        self.stop()
        self._thread.join(15)

    def _is_interrupted(self) -> bool:
        return self._stopping.is_set() or bool(self._holds) or self._choice != self.choice

    def _work(self) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                pause = self._step()
            except Exception as error:
                if not self._stopping.is_set():
                    log.exception("The text engine failed.")
                self._pause(f"The engine failed with {type(error).__name__}. See the log.")
                pause = _LOOK_SECONDS
            self._woken.wait(pause)
        self._rest()

    def _step(self) -> float | None:
        """Return how long there is nothing to do."""
        if (choice := self.choice) != self._choice:
            self._rest()
            self._engine = None
            self.retry(only_failures=True)
            self._choice = choice
        if choice.name == "agent":
            return None
        now = time.monotonic()
        if now - self._used_at >= IDLE_SECONDS:
            self._rest()
        until = max(self._paused_until, self._started_at + 60 / self._settings().engine_rate)
        look = min(_LOOK_SECONDS, IDLE_SECONDS)
        if now < until:
            return min(until - now, look)
        if not self._desk.catch_up():
            return _CATCHING_UP_SECONDS
        if self.is_at_limit() or not (job := self._jobs.next(time.time())):
            # With no job to try, nothing would ever show that it has mended.
            self._problem = None
            return look
        # The kernel's lock is for other processes, and is freed if this one dies.
        lock = Lock(self._data.engine_lock)
        with self._working:
            if self._is_interrupted() or not lock.acquire():
                return 1
            self.is_answering = True
            try:
                self._do(job)
            finally:
                lock.release()
                self.is_answering, self.download, self._used_at = False, None, time.monotonic()
        return 0

    def _do(self, job: Job) -> None:
        try:
            self._answer(job)
        except InterruptedJobError:
            pass
        except JobError as error:
            problem = self._desk.tidied(str(error), _PROBLEM_CHARS)
            self._jobs.fail(job, problem, time.time())
            self._failures += 1
            if self._failures >= _FAILURES_IN_A_ROW:
                self._pause(problem)
        except PensieveError as error:
            at_least = error.retry_seconds if isinstance(error, UnavailableError) else 0
            self._pause(self._desk.tidied(str(error), _PROBLEM_CHARS), at_least)

    def _answer(self, job: Job) -> None:
        engine = self._engine = self._engine or self._choice.engine(self._data)
        assert engine
        engine.check()
        if not (prompt := self._desk.prompt(job)):
            return
        engine.prepare(self._report, self._is_interrupted)
        self.download, self._started_at = None, time.monotonic()
        if engine.may_cost_money:
            self._jobs.note_run(time.time())
        answer = engine.answer(prompt, Deadline(self._is_interrupted))
        try:
            self._desk.take(job, answer, engine.title)
        except InvalidRequestError as error:
            raise JobError(str(error)) from None
        self._failures, self._pauses, self._problem = 0, 0, None

    def _report(self, done: int, total: int) -> None:
        self.download = Progress(done, total) if done < total else None

    def _pause(self, problem: str, at_least: float = 0) -> None:
        seconds = max(_FIRST_PAUSE_SECONDS * 2 ** min(self._pauses, 10), at_least)
        self._paused_until = time.monotonic() + min(seconds, _LONGEST_PAUSE_SECONDS)
        self._problem, self._pauses = problem, self._pauses + 1

    def _rest(self) -> None:
        if self._engine:
            self._engine.rest()
