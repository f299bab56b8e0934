"""`python -m pensieve.client DATA PORT`: starts the daemon for a hook, which cannot wait."""

import sys

from pensieve.client.launcher import ensure
from pensieve.core.paths import DataFolder

if __name__ == "__main__":
    ensure(DataFolder(sys.argv[1]), int(sys.argv[2]), [], replace_outdated=False)
