"""The daemon's life: take the lock and the port, serve, and leave nothing behind."""

import errno
import gc
import json
import logging
import os
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from pensieve.core import build
from pensieve.core.auth import ensure_token
from pensieve.core.errors import DaemonError
from pensieve.core.lock import Lock
from pensieve.core.logs import log_to
from pensieve.core.memory import share_free_memory
from pensieve.core.paths import HOST, DataFolder, write_private
from pensieve.core.programs import end_helpers

log = logging.getLogger(__name__)

_LOCK_SECONDS = 2
"""A client holds the lock for an instant when it asks whether anyone does."""


def run_daemon(
    data: DataFolder,
    port: int,
    repos: Sequence[str],
    on_ready: Callable[[str, str], None] | None = None,
) -> None:
    """`on_ready` is given the app's address, and a link that signs a browser in."""
    data.create()
    lock = Lock(data.daemon_lock)
    if not lock.acquire(_LOCK_SECONDS):
        raise DaemonError(f"A daemon is already running for {data.path}.")
    _remove(data.daemon_card)
    card = {"pid": os.getpid(), "version": build.VERSION, "package": build.PACKAGE_FOLDER}
    card["changed"] = build.last_changed()
    listener = _listen(port)
    port = listener.getsockname()[1]
    log_to(data.log)
    token = ensure_token(data)
    share_free_memory()

    # Imported only now, so that a taken lock or port is reported at once.
    from pensieve.app.application import Application
    from pensieve.core.sign_in import SignIns
    from pensieve.server.http import Server

    # The default lets the indexer keep a search waiting 5 ms at each of its many turns.
    sys.setswitchinterval(0.0005)
    application = Application(data, port, repos)
    try:
        sign_ins, address = SignIns(data, token), f"http://{HOST}:{port}"
        server = Server(application, token, sign_ins, port, is_wanted=lock.is_in_place)
        # What exists by now lives for good, and each full collection would walk it again.
        gc.freeze()
        gc.set_threshold(20_000)
        write_private(data.daemon_card, json.dumps({**card, "port": port}))
        log.info("Pensieve %s is listening on port %d.", build.VERSION, port)
        if on_ready:
            on_ready(address, sign_ins.link(address))
        server.run([listener])
    finally:
        if lock.is_in_place():
            _remove(data.daemon_card)
        application.close()
        end_helpers(os.getpid())
        log.info("Stopped.")


def _listen(port: int) -> socket.socket:
    # With the protocol named, asyncio turns off Nagle's algorithm, which would add 40 ms.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if sys.platform == "win32":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    else:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((HOST, port))
        listener.listen(512)
    except OSError as error:
        listener.close()
        taken = "is in use by another program, or by a Pensieve with another data folder"
        reason = (
            taken if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        )
        raise DaemonError(
            f"Port {port} {reason}. Choose another with --port or PENSIEVE_PORT."
        ) from None
    return listener


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)
