"""Starts each collection when it is due, on a thread of its own, and says how each stands."""

import logging
import math
import threading
import time
from collections.abc import Callable

from msgspec.structs import replace

from pensieve.app.connections.collecting.plans import Plans
from pensieve.app.connections.collecting.report import CollectionState, state_of
from pensieve.app.connections.collecting.run import Run
from pensieve.app.connections.collecting.standing import (
    FIRST_RETRY_SECONDS,
    Standing,
    Standings,
    allowed_at,
    due_at,
    failed,
    recovered,
)
from pensieve.app.connections.collecting.ways import Ways
from pensieve.app.connections.joins import Joins
from pensieve.app.connections.registry import Connection
from pensieve.app.connections.stock import SESSIONS, Stock
from pensieve.core.errors import DaemonError, InvalidRequestError, NotFoundError, PensieveError
from pensieve.core.settings import Settings
from pensieve.mcp_client.records import ServerError
from pensieve.sources.connections.storage import intake
from pensieve.sources.connections.storage.store import Kept, Store
from pensieve.sources.connections.tickets import Ticket

log = logging.getLogger(__name__)

_TICK_SECONDS, _CLOSING_SECONDS = 1, 5
_ERROR_CHARS = 1000


class Collector:
    def __init__(
        self,
        settings: Callable[[], Settings],
        store: Store,
        stock: Stock,
        standings: Standings,
        joins: Joins,
        plans: Plans,
        ways: Ways,
        on_files: Callable[[str, list[str]], None],
    ) -> None:
        self._settings, self._store, self._stock = settings, store, stock
        self._standings, self._joins, self._plans, self._ways = standings, joins, plans, ways
        self._on_files = on_files
        self._changed = threading.Condition()
        self._runs: dict[str, Run] = {}
        self._requested: set[str] = set()
        self._were_on = {each.name for each in stock.on()}
        self._is_stopping = False
        self._problem: str | None = None
        self._thread = threading.Thread(target=self._keep_schedule, name="collector", daemon=True)
        plans.on_answer = self._request

    def start(self) -> None:
        # At once, so that no thread closes ahead of a collection that is overdue.
        self._request()
        self._thread.start()

    def collect(self, name: str | None = None) -> None:
        """Collect one connection, or all that are on. One under way is collected again after."""
        if name is not None and not self._connection(name).is_on:
            raise InvalidRequestError(f"{name} is off. `pensieve connections on` switches it on.")
        self._request(*(each.name for each in self._stock.on() if name in (None, each.name)))

    def wait(self, name: str | None = None, seconds: float | None = None) -> bool:
        """Wait until nothing is being collected, and tell whether that is so."""
        with self._changed:
            self._start_due()

            def is_over() -> bool:
                return name not in self._runs if name else not self._runs

            self._changed.wait_for(lambda: is_over() or self._is_stopping, seconds)
            if self._is_stopping:
                raise DaemonError("The daemon was stopped before the collection had finished.")
            return is_over()

    def state(self, name: str) -> CollectionState:
        with self._changed:
            self._start_due()
            connection, run = self._connection(name), self._runs.get(name)
            due = self._due(connection, time.time()) if connection.is_on and not run else math.inf
            facts = (self._store.count(name), run.count if run else None, due)
            return state_of(self._standing(connection), *facts, is_on=connection.is_on)

    def problems(self) -> list[str]:
        states = ((each.name, self.state(each.name)) for each in self._stock.on())
        found = [f"The connection {name}: {each.error}" for name, each in states if each.error]
        return [*found, self._problem] if self._problem else found

    def is_busy(self) -> bool:
        with self._changed:
            self._start_due()
            return bool(self._runs)

    @property
    def is_collecting(self) -> bool:
        """Unlike `is_busy`, this starts nothing and waits for nothing."""
        return bool(self._runs)

    def items(self) -> list[Kept]:
        """Those of the connections that are on."""
        return self._stock.now.items

    def tickets(self) -> tuple[Ticket, ...]:
        return self._stock.now.tickets

    def mark(self) -> object:
        """Differs when the items or a connection's state may."""
        runs = [(name, run.count) for name, run in list(self._runs.items())]
        return self._stock.now.of, self._standings.revision, runs

    def drop(self, name: str) -> None:
        """Delete all that a connection has collected, with its plan and its position."""
        with self._changed:
            if run := self._runs.get(name):
                run.halt()
            # The position goes first, or a kill would leave a gap that is never read.
            self._standings.set(name, None)
            self._plans.drop(name)
            self._store.drop(name)
        self._on_files(name, [""])
        self._stock.refresh()

    def holding(self, mask: intake.Mask) -> int:
        return self._store.holding(mask)

    def erase(self, *, text: bool, sessions: bool) -> bool:
        """Follow `forget`, and tell whether the index of files may hold what a session had.

        What the remaining sessions hold is read from them again.
        """
        if had_items := sessions and SESSIONS in self._store.names():
            self.drop(SESSIONS)
        if text:
            self._store.erase()
            with self._changed:
                self._standings.erase(self._store.mask)
        self._stock.refresh()
        return had_items

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            for run in self._runs.values():
                run.halt()
            self._changed.notify_all()

    def close(self) -> None:
        self.stop()
        # A call to gh cannot be interrupted. It is killed with the daemon's other helpers.
        by_gh = {name for name, each in self._stock.connections().items() if each.way == "gh"}
        with self._changed:
            self._changed.wait_for(lambda: by_gh.issuperset(self._runs), _CLOSING_SECONDS)
        self._thread.join(_CLOSING_SECONDS)

    def _connection(self, name: str) -> Connection:
        if not (connection := self._stock.connections().get(name)):
            raise NotFoundError(f"There is no connection {name!r}.")
        return connection

    def _request(self, *names: str) -> None:
        with self._changed:
            self._requested.update(names)
            self._start_due()

    def _standing(self, connection: Connection) -> Standing:
        """Another server under the same name is read from the beginning."""
        last = self._standings.of(connection.name)
        return last if last.server == connection.identity else Standing(connection.identity)

    def _due(self, connection: Connection, now: float) -> float:
        name, last = connection.name, self._standing(connection)
        hours = self._settings().connections_every_hours
        if name in self._requested:
            return allowed_at(last, now)
        due = due_at(last, hours, now)
        is_well = hours and not (last.failures or last.needs_plan)
        if is_well and self._joins.unknown_to(name).difference(last.asked):
            return min(due, last.ended + FIRST_RETRY_SECONDS)
        return due

    def _start_due(self) -> None:
        on, now = {each.name: each for each in self._stock.on()}, time.time()
        self._requested = (self._requested | (on.keys() - self._were_on)) & on.keys()
        self._were_on = set(on)
        for name in self._runs.keys() - on.keys():
            self._runs[name].halt()
        for name, connection in () if self._is_stopping else on.items():
            if name not in self._runs and self._due(connection, now) <= now:
                self._requested.discard(name)
                run = self._runs[name] = Run(name, self._store, self._on_files)
                work = (connection, run)
                threading.Thread(None, self._work, f"collect {name}", work, daemon=True).start()

    def _work(self, connection: Connection, run: Run) -> None:
        last = replace(self._standing(connection), began=time.time())
        try:
            try:
                self._save(run, last)
                after = self._read(connection, run, last)
            except Exception as error:
                after = self._after_failure(run, last, error)
            self._save(run, replace(after, skipped=run.skipped))
            self._stock.refresh()
        except Exception:
            log.exception("Cannot record how the collection of %r ended.", run.name)
        finally:
            with self._changed:
                del self._runs[run.name]
                self._start_due()
                self._changed.notify_all()

    def _read(self, connection: Connection, run: Run, last: Standing) -> Standing:
        self._on_files(run.name, self._store.restore(run.name, is_forced=True))
        after = self._ways.read(connection, run, last, self._settings().connections_days)
        after = recovered(after, time.time())
        return after if after.needs_plan else replace(after, succeeded=after.ended)

    def _after_failure(self, run: Run, last: Standing, error: Exception) -> Standing:
        said = str(error)
        if not isinstance(error, PensieveError):
            if not run.stop.is_set():
                log.exception("Collecting %r failed.", run.name)
            reason = getattr(error, "orig", None) or getattr(error, "strerror", None)
            said = f"Its items could not be read or stored: {reason or type(error).__name__}."
        said = intake.line(said, self._store.mask, _ERROR_CHARS)
        if isinstance(error, ServerError):
            return failed(last, time.time(), error.trouble, said, error.retry_after)
        return failed(last, time.time(), None, said, None)

    def _save(self, run: Run, standing: Standing) -> None:
        with self._changed:
            # Switching it off fails its call, which is no fault of the server's.
            self._start_due()
            if not run.stop.is_set():
                if standing.trouble == "hung" and standing.ended >= standing.began:
                    # A request that came meanwhile has its answer, and would only wait as long.
                    self._requested.discard(run.name)
                self._standings.set(run.name, standing)

    def _keep_schedule(self) -> None:
        while not self._is_stopping:
            try:
                self._tick()
                self._problem = None
            except Exception as error:
                if self._problem is None:
                    log.exception("Keeping collected items failed.")
                self._problem = f"Collected items cannot be kept: {type(error).__name__}."
            with self._changed:
                self._changed.wait_for(lambda: self._is_stopping, _TICK_SECONDS)

    def _tick(self) -> None:
        with self._changed:
            self._start_due()
            runs = list(self._runs.values())
        for run in runs:
            run.flush()
        self._stock.refresh_if_far_behind()
        for each in self._stock.on():
            self._on_files(each.name, self._store.restore(each.name))
