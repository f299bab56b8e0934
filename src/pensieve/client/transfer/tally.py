"""What a transfer is to copy, and what has come of it so far."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import NamedTuple


class Copy(NamedTuple):
    """One file, in either direction."""

    local: Path
    remote: str
    size: int
    """The source's."""
    checksum: str = ""
    """That of the workspace's file, if it has one of this size."""
    version: str = ""


class Problem(NamedTuple):
    path: str
    reason: str


@dataclass
class Tally:
    """Another thread may read it while the transfer runs."""

    planned: list[Copy] = field(default_factory=list)
    moved: list[Copy] = field(default_factory=list)
    unchanged: list[Copy] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    """What is never copied, such as a socket."""
    failed: list[Problem] = field(default_factory=list)
    stopped: str = ""
    """Why the rest was not tried, if it was not."""
    retries: int = 0
    bytes_done: int = 0
    _lock: Lock = field(default_factory=Lock)

    def advance(self, size: int) -> None:
        with self._lock:
            self.bytes_done += size

    def count_retry(self) -> None:
        with self._lock:
            self.retries += 1
