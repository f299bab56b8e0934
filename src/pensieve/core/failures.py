"""Puts into words the failures that can come anywhere: a full disk, or a database that is away."""

import errno
import shutil
from contextlib import suppress

from pensieve.core.errors import DatabaseUnavailableError, DiskFullError, PensieveError
from pensieve.core.integrity import NO_ROOM

_NEXT_TO_NOTHING = 4_000_000
_FULL = "The disk that Pensieve writes to is full. Free some space, and try again."


def explained(error: BaseException) -> PensieveError | None:
    """Return None for a failure that is a bug."""
    from sqlalchemy import exc

    cause = getattr(error, "orig", None) or error
    is_sqlite_full = getattr(cause, "sqlite_errorname", "") in NO_ROOM
    if is_sqlite_full or getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return DiskFullError(_FULL)
    if isinstance(error, exc.InterfaceError | exc.OperationalError | exc.TimeoutError):
        message = "The database is busy, full or away. The log has more. Try again shortly."
        return DatabaseUnavailableError(message)
    return None


def lack_of_space(folder: str) -> str | None:
    """For a failure that does not say why, as tantivy's, or that had no room to say it."""
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _NEXT_TO_NOTHING:
            return f"The disk that holds {folder} is full."
    return None
