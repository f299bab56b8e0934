"""Checks a derived SQLite file."""

import sqlite3
from pathlib import Path

from pensieve.core.errors import DamagedIndexError

NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
"""SQLite's names for a full disk. The second comes as a file is opened."""


def will_pass(error: Exception) -> bool:
    """Busy is not broken, and neither is a full disk. Such a file must not be deleted."""
    name: str = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED", *NO_ROOM))


def check_sqlite_file(file: Path, probe: str, table: str | None = None) -> None:
    """Raise `DamagedIndexError` unless the file is sound and a query on its tables runs."""
    connection = sqlite3.connect(file)
    try:
        check = f"PRAGMA quick_check({table})" if table else "PRAGMA quick_check"
        verdict = connection.execute(check).fetchone()[0]
        connection.execute(probe)
    except sqlite3.DatabaseError as error:
        if will_pass(error):
            raise
        verdict = str(error)
    finally:
        connection.close()
    if verdict != "ok":
        raise DamagedIndexError(f"{file.name}: {verdict}")
