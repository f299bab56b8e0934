"""Finds the transcripts in an agent's session folder, for one stat each."""

import os
import stat
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pensieve.sources.files.reading import stamp_of
from pensieve.sources.transcripts.formats import PARSERS

_MOST_LEVELS = 8


class Found(NamedTuple):
    path: str
    size: int
    modified: float
    stamp: str


def is_transcript(agent: str, inner: str) -> bool:
    return inner.isprintable() and PARSERS[agent].is_transcript(inner.removesuffix(".zst"))


def is_memory(path: str) -> bool:
    return path.endswith(".md")


def look_at(path: str) -> Found | None:
    """Return None unless this is a plain file with something in it."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode) or not status.st_size:
        return None
    return Found(path, status.st_size, status.st_mtime, stamp_of(status))


def transcripts_in(
    agent: str, folder: str, inner: str = "", entering: Callable[[str], object] | None = None
) -> Iterator[Found]:
    """List a folder that lies at `inner` within a session folder."""
    if entering:
        # People link a project's folder to another disk. With the slash, a watch follows the link.
        entering(
            os.path.join(folder, "") if "/" not in inner and os.path.islink(folder) else folder
        )
    try:
        with os.scandir(folder) as listing:
            entries = [
                (entry.name, entry.path, entry.is_dir(follow_symlinks=not inner))
                for entry in listing
            ]
    except OSError:
        return
    for name, path, is_folder in entries:
        below = f"{inner}/{name}" if inner else name
        if not is_folder:
            if is_transcript(agent, below) and (found := look_at(path)):
                yield found
        elif below.count("/") < _MOST_LEVELS and PARSERS[agent].may_hold_transcripts(below):
            yield from transcripts_in(agent, path, below, entering)
