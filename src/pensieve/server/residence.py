"""What a daemon and a team's server both hold: the data folder's lock, a port and the card."""

import errno
import gc
import json
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pensieve.core import build
from pensieve.core.errors import DaemonError
from pensieve.core.lock import Lock
from pensieve.core.paths import HOST, DataFolder, write_private

_LOCK_SECONDS = 2
"""A client holds the lock for an instant when it asks whether anyone does."""
_OPEN_FILES = 1024


class Residence:
    def __init__(self, data: DataFolder, advice: str = "") -> None:
        data.create()
        _allow_open_files()
        self._data, self.lock = data, Lock(data.daemon_lock)
        if not self.lock.acquire(_LOCK_SECONDS):
            raise DaemonError(f"A daemon is already running for {data.path}.{advice}")
        if os.path.exists(data.restoring):
            raise DaemonError(f"A restore into {data.path} did not finish. Run it again.")
        self._remove_card()
        self._card = {
            "pid": os.getpid(),
            "version": build.VERSION,
            "package": build.PACKAGE_FOLDER,
            "changed": build.last_changed(),
        }

    @contextmanager
    def open_to_commands(self, port: int, *, is_team: bool = False) -> Iterator[None]:
        # What exists by now lives for good, and each full collection would walk it again.
        gc.freeze()
        gc.set_threshold(20_000)
        card = {**self._card, "port": port} | ({"is_team": True} if is_team else {})
        write_private(self._data.daemon_card, json.dumps(card))
        try:
            yield
        finally:
            if self.lock.is_in_place():
                self._remove_card()

    def _remove_card(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._data.daemon_card)


def _allow_open_files() -> None:
    """As many as Linux allows. macOS starts a program with 256, for files and connections alike."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES, hard))


def listen(port: int, host: str = HOST) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # With the protocol named, asyncio turns off Nagle's algorithm, which would add 40 ms.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if sys.platform == "win32":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    else:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    if family == socket.AF_INET6:
        listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, host != "::")
    try:
        listener.bind((host, port))
        listener.listen(512)
    except OSError as error:
        listener.close()
        taken = "is in use by another program, or by a Pensieve with another data folder"
        reason = (
            taken if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        )
        where = f"Port {port}" if host == HOST else f"Port {port} of {host}"
        raise DaemonError(
            f"{where} {reason}. Choose another with --port or PENSIEVE_PORT."
        ) from None
    return listener
