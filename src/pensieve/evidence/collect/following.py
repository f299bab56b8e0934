"""Keeps a courier at work: in the background until it is idle, or as a sidecar until it is told."""

import os
import time
from collections.abc import Callable

from pensieve.core.errors import ForbiddenError, UnauthorizedError
from pensieve.evidence.collect.courier import Courier

_POLL_SECONDS, _LOOK_SECONDS = 0.05, 2.0
_LONGEST_PAUSE_SECONDS = 60.0
_LINGER_SECONDS = {"done": 2, "open": 30, "undelivered": 900}
"""After the last event, by what the spool has left."""


class Follower:
    def __init__(
        self,
        courier: Courier,
        tell: Callable[[str], None] = lambda _: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._courier, self._tell, self._clock = courier, tell, clock
        self._seen: list[str] = []
        self._last_event = self._look_at = self._retry_at = clock()
        self._pause = 0.0
        self._left = "done"

    def tick(self) -> None:
        """Work if there is news, or if it is time to look for dead owners or to try again."""
        courier, now = self._courier, self._clock()
        names = [slot.name for slot in courier.spool.inbox.slots()]
        if names != self._seen and names:
            self._last_event = now
        elif now < self._look_at:
            return
        retries = now >= self._retry_at
        courier.work(retries=retries)
        is_undelivered = bool(courier.outbox.attempts())
        if retries:
            longer = min(max(self._pause * 2, 1), _LONGEST_PAUSE_SECONDS)
            self._pause = longer if is_undelivered else 0
            self._retry_at = self._clock() + self._pause
            for head in list(courier.outbox.attempts().values())[:1]:
                self._tell(f"{courier.why_waiting(head.stream)} Next try in {self._pause:.0f} s.")
        self._seen, self._look_at = names, self._clock() + _LOOK_SECONDS
        is_open = any(stream.attempt for stream in courier.outbox.streams())
        is_open |= bool(courier.spool.inbox.slots())
        self._left = "undelivered" if courier.failure else "open" if is_open else "done"

    @property
    def is_idle(self) -> bool:
        # The next event may come with a better credential, which only a new process would have.
        is_locked_out = isinstance(self._courier.failure, UnauthorizedError | ForbiddenError)
        linger = _LINGER_SECONDS["done" if is_locked_out else self._left]
        return self._clock() - self._last_event > linger

    def until_idle(self) -> None:
        self.until(lambda: self.is_idle)

    def until(self, should_stop: Callable[[], bool]) -> None:
        self.tick()
        while not should_stop():
            time.sleep(_POLL_SECONDS)
            if not os.path.exists(self._courier.outbox.path):
                return
            self.tick()

    def deliver(self, stream: str, seconds: float) -> None:
        """Work until nothing of one stream is left, and keep trying so long if the sink fails."""
        courier = self._courier
        self._persist(lambda: courier.work(lambda: not courier.has_work_of(stream)), seconds)

    def finish(self, seconds: float) -> None:
        """Close what is open, since every writer has gone, and try so long to deliver it."""
        self._persist(lambda: self._courier.work(is_last=True), seconds)

    def _persist(self, work: Callable[[], None], seconds: float) -> None:
        deadline = self._clock() + seconds
        work()
        while self._courier.failure and self._clock() < deadline:
            time.sleep(1)
            work()
