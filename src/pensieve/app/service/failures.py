"""Why a service's daemon last failed. It has no terminal to say so on."""

import os
from contextlib import suppress

from pensieve.core.paths import DataFolder, write_private


def note(data: DataFolder, text: str) -> None:
    with suppress(OSError):
        write_private(_file(data), text.encode(errors="backslashreplace").decode())


def last(data: DataFolder) -> str | None:
    """Return the sentence, or the line that ends a traceback."""
    with suppress(OSError), open(_file(data), encoding="utf-8", errors="replace") as file:
        return file.read().strip().rpartition("\n")[2] or None
    return None


def clear(data: DataFolder) -> None:
    with suppress(OSError):
        os.remove(_file(data))


def _file(data: DataFolder) -> str:
    return os.path.join(data.path, "service.log")
