"""Works through a transfer's files. One that fails is noted, and the rest go on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import md5
from pathlib import Path
from typing import Protocol, TypeVar

from pensieve.client.transfer.remote import Remote, StoppedError
from pensieve.client.transfer.tally import Copy, Problem
from pensieve.client.workspace.failures import (
    MissingScopeError,
    NotConnectedError,
    UnavailableError,
)
from pensieve.core.errors import PensieveError, SettingsError

CHUNK_BYTES = 1024 * 1024
_SMALL_BYTES = 512 * 1024
_BATCH_BYTES = 1024 * 1024
_BATCH_FILES = 100
_BATCH_ATTEMPTS = 4
_UNANSWERED_IN_A_ROW = 16

T = TypeVar("T")


class Direction(Protocol):
    def name(self, copy: Copy) -> str:
        """Return its source, for a message."""

    def is_unchanged(self, copy: Copy) -> bool: ...

    def move_small(self, copies: Sequence[Copy], attempts: int = ...) -> None: ...

    def move_large(self, copy: Copy) -> None: ...


def in_parallel(work: Callable[[T], object], items: Iterable[T], count: int) -> None:
    """The first error is raised once the work in hand has ended, and the rest is not begun."""
    with ThreadPoolExecutor(count) as pool:
        for _ in pool.map(work, items):
            pass


def checksum_of(path: Path, remote: Remote) -> str:
    digest = md5(usedforsecurity=False)
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(CHUNK_BYTES):
            remote.check_running()
            digest.update(chunk)
    return digest.hexdigest()


def reason_for(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)


class Run:
    def __init__(self, direction: Direction, remote: Remote) -> None:
        self._direction, self._remote, self._tally = direction, remote, remote.tally
        self._unanswered = 0
        self._singles: list[list[Copy]] = []

    def plan(self, copies: Sequence[Copy]) -> None:
        changed: list[Copy] = []

        def compare(batch: list[Copy]) -> None:
            for copy in batch:
                try:
                    is_unchanged = self._direction.is_unchanged(copy)
                except OSError as error:
                    self._fail(copy, error)
                else:
                    (self._tally.unchanged if is_unchanged else changed).append(copy)

        with suppress(StoppedError):
            in_parallel(compare, _batches(copies), self._remote.concurrency)
        self._tally.planned = sorted(changed, key=lambda copy: copy.remote)

    def move(self) -> None:
        with suppress(StoppedError):
            in_parallel(self._move, _batches(self._tally.planned), self._remote.concurrency)
            in_parallel(self._move, self._singles, self._remote.concurrency)

    def _move(self, batch: list[Copy]) -> None:
        try:
            if batch[0].size > _SMALL_BYTES:
                self._direction.move_large(batch[0])
            elif len(batch) == 1:
                self._direction.move_small(batch)
            else:
                self._direction.move_small(batch, _BATCH_ATTEMPTS)
        except (NotConnectedError, MissingScopeError, SettingsError) as error:
            self._stop(str(error))
        except (PensieveError, OSError) as error:
            if len(batch) == 1:
                self._fail(batch[0], error)
            else:
                # One file may be the cause, so each gets a turn by itself.
                self._singles += ([copy] for copy in batch)
        else:
            self._unanswered = 0
            self._tally.moved += batch

    def _fail(self, copy: Copy, error: Exception) -> None:
        self._tally.failed.append(Problem(self._direction.name(copy), reason_for(error)))
        self._unanswered += isinstance(error, UnavailableError)
        if self._unanswered >= _UNANSWERED_IN_A_ROW:
            self._stop(f"{_UNANSWERED_IN_A_ROW} files in a row have failed. {error}")

    def _stop(self, reason: str) -> None:
        self._tally.stopped = self._tally.stopped or reason
        self._remote.stopping.set()


def _batches(copies: Sequence[Copy]) -> Iterator[list[Copy]]:
    """Large files go alone and first, so that the last of them does not run on by itself."""
    large = [copy for copy in copies if copy.size > _SMALL_BYTES]
    yield from ([copy] for copy in sorted(large, key=lambda copy: -copy.size))
    batch: list[Copy] = []
    size = 0
    for copy in (each for each in copies if each.size <= _SMALL_BYTES):
        if len(batch) == _BATCH_FILES or size + copy.size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(copy)
        size += copy.size
    if batch:
        yield batch
