"""The bearer token that every request to the daemon must carry."""

import os

from pensieve.core.paths import DataFolder, write_private

_SHORTEST = 16


def read_token(folder: DataFolder) -> str:
    """Return the token, or an empty string if there is no usable one."""
    try:
        with open(folder.token, encoding="ascii") as file:
            token = file.read().strip()
    except (OSError, ValueError):
        return ""
    return token if len(token) >= _SHORTEST and token.isprintable() else ""


def ensure_token(folder: DataFolder) -> str:
    if not (token := read_token(folder)):
        token = os.urandom(32).hex()
        write_private(folder.token, token)
    return token
