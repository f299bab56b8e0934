"""`python -m pensieve.server DATA PORT [REPO…]`: how a client starts the daemon."""

import sys

from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder

if __name__ == "__main__":
    from pensieve.server.daemon import run_daemon

    try:
        run_daemon(DataFolder(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
    except PensieveError as error:
        sys.exit(str(error))
