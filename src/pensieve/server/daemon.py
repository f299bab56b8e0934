"""The daemon's life: take the lock and the port, serve, and leave nothing behind."""

import logging
import os
import sys
from collections.abc import Callable, Sequence

from pensieve.core import build
from pensieve.core.auth import ensure_token
from pensieve.core.logs import log_to
from pensieve.core.memory import share_free_memory
from pensieve.core.paths import HOST, DataFolder
from pensieve.core.programs import end_helpers
from pensieve.server.residence import Residence, listen

log = logging.getLogger(__name__)


def run_daemon(
    data: DataFolder,
    port: int,
    repos: Sequence[str],
    on_ready: Callable[[str, str], None] | None = None,
) -> None:
    """`on_ready` is given the app's address, and a link that signs a browser in."""
    residence = Residence(data)
    listener = listen(port)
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
        server = Server(application, token, sign_ins, port, is_wanted=residence.lock.is_in_place)
        with residence.open_to_commands(port):
            log.info("Pensieve %s is listening on port %d.", build.VERSION, port)
            if on_ready:
                on_ready(address, sign_ins.link(address))
            server.run([listener])
    finally:
        application.close()
        end_helpers(os.getpid())
        log.info("Stopped.")
