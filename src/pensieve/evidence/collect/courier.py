"""Carries a spool's events to the sink. Any process may, when it has the spool's turn."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, Self

from pensieve.core.errors import PensieveError, first_line
from pensieve.core.lock import Lock
from pensieve.evidence.collect.delivery import CLOSED, Delivery
from pensieve.evidence.collect.drafts import Stream
from pensieve.evidence.collect.masking import Masking
from pensieve.evidence.collect.outbox import Outbox
from pensieve.evidence.collect.profile import Profile
from pensieve.evidence.collect.projecting import Projecting, Projection
from pensieve.evidence.collect.routes import Routes
from pensieve.evidence.collect.spool import Spool
from pensieve.evidence.witnesses import Witnesses

ROUTE, OUTAGE = "route", "outage"
"""The notes with what this spool was opened for, and with why its primary sink last failed."""
_TURN_SECONDS = 600


def projection_for(collector: str) -> Projection:
    if collector in ("wrap", "attach"):
        from pensieve.evidence.collect import attachments
        from pensieve.evidence.collect.wrap import projection as of_commands

        return of_commands if collector == "wrap" else attachments
    from pensieve.evidence.harness import projection

    return projection


class Courier:
    def __init__(
        self,
        spool: Spool,
        routes: Routes | None = None,
        projections: Callable[[str], Projection] = projection_for,
    ) -> None:
        self.spool, self._projections = spool, projections
        self.outbox = Outbox(spool.folder)
        self._routes = routes or Routes(spool)
        self._delivery = Delivery(self.outbox, Witnesses(spool.data).keep)
        self.failure: Exception | None = None
        """Why the primary sink took nothing, the last time that it was tried."""
        self._stalled: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self.outbox):
            self._routes.close()

    @contextmanager
    def turn(self, is_needless: Callable[[], bool] = lambda: False) -> Iterator[bool]:
        """Wait for whoever is at work. Gives False if that has made the turn needless."""
        lock = Lock(os.path.join(self.spool.folder, "turn.lock"))
        deadline = time.monotonic() + _TURN_SECONDS
        with ExitStack() as stack:
            while not (has_turn := lock.acquire(0.1)) and not is_needless():
                if time.monotonic() > deadline:
                    raise PensieveError(f"Another process is stuck on {self.spool.folder}.")
            stack.callback(lock.release)
            try:
                yield has_turn
            except sqlite3.Error as error:
                raise PensieveError(f"{self.outbox.path} failed: {first_line(error)}") from error

    def work(
        self,
        is_done: Callable[[], bool] = lambda: False,
        *,
        retries: bool = True,
        is_last: bool = False,
    ) -> None:
        """Do all that can be done now. `is_last` says that no writer is left.

        Without `retries`, a sink that failed and an attempt that it refused are left alone.
        """
        profile = self.spool.profile()
        if retries:
            self.failure, self._stalled = None, set()
        with self.turn(is_done) as has_turn:
            if not has_turn:
                return
            # An address with a password in it is refused, and must not be written down either.
            if "@" not in (self.spool.named_sink or ""):
                self.outbox.set_note(ROUTE, [self.spool.named_profile, self.spool.named_sink])
            projecting = Projecting(self.spool.inbox, self.outbox, profile, self._projections)
            trouble = (self.failure, len(self._stalled))
            has_moved = True
            while has_moved and not is_done():
                has_moved = projecting.take_events(is_last=is_last)
                has_moved |= projecting.close_abandoned(is_last=is_last)
                if not self.failure:
                    has_moved |= self._send(profile)
                self.spool.inbox.recount(self.outbox.size())
            if trouble != (self.failure, len(self._stalled)):
                self._report(profile)

    def discard(self, run: str) -> int:
        """Give up a run's attempts that the sink refuses. Return how many there were."""
        with self.turn(), self.outbox.together():
            heads = self.outbox.attempts()
            refused = {id for id, head in heads.items() if head.run == run and head.problem}
            for id in refused:
                self.outbox.drop_attempt(id)
            for stream in self.outbox.streams():
                if stream.attempt in refused:
                    self.outbox.save_stream(Stream(key=stream.key))
        return len(refused)

    def has_work_of(self, stream: str) -> bool:
        # In this order, since that is the way in which an event moves.
        if any(slot.stream == stream for slot in self.spool.inbox.slots()):
            return True
        return any(head.stream == stream for head in self.outbox.attempts().values())

    def closing_of(self, stream: str) -> dict[str, Any] | None:
        """What the sink was told when a recent attempt was closed."""
        closed = reversed(self.outbox.note(CLOSED) or [])
        return next((each for each in closed if each["stream"] == stream), None)

    def why_waiting(self, stream: str) -> str:
        heads = self.outbox.attempts().values()
        refusal = next((head.problem for head in heads if head.stream == stream), None)
        return _said(self.failure) if self.failure else refusal or "It is not complete yet."

    def _send(self, profile: Profile) -> bool:
        try:
            if not self.outbox.attempts().keys() - self._stalled:
                return False
            has_sent = self._delivery.send_batch(self._routes.primary(profile), self._stalled)
        except sqlite3.Error:
            raise
        except Exception as error:
            self.failure = error
            self.outbox.set_note(OUTAGE, {"primary": _said(error), "emergency": None})
            return False
        self.outbox.set_note(OUTAGE, None)
        return has_sent

    def _report(self, profile: Profile) -> None:
        cause = getattr(self.failure, "code", "error") if self.failure else "refused"
        try:
            only = None if self.failure else self._stalled
            self._delivery.report(self._routes.emergency(profile), f"primary:{cause}", only)
        except Exception as error:
            outage = self.outbox.note(OUTAGE) or {"primary": None}
            self.outbox.set_note(OUTAGE, outage | {"emergency": _said(error)})


def _said(error: Exception) -> str:
    return Masking().text(first_line(error))
