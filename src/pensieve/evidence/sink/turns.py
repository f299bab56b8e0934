"""Who may write when: callers of one process share a round, and replicas keep out of its way."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Generic, TypeVar
from zlib import crc32

from sqlalchemy import Connection, Engine, text

from pensieve.core.database import is_sqlite
from pensieve.core.errors import UnreachableError
from pensieve.core.lock import Lock

_EVERYTHING, _RUNS = 0x65766964, 0x65766965
_RUN_LOCKS = 1024
_WAIT_SECONDS = 30
_MOST_IN_A_ROUND = 1000

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class Rounds(Generic[_In, _Out]):
    """Whoever finds no round under way does one for all who are waiting."""

    def __init__(self, do: Callable[[Sequence[_In]], Sequence[_Out]]) -> None:
        self._do, self._changed, self._is_busy = do, threading.Condition(), False
        self._waiting: list[tuple[Sequence[_In], Future[Sequence[_Out]]]] = []

    def join(self, items: Sequence[_In]) -> Sequence[_Out]:
        own: Future[Sequence[_Out]] = Future()
        with self._changed:
            self._waiting.append((items, own))
        while True:
            with self._changed:
                self._changed.wait_for(lambda: own.done() or not self._is_busy)
                if own.done():
                    return own.result()
                self._is_busy, taken, count = True, [], 0
                while self._waiting and count < _MOST_IN_A_ROUND:
                    taken.append(self._waiting.pop(0))
                    count += len(taken[-1][0])
            try:
                results = iter(self._do([item for some, _ in taken for item in some]))
                for some, future in taken:
                    future.set_result([next(results) for _ in some])
            except BaseException as error:
                for _, future in taken:
                    future.set_exception(error)
            finally:
                with self._changed:
                    self._is_busy = False
                    self._changed.notify_all()


class Turns:
    """The store keeps the log whole without these locks.

    They keep a replica from locking the bytes of a record that it must then refuse, and from
    reusing a payload that another is disposing of.
    """

    def __init__(self, database: Engine) -> None:
        self._database, self._lock = database, threading.Lock()
        self._holder: Connection | None = None

    def queue_for_the_end(self) -> bool:
        """For the rest of this turn no other replica appends, so none signs a block in vain.

        Return whether one may have appended since the turn began.
        """
        if self._holder:
            self._holder.execute(text(f"SELECT pg_advisory_xact_lock({_EVERYTHING}, 1)"))
        return self._holder is not None

    @contextmanager
    def take(self, runs: Iterable[str] | None = None) -> Iterator[None]:
        """Keep other writers from these runs, or from everything."""
        with self._lock, self._file() if is_sqlite(self._database) else self._advisory(runs):
            yield

    @contextmanager
    def _file(self) -> Iterator[None]:
        """SQLite's own lock would stop every other feature while the store is called."""
        lock = Lock(f"{self._database.url.database}-evidence.lock")
        if not lock.acquire(_WAIT_SECONDS):
            raise UnreachableError("Another process is writing evidence. Try again.")
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _advisory(self, runs: Iterable[str] | None) -> Iterator[None]:
        with self._database.begin() as connection:
            # So that a replica which hangs holds up the others for a while only.
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = '5min'"))
            shared = "" if runs is None else "_shared"
            connection.execute(text(f"SELECT pg_advisory_xact_lock{shared}({_EVERYTHING}, 0)"))
            if numbers := sorted({crc32(run.encode()) % _RUN_LOCKS for run in runs or ()}):
                each = "unnest(CAST(:numbers AS integer[])) AS number"
                locking = f"SELECT pg_advisory_xact_lock({_RUNS}, number) FROM {each}"
                connection.execute(text(locking), {"numbers": numbers})
            self._holder = connection
            yield
