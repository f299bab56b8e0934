"""The events that wait for the courier: a file each, named so that they sort by arrival.

A file is made as a `draft`, and renamed when it is whole and on disk. So one that was lost still
has a name, which says whose it was and of which class, and it becomes a declared gap.
"""

import os
import time
from hashlib import sha256

from pensieve.core.lock import Lock
from pensieve.core.paths import make_folder, replace_file, sync_descriptor, sync_folder

WHOLE, DRAFT = "event", "draft"
FAILED, FULL, PROHIBITED, TORN = "failed", "full", "prohibited", "torn"
"""The ways in which an event is lost."""
NO_TRICKS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
"""A sidecar opens whatever the agent's container has put here, which may be a link or a pipe."""
_BLOCK_BYTES = 4096
_LOCK_SECONDS = 0.5


class Slot:
    def __init__(self, path: str) -> None:
        """Raises `ValueError` for a file of another name."""
        self.path, self.name = path, os.path.basename(path)
        number, self.stream, self.kind, self.state = self.name.split(".")
        self.at = int(number) / 1e9

    def fill(self, content: bytes) -> None:
        # Not created anew: if the courier has given up on this draft, it is declared lost already.
        with open(self.path, "r+b") as file:
            file.write(content)
            file.flush()
            sync_descriptor(file.fileno())
        self.settle(WHOLE)

    def settle(self, state: str) -> None:
        replace_file(self.path, self.path.removesuffix(DRAFT) + state)
        sync_folder(os.path.dirname(self.path))


class Inbox:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._tally = os.path.join(folder, "tally")

    def reserve(self, stream: str, kind: str) -> Slot:
        make_folder(self.folder)
        with _Tally(self._tally) as tally:
            # The count orders events when the clock goes back, and the clock when it is lost.
            tally.number = max(tally.number + 1, time.time_ns())
            path = os.path.join(self.folder, f"{tally.number:020}.{key_of(stream)}.{kind}.{DRAFT}")
            os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        return Slot(path)

    def charge(self, size: int, most: int | None) -> bool:
        """Count an event towards the spool's size, unless that would pass the limit."""
        with _Tally(self._tally) as tally:
            if fits := most is None or tally.size + size <= most:
                tally.size += max(size, _BLOCK_BYTES)
        return fits

    def recount(self, elsewhere: int) -> None:
        """`elsewhere` is the size of the rest of the spool."""
        make_folder(self.folder)
        with _Tally(self._tally) as tally:
            tally.size = elsewhere + self.size()

    def size(self) -> int:
        total = 0
        for slot in self.slots():
            try:
                total += os.stat(slot.path).st_size
            except FileNotFoundError:
                continue
        return total

    def slots(self) -> list[Slot]:
        try:
            names = sorted(os.listdir(self.folder))
        except FileNotFoundError:
            return []
        ours = (name for name in names if name[:20].isdecimal() and name.find(".") == 20)
        return [Slot(os.path.join(self.folder, name)) for name in ours if name.count(".") == 3]


def key_of(stream: str) -> str:
    return sha256(stream.encode(errors="replace")).hexdigest()[:24]


class _Tally:
    """The last event's number and the spool's size. Both are hints, so it is never synced."""

    def __init__(self, path: str) -> None:
        self._path, self._lock = path, Lock(f"{path}.lock")
        self.number = self.size = 0

    def __enter__(self) -> "_Tally":
        # A writer that was stopped while it had the lock must not hold up the others.
        self._lock.acquire(_LOCK_SECONDS)
        try:
            with open(self._path, "rb") as file:
                self.number, self.size = map(int, file.read(41).split())
        except (OSError, ValueError):
            self.number = self.size = 0
        return self

    def __exit__(self, *_: object) -> None:
        try:
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | NO_TRICKS, 0o600)
            with open(descriptor, "wb") as file:
                file.write(b"%020d %020d" % (self.number, self.size))
        finally:
            self._lock.release()
