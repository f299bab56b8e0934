"""The courier that a writer starts, with `DATA PROFILE SINK`. The last two may be empty."""

import os
import signal
import sys

from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder, chosen_port, write_private
from pensieve.evidence.collect.inbox import DRAFT
from pensieve.evidence.collect.spool import Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.evidence.collect.courier import Courier

_STOP_SECONDS = 15


def courier_of(spool: Spool, port: str | None = None) -> "Courier":
    from pensieve.client.connection import Connection
    from pensieve.client.launcher import find
    from pensieve.evidence.collect.courier import Courier
    from pensieve.evidence.collect.routes import Daemon, Routes

    connection = Connection(spool.data, chosen_port(port), [])
    return Courier(spool, Routes(spool, Daemon(lambda: bool(find(spool.data)), connection.address)))


def stop_couriers(data: DataFolder) -> None:
    """Nothing is lost by it. The next event, or `evidence push`, goes on from there."""
    from contextlib import suppress
    from pathlib import Path

    for card in Path(Spool(data).root).glob("outbox/*/courier.pid"):
        import psutil

        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(card.read_text()))
            if {__name__, data.path} <= {*process.cmdline()}:
                process.kill()
                (lock := Lock(str(card.with_suffix(".lock")))).acquire(_STOP_SECONDS, shared=True)
                lock.release()


def main(data: str, profile: str, sink: str) -> None:
    if sys.platform != "win32":
        # `wrap` starts this while it holds its own signals back.
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
    spool = Spool(DataFolder(data), profile or None, sink or None, os.environ)
    # The lock comes before the slow imports, so that the next hook starts no other.
    while os.path.isdir(spool.folder) and (lock := spool.courier_lock()).acquire(0.2):
        write_private(spool.courier_card, str(os.getpid()))
        from pensieve.evidence.collect.following import Follower

        with courier_of(spool) as courier:
            Follower(courier).until_idle()
        lock.release()
        # A writer may have seen the lock just before it was let go.
        if all(slot.state == DRAFT for slot in spool.inbox.slots()):
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
