"""The hook calls that got no answer: a line each, with the time, the reason and the event."""

import os
import time

from pensieve.core.paths import DataFolder, replace_file

_MOST_BYTES = 32_000


def note(data: DataFolder, reason: str, event: str) -> None:
    """Raises `OSError` if there is no data folder, which a hook must not make."""
    older, newer = _files(data)
    with open(newer, "a", encoding="ascii") as file:
        file.write(f"{time.time():.0f} {reason} {event[:20]!a}\n")
        is_full = file.tell() > _MOST_BYTES
    if is_full:
        replace_file(newer, older)


def since(data: DataFolder, moment: float, event: str = "") -> list[str]:
    """Return their reasons, for one event or for all."""
    lines: list[str] = []
    for path in _files(data):
        try:
            with open(path, encoding="ascii", errors="replace") as file:
                lines += file
        except OSError:
            continue
    rows = (row for row in map(str.split, lines) if len(row) > 1 and row[0].isdecimal())
    rows = (row for row in rows if not event or row[-1] == ascii(event))
    return [row[1] for row in rows if float(row[0]) >= moment]


def _files(data: DataFolder) -> tuple[str, str]:
    path = os.path.join(data.path, "hook-misses.log")
    return f"{path}.1", path
