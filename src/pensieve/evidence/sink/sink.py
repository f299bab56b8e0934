"""The sink as its surfaces see it. Any number of them may share one store and one database."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Engine, func, select

from pensieve.blobs.locked.store import LockedStore
from pensieve.core.errors import InvalidRequestError, TooLargeError
from pensieve.core.schema.evidence import evidence_entries
from pensieve.evidence.format.authorizations import Request, checked
from pensieve.evidence.format.bodies import Authorization
from pensieve.evidence.format.chain import Submission
from pensieve.evidence.format.refusals import RefusedError
from pensieve.evidence.ports import (
    MOST_AT_ONCE,
    MOST_BYTES_AT_ONCE,
    Caller,
    Intake,
    Receipt,
    Refused,
    Source,
)
from pensieve.evidence.sink import index
from pensieve.evidence.sink.catalog import Catalog
from pensieve.evidence.sink.custody import Errand
from pensieve.evidence.sink.follower import Follower, Progress
from pensieve.evidence.sink.keyring import Keyring
from pensieve.evidence.sink.listings import Done
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.retention import Limits
from pensieve.evidence.sink.screening import Arrival, screen
from pensieve.evidence.sink.source import SinkSource
from pensieve.evidence.sink.tip import Tip
from pensieve.evidence.sink.turns import Rounds, Turns
from pensieve.evidence.sink.writer import Outcome, Writer


class About(NamedTuple):
    sink: str | None
    """None for a folder that has nothing yet."""
    conforming: bool
    size: int
    keys: tuple[str, ...]
    """Every public key that it has had. The last one signs now."""
    checkpoint: bytes | None


class Rebuilt(NamedTuple):
    entries: int
    unreadable: int
    """Entries whose record the store has lost, or has with other bytes."""


class Sink:
    def __init__(
        self, store: LockedStore, database: Engine, keyring: Keyring, limits: Limits | None = None
    ) -> None:
        store.check()
        self.conforming, self.limits = store.is_locking, limits or Limits()
        self._database = database
        self._objects, self._turns = Objects(store), Turns(database)
        self._follower = Follower(self._objects, database, keyring)
        self._writer = Writer(
            self._objects, database, self._follower, self._turns, keyring, self.limits
        )
        self._rounds = Rounds(self._round)
        self._has_key = False

    def close(self) -> None:
        self._objects.close()

    def submit(self, caller: Caller, submissions: Sequence[Submission]) -> Receipt:
        """As `Intake.submit`."""
        now, screened = datetime.now(UTC), list[Arrival | Refused]()
        if len(submissions) > MOST_AT_ONCE:
            raise TooLargeError(f"Send at most {MOST_AT_ONCE} records at once.")
        for submission in submissions:
            try:
                screened.append(screen(submission, caller, now))
            except RefusedError as error:
                screened.append(Refused(error.reason, str(error)))
        arrivals = [each for each in screened if isinstance(each, Arrival)]
        sent = (each.submission for each in arrivals)
        if sum(len(each.record) + len(each.payload or b"") for each in sent) > MOST_BYTES_AT_ONCE:
            raise TooLargeError(f"Send at most {MOST_BYTES_AT_ONCE:,} bytes at once.")
        results = self._rounds.join(arrivals) if arrivals else []
        decided = (outcome for outcome, _ in results)
        outcomes = [next(decided) if isinstance(each, Arrival) else each for each in screened]
        tip = results[0][1] if results else self._follower.catch_up()
        return Receipt(outcomes, tip.checkpoint or None, self.conforming)

    def intake(self, caller: Caller) -> Intake:
        return _Intake(self, caller)

    def source(self, caller: Caller) -> Source:
        return SinkSource(self._objects, self._follower, caller)

    def catalog(self, caller: Caller) -> Catalog:
        return Catalog(self._objects, self._follower, caller)

    def check(self) -> None:
        """Fail unless the store answers, its log is whole and this server has its key."""
        self._follower.catch_up()

    def about(self) -> About:
        self._begin()
        tip = self._follower.catch_up()
        return About(
            tip.sink if tip.size else None,
            self.conforming,
            tip.size,
            tip.keys,
            tip.checkpoint or None,
        )

    def perform(self, caller: Caller, request: Request, authorization: Authorization) -> Done:
        """Whether the caller is a person who may ask for such things is for the surface to say."""
        if request.operation == "rotate" and not self.conforming:
            raise InvalidRequestError("A sink on a folder signs nothing, so it has no key.")
        self._begin()
        parts = self._objects, self._database, self._follower, self._writer, self._turns
        return Errand(*parts, self.limits, caller, checked(request), authorization).perform()

    def rebuild(self, progress: Progress = lambda _: None, *, force: bool = False) -> Rebuilt:
        """Make the index anew from the store. After a kill, it goes on where it was.

        An index that has more than the store may be the last trace of a log that was cut, so
        only `force` gives it up.
        """
        with self._turns.take():
            if not force:
                self._follower.confirm(self._follower.tip())
            index.clear(self._database, force=force)
        size = self._follower.catch_up(progress).size
        with self._database.connect() as connection:
            unreadable = select(func.count()).where(evidence_entries.c.kind.is_(None))
            return Rebuilt(size, connection.scalar(unreadable) or 0)

    def _begin(self) -> None:
        """A log that is signed begins with its first key."""
        if self.conforming and not self._has_key:
            with self._turns.take():
                if not (tip := self._follower.catch_up()).keys:
                    self._writer.add_key(tip)
            self._has_key = True

    def _round(self, arrivals: Sequence[Arrival]) -> list[tuple[Outcome, Tip]]:
        self._begin()
        with self._turns.take({each.record.run for each in arrivals}):
            outcomes, tip = self._writer.append(arrivals)
        return [(outcome, tip) for outcome in outcomes]


class _Intake(NamedTuple):
    sink: Sink
    caller: Caller

    def submit(self, submissions: Sequence[Submission]) -> Receipt:
        return self.sink.submit(self.caller, submissions)
