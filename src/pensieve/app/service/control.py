"""Installs, removes and describes a data folder's service, the same way on every system."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import psutil

from pensieve.app.service import failures
from pensieve.app.service.definition import FLAG, Definition, define, name_for
from pensieve.app.service.launchd import Launchd
from pensieve.app.service.manager import Manager, ServiceError
from pensieve.app.service.systemd import Systemd
from pensieve.core.errors import PensieveError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder, chosen_port

_START_SECONDS = 60


class Daemon(Protocol):
    pid: int
    port: int

    def is_outdated(self) -> bool: ...


@dataclass(frozen=True, slots=True)
class Status:
    manager: str
    name: str
    file: str
    data: str
    installed: bool
    enabled: bool
    running: bool
    managed: bool
    """The running daemon is the service's, and not one that a command started."""
    pid: int | None
    port: int | None
    python: str | None
    problems: list[str]


def manager_for(data: DataFolder) -> Manager:
    name = name_for(data)
    if sys.platform == "win32":
        from pensieve.app.service.windows import RunKey, UserRegistry

        return RunKey(name, UserRegistry())
    return Launchd(name) if sys.platform == "darwin" else Systemd(name)


class Service:
    def __init__(
        self,
        data: DataFolder,
        manager: Manager,
        find: Callable[[DataFolder], Daemon | None],
        stop: Callable[[DataFolder], object],
    ) -> None:
        self._data, self._manager, self._find, self._stop = data, manager, find, stop

    def install(self, port: int | str | None = None) -> bool:
        """Return once its daemon is ready, and tell whether there was anything to do."""
        before = self._manager.recorded()
        if before and port is None and not os.environ.get("PENSIEVE_PORT"):
            port = before.port
        wanted = define(sys.executable, self._data, chosen_port(port), os.environ)
        self._manager.check(wanted)
        self._data.create()
        # Without it, an agent's next call would start a daemon of its own during the handover.
        turn = Lock(self._data.start_lock)
        if not turn.acquire(_START_SECONDS):
            raise ServiceError("Another command is starting the daemon. Try again in a minute.")
        try:
            before, daemon = self._manager.recorded(), self._own_daemon()
            is_current = before == wanted and daemon is not None and not daemon.is_outdated()
            if is_current and self._manager.is_enabled():
                return False
            try:
                self._start(wanted)
            except (PensieveError, OSError) as error:
                raise ServiceError(f"{self._go_back(before, wanted)} {error}") from None
            return True
        finally:
            turn.release()

    def remove(self) -> bool:
        """Tell whether there was one. A daemon that a command started is left running."""
        if not self._manager.is_installed():
            return False
        self._remove()
        return True

    def status(self) -> Status:
        manager, daemon = self._manager, self._find(self._data)
        is_installed = manager.is_installed()
        recorded = manager.recorded() if is_installed else None
        again = "Run `pensieve service install` again."
        problems = []
        if is_installed and not recorded:
            problems.append(f"{manager.file} is missing or damaged. {again}")
        if recorded and not os.path.exists(recorded.python):
            problems.append(f"Its interpreter, {recorded.python}, is gone. {again}")
        if is_installed and not daemon and (failure := failures.last(self._data)):
            problems.append(f"When it last ran: {failure}")
        return Status(
            manager=manager.kind,
            name=manager.name,
            file=manager.file,
            data=self._data.path,
            installed=is_installed,
            enabled=is_installed and manager.is_enabled(),
            running=daemon is not None,
            managed=daemon is not None and _is_managed(daemon),
            pid=daemon.pid if daemon else None,
            port=daemon.port if daemon else recorded.port if recorded else None,
            python=recorded.python if recorded else None,
            problems=problems,
        )

    def _start(self, definition: Definition) -> None:
        self._stop(self._data)
        failures.clear(self._data)
        self._manager.install(definition)
        deadline = time.monotonic() + _START_SECONDS
        while not self._own_daemon():
            if failure := failures.last(self._data):
                raise ServiceError(failure)
            if time.monotonic() > deadline:
                raise ServiceError(
                    f"Its daemon did not start within {_START_SECONDS} seconds. "
                    f"See {self._data.log}, and the system's log for {self._manager.name}."
                )
            time.sleep(0.05)

    def _go_back(self, before: Definition | None, failed: Definition) -> str:
        if before is None:
            self._remove()
            return "The service was not installed."
        if before == failed:
            return "The service is installed, but did not start."
        with suppress(PensieveError, OSError):
            if os.path.exists(before.python):
                self._start(before)
            else:
                self._manager.install(before)
        return "The service keeps its earlier settings."

    def _remove(self) -> None:
        # Not every manager can stop a daemon, or waits until it has gone.
        if self._own_daemon():
            self._stop(self._data)
        self._manager.remove()
        failures.clear(self._data)

    def _own_daemon(self) -> Daemon | None:
        daemon = self._find(self._data)
        return daemon if daemon and _is_managed(daemon) else None


def _is_managed(daemon: Daemon) -> bool:
    try:
        return FLAG in psutil.Process(daemon.pid).cmdline()
    except psutil.Error:
        return False
