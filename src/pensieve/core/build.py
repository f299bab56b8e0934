"""Tells one build of Pensieve from another, so that a daemon running old code gets replaced."""

import os

VERSION = "0.1.0"
PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))


def last_changed(folder: str = PACKAGE_FOLDER) -> int:
    """Return when the code was last written: a git install can change with no new version."""
    newest = 0
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                newest = max(newest, entry.stat().st_mtime_ns)
            elif entry.name.isidentifier() and entry.name != "__pycache__" and entry.is_dir():
                newest = max(newest, last_changed(entry.path))
    return newest
