"""Checks a derived SQLite file."""

import sqlite3
from pathlib import Path

from pensieve.core.errors import DamagedIndexError


def check_sqlite_file(file: Path, probe: str, table: str | None = None) -> None:
    """Raise `DamagedIndexError` unless the file is sound and a query on its tables runs."""
    connection = sqlite3.connect(file)
    try:
        check = f"PRAGMA quick_check({table})" if table else "PRAGMA quick_check"
        verdict = connection.execute(check).fetchone()[0]
        connection.execute(probe)
    except sqlite3.DatabaseError as error:
        # Busy is not broken, and neither is a full disk.
        if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL")):
            raise
        verdict = str(error)
    finally:
        connection.close()
    if verdict != "ok":
        raise DamagedIndexError(f"{file.name}: {verdict}")
