"""One source's documents that are still to be read.

They are read by workers of their own, between rounds and during them. Nothing here blocks, so a
document that takes a minute holds up no other file.
"""

import logging
import time
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass

from pensieve.app.indexing.parsing import parse_batch
from pensieve.app.indexing.tasks import Batch, Outcome, failed
from pensieve.core.workers import Workers
from pensieve.sources.files.filetypes import as_document, file_type
from pensieve.sources.files.rules import Skip

log = logging.getLogger(__name__)

_MOST_STARTED = 32
"""Results are held in memory until they are collected."""
_COLLECT_SECONDS = 1
_FRESH_SECONDS = 2


@dataclass
class _Reading:
    batch: Batch
    future: Future[list[Outcome]]
    has_lost_worker: bool = False


class Backlog:
    """Only the indexer's thread changes it."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._queued: dict[str, Batch] = {}
        self._started: dict[str, _Reading] = {}
        self.stamps: dict[str, str] = {}
        """Of each document in the backlog, by path."""
        self.done = 0
        self._added_at = self._collected_at = 0.0

    def add(self, batch: Batch) -> None:
        """Take one task, whose `known` row is `WAITING`. The latest is started first."""
        (task,) = batch.tasks
        assert task.known
        self._queued[task.path], self.stamps[task.path] = batch, task.known.stamp
        self._added_at = time.monotonic()
        self._start()

    def drop(self, paths: Iterable[str]) -> None:
        for path in self.stamps.keys() & paths:
            del self.stamps[path]
            self._queued.pop(path, None)
            if reading := self._started.pop(path, None):
                reading.future.cancel()
        self._start()

    def clear(self) -> None:
        self.drop(list(self.stamps))

    def is_fresh(self) -> bool:
        """Tell whether a few documents were just saved, and so deserve a short wait."""
        is_few = 0 < len(self.stamps) <= _MOST_STARTED
        return is_few and time.monotonic() - self._added_at < _FRESH_SECONDS

    def is_due(self) -> bool:
        """Tell whether to collect. That ends in a commit, so results gather for a moment first."""
        done = [reading.future.done() for reading in self._started.values()]
        is_time = time.monotonic() - self._collected_at > _COLLECT_SECONDS
        return any(done) and (is_time or all(done))

    def collect(self) -> dict[str, Outcome]:
        """Return what has been read. It stays in the backlog until it is dropped."""
        outcomes = {}
        for path, reading in self._started.items():
            if reading.future.done() and (outcome := self._outcome(reading)):
                outcomes[path] = outcome
        self.done += len(outcomes)
        self._collected_at = time.monotonic()
        return outcomes

    def _outcome(self, reading: _Reading) -> Outcome | None:
        batch, (task,) = reading.batch, reading.batch.tasks
        assert task.known
        if not reading.has_lost_worker and (error := reading.future.exception()):
            log.error("Cannot index %r in %r. %s", task.path, batch.root, error)
            # If workers fail on nothing at all, the file is not to blame, and `result` raises.
            reading.future = self._workers.submit(parse_batch, batch._replace(tasks=[]))
            reading.has_lost_worker = True
            return None
        outcomes = reading.future.result()
        if reading.has_lost_worker or outcomes[0].row.state == Skip.FAILED:
            return failed(batch, task, task.known, as_document(file_type(task.path)))
        return outcomes[0]

    def _start(self) -> None:
        while self._queued and len(self._started) < _MOST_STARTED:
            path, batch = self._queued.popitem()
            self._started[path] = _Reading(batch, self._workers.submit(parse_batch, batch))
        if not self.stamps:
            self.done = 0
