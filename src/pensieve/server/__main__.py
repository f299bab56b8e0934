"""`python -m pensieve.server DATA PORT [REPO…]`: how a client starts the daemon.

A service manager runs `python -m pensieve.server --service DATA PORT`.
"""

import logging
import os
import signal
import sys
import threading
import traceback

from pensieve.app.service import failures
from pensieve.app.service.definition import FLAG
from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder
from pensieve.server.daemon import run_daemon


def run_as_service(data: DataFolder, port: int) -> int:
    """Return 0 unless another try could help: it is the one status that no manager restarts."""
    # This covers the moments before the server takes the signal over. launchd would see a crash.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    has_served = False

    def on_ready(*_: object) -> None:
        nonlocal has_served
        has_served = True
        failures.clear(data)
        # systemd gives this to every unit.
        if "INVOCATION_ID" in os.environ:
            from pensieve.app.service.desktop import follow_desktop

            threading.Thread(target=follow_desktop, name="desktop", daemon=True).start()

    try:
        run_daemon(data, port, [], on_ready)
    except PensieveError as error:
        print(error, file=sys.stderr)
        failures.note(data, str(error))
    except Exception:
        logging.getLogger("pensieve.server").exception("The daemon failed.")
        failures.note(data, traceback.format_exc())
    else:
        return 0
    return int(has_served)


if __name__ == "__main__":
    if sys.argv[1] == FLAG:
        sys.exit(run_as_service(DataFolder(sys.argv[2]), int(sys.argv[3])))
    try:
        run_daemon(DataFolder(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
    except PensieveError as error:
        sys.exit(str(error))
