"""Which of a data folder's own files go into a backup, and in what order."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from pensieve.blobs.locked.folder import UnlockedFolder
from pensieve.core.paths import DataFolder
from pensieve.evidence.format.log import BLOCKS

DATABASE, STORE = "pensieve.db", "store"
DAMAGED = "pensieve-backup.damaged.json"
ASIDE = ".before-"
_EVIDENCE = ("evidence/store", "evidence/emergency")
_LEFT_OUT = (
    *(f"{DATABASE}*", STORE, *_EVIDENCE),
    *("index", "models", "connections/[!.]*", "evidence/spool", "evidence/notes"),
    *("pensieve-backup.*", f"{ASIDE}*", "restoring*"),
    *("daemon.json", "on-postgresql", "*.lock", "*.log", "*.log.[0-9]", "*.tmp"),
)
"""The first few are saved in ways of their own. A file that is not named here is kept."""


class Places(NamedTuple):
    """A team's server may keep its database and its files outside its data folder."""

    data: DataFolder
    database: str | None = None
    store: str | None = None


def own_files(data: DataFolder) -> Iterator[str]:
    """Names within the folder. One may be gone by the time that it is read."""
    # The checkpoints come before the log that must contain them.
    yield from _walk(data.path, "", {data.path})
    for folder in _EVIDENCE:
        yield from (f"{folder}/{key}" for key in _evidence(Path(data.path, folder)))


def _walk(root: str, folder: str, seen: set[str]) -> Iterator[str]:
    with suppress(FileNotFoundError):
        for entry in sorted(os.scandir(os.path.join(root, folder)), key=lambda each: each.name):
            name = folder + entry.name
            if any(fnmatchcase(name, pattern) for pattern in _LEFT_OUT):
                continue
            if entry.is_file():
                yield name
            elif entry.is_dir() and (target := os.path.realpath(entry)) not in seen:
                yield from _walk(root, f"{name}/", seen | {target})


def _evidence(folder: Path) -> Iterator[str]:
    """A record is written before its block, so the log is cut first and the records read after."""
    store = UnlockedFolder(folder)
    # A listing can pass over a block that is being added, and still see the next.
    last = max((each.key for each in store.versions(BLOCKS)), default="")
    yield from takewhile(last.__ge__, (each.key for each in store.versions(BLOCKS)))
    yield from (each.key for each in store.versions("") if not each.key.startswith(BLOCKS))
