"""Finds the daemon of a data folder, starts one, or stops it."""

import os
import sys
import time

from pensieve.client.transport import exchange
from pensieve.core import build
from pensieve.core.auth import read_token
from pensieve.core.errors import DaemonError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder

_START_SECONDS = 120
_STOP_SECONDS = 15


class Daemon:
    """A running daemon, as its card in the data folder describes it."""

    def __init__(self, data: DataFolder) -> None:
        with open(data.daemon_card, "rb") as file:
            self._card = file.read()
        self.pid, self.port = self._number(b"pid"), self._number(b"port")
        self.token = read_token(data)

    def _number(self, key: bytes) -> int:
        # Importing `json` brings in `re`, and the two would be a third of a hook's time.
        rest = self._card.partition(b'"%b":' % key)[2]
        return int(rest.partition(b",")[0].partition(b"}")[0])

    def is_outdated(self) -> bool:
        import json

        try:
            card: dict[str, object] = json.loads(self._card)
        except ValueError:
            return True
        if card.get("is_team"):
            return False  # Only whoever runs it may replace it.
        if card.get("version") != build.VERSION:
            return True
        is_ours = card.get("package") == build.PACKAGE_FOLDER
        return is_ours and card.get("changed") != build.last_changed()

    def send(
        self, method: str, target: str, body: bytes = b"", headers: dict[str, str] | None = None
    ) -> tuple[int, bytes]:
        ours = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return exchange(self.port, method, target, ours | (headers or {}), body)


def find(data: DataFolder) -> Daemon | None:
    """Return the daemon, if one is ready.

    A card counts only while the lock is held: after a crash its port may be a stranger's, and the
    token must not go there.
    """
    try:
        return Daemon(data) if Lock(data.daemon_lock).is_held() else None
    except (OSError, ValueError):
        return None


def ensure(data: DataFolder, port: int, repos: list[str], *, replace_outdated: bool) -> Daemon:
    """Return the daemon, starting one if need be. Of many callers at once, one starts it."""

    def usable() -> Daemon | None:
        daemon = find(data)
        return None if daemon and replace_outdated and daemon.is_outdated() else daemon

    if daemon := usable():
        return daemon
    data.create()
    turn = Lock(data.start_lock)
    if not turn.acquire(_START_SECONDS):
        raise DaemonError(f"Another command is stuck starting the daemon. See {data.log}.")
    try:
        deadline = time.monotonic() + _START_SECONDS
        while Lock(data.daemon_lock).is_held():
            if daemon := usable():
                return daemon
            if find(data):
                stop(data)
            elif time.monotonic() > deadline:
                raise DaemonError(
                    "The daemon holds its lock but does not answer. Run `pensieve stop`."
                )
            time.sleep(0.02)
        return _start(data, port, repos)
    finally:
        turn.release()


def start_unwaited(data: DataFolder, port: int) -> None:
    """Have another process `ensure` the daemon, so that it takes its turn with other callers."""
    from pensieve.core.detached import start_module

    with open(os.devnull, "wb") as nowhere:
        start_module(["pensieve.client", data.path, str(port)], nowhere.fileno())


def _start(data: DataFolder, port: int, repos: list[str]) -> Daemon:
    import threading

    from pensieve.core.detached import start_module
    from pensieve.core.failures import lack_of_space

    if os.path.exists(data.team_settings) and not os.path.exists(data.database):
        # A personal daemon would answer from an empty database, and take the writes.
        raise DaemonError(
            f"{data.path} belongs to a team's server, which is not running. Start `pensieve "
            "serve`, or name another folder with --data."
        )
    if os.path.exists(data.daemon_card):
        os.remove(data.daemon_card)
    with open(data.start_log, "wb") as errors:
        process = start_module(["pensieve.server", data.path, str(port), *repos], errors.fileno())
    # A long-lived caller would otherwise keep the daemon as a zombie once it exits.
    threading.Thread(target=process.wait, daemon=True).start()
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        has_exited = process.returncode is not None
        if os.path.exists(data.daemon_card) and (daemon := find(data)):
            return daemon
        if has_exited:
            with open(data.start_log, encoding="utf-8", errors="replace") as errors_text:
                said = errors_text.read().strip().splitlines()
            if full := lack_of_space(data.path):
                raise DaemonError(f"The daemon could not start. {full}")
            raise DaemonError(said[-1] if said else f"The daemon exited with {process.returncode}.")
        time.sleep(0.02)
    raise DaemonError(f"The daemon did not start within {_START_SECONDS} seconds. See {data.log}.")


def stop(data: DataFolder) -> bool:
    """Stop the daemon and wait until its processes have gone. Tell whether there was one."""
    lock = Lock(data.daemon_lock)
    deadline = time.monotonic() + _STOP_SECONDS
    while not (daemon := find(data)):
        if not lock.is_held():
            return False
        if time.monotonic() > deadline:
            raise DaemonError(f"A daemon holds {data.daemon_lock} but has not said who it is.")
        time.sleep(0.05)

    from contextlib import suppress

    import psutil

    def is_running(process: psutil.Process) -> bool:
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def is_worker(child: psutil.Process) -> bool:
        # An editor that `open` started is the daemon's child too, and stays.
        try:
            return "pensieve.core.workers" in child.cmdline()
        except psutil.Error:
            return False

    try:
        leader = psutil.Process(daemon.pid)
        processes = [leader, *filter(is_worker, leader.children())]
        if sys.platform == "win32":
            daemon.send("POST", "/api/v1/stop")
        else:
            leader.terminate()
    except (psutil.NoSuchProcess, OSError):
        return True
    while running := list(filter(is_running, processes)):
        if time.monotonic() > deadline:
            for process in running:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        time.sleep(0.02)
    # A process counts as dead a moment before its last thread lets go of the lock and the port.
    while (card := find(data)) and card.pid == daemon.pid:
        time.sleep(0.02)
    return True
