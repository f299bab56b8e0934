"""What every engine does, and the ways in which it can fail."""

import time
from abc import abstractmethod
from collections.abc import Callable

from pensieve.core.errors import ModelError

JOB_SECONDS = 180
NOT_ON_PATH = "on the daemon's PATH. If your shell has it, run `pensieve stop` and try again."
POLL_SECONDS = 0.05

Report = Callable[[int, int], None]


class JobError(Exception):
    """This prompt got no answer. Another might."""


class UnavailableError(ModelError):
    """No prompt would get an answer now, so the job is not to blame."""

    def __init__(self, message: str, retry_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


class InterruptedJobError(Exception):
    pass


class Deadline:
    def __init__(self, is_interrupted: Callable[[], bool]) -> None:
        self._is_interrupted, self._start = is_interrupted, time.monotonic()

    def check(self) -> None:
        if self._is_interrupted():
            raise InterruptedJobError
        if time.monotonic() - self._start > JOB_SECONDS:
            raise JobError(f"There was no answer in {JOB_SECONDS / 60:g} minutes.")


class Engine:
    """Making one only checks its settings. All that follows comes from the runner's thread."""

    title: str
    """It may be shown to anyone, and is kept as each answer's author."""
    may_cost_money = True

    def check(self) -> None:
        """Raise `UnavailableError` if something must be installed first."""

    def prepare(self, report: Report, is_interrupted: Callable[[], bool]) -> None:
        """Do what may take longer than a job, such as a download. Called before each job."""

    @abstractmethod
    def answer(self, prompt: str, deadline: Deadline) -> str: ...

    def rest(self) -> None:
        """End whatever is kept running between jobs."""


def last_words(output: str) -> str:
    """What a failing program said last, preferring a line that names an error."""
    lines = [line.strip() for line in output.splitlines()[-30:] if not line.startswith(">")]
    lines = [line for line in lines if any(map(str.isalpha, line)) and not line.startswith("at ")]
    named = [line for line in lines if "error" in line.lower()]
    return (named or lines or ["it said nothing"])[-1].rstrip(". ")
