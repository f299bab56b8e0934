"""Feeds batches to the child processes. A crash or a hang there costs one file."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future

from pensieve.app.indexing.plan import cost
from pensieve.app.indexing.tasks import Batch, Outcome, do_batch
from pensieve.core.workers import WorkerLostError, Workers
from pensieve.sources.files.ledger import Row
from pensieve.sources.files.rules import Skip

log = logging.getLogger(__name__)

_INLINE_BYTES = 400_000
"""Less text than this is analysed sooner than a child can start."""

_Work = Callable[[Batch], list[Outcome]]


def process(
    batches: Iterable[Batch], workers: Workers, work: _Work = do_batch
) -> Iterator[tuple[Batch, list[Outcome]]]:
    waiting = deque(batches)
    if len(waiting) == 1 and sum(map(cost, waiting[0].tasks)) < _INLINE_BYTES:
        yield waiting[0], work(waiting[0])
        return
    running: deque[tuple[Batch, Future[list[Outcome]]]] = deque()
    while waiting or running:
        while waiting and len(running) < workers.size * 2:
            batch = waiting.popleft()
            running.append((batch, workers.submit(work, batch)))
        batch, future = running.popleft()
        yield batch, _outcomes(batch, future, workers, work)


def _outcomes(
    batch: Batch, future: Future[list[Outcome]], workers: Workers, work: _Work
) -> list[Outcome]:
    """Wait for a batch. If its worker is lost, halve it until the file at fault is found."""
    try:
        return future.result()
    except WorkerLostError as error:
        if len(batch.tasks) == 1:
            # If workers fail on nothing at all, the file is not to blame, and the round fails.
            workers.submit(work, batch._replace(tasks=[])).result()
            log.error("Cannot index %r in %r. %s", batch.tasks[0].path, batch.root, error)
            return [Outcome(Row(Skip.FAILED))]
    middle = len(batch.tasks) // 2
    halves = [
        batch._replace(tasks=batch.tasks[:middle]),
        batch._replace(tasks=batch.tasks[middle:]),
    ]
    return [
        each
        for half in halves
        for each in _outcomes(half, workers.submit(work, half), workers, work)
    ]
