"""Whose a file is, for a document that names no author."""

import os
import sys
from functools import cache


def owner_of(path: str) -> str:
    """Return the owner's full name and login, or nothing where the system does not say."""
    try:
        return _name_of(os.lstat(path).st_uid)
    except (OSError, KeyError):
        return ""


@cache
def _name_of(user: int) -> str:
    if sys.platform == "win32":
        return ""
    import pwd

    account = pwd.getpwuid(user)
    name, login = account.pw_gecos.partition(",")[0].strip(), account.pw_name
    return login if name in ("", login) else f"{name} ({login})"
