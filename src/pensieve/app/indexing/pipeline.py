"""Feeds batches to the child processes. A crash or a hang there costs one file."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future

from pensieve.app.indexing.plan import cost
from pensieve.app.indexing.tasks import Batch, Outcome, do_batch
from pensieve.core.workers import Workers
from pensieve.sources.files.ledger import Row
from pensieve.sources.files.rules import Skip

log = logging.getLogger(__name__)

_INLINE_BYTES = 400_000
"""Less text than this is analysed sooner than a child can start."""

_Work = Callable[[Batch], list[Outcome]]


def process(
    batches: Iterable[Batch], workers: Workers, work: _Work = do_batch, patience: float = 120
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
        outcomes = _result(future, workers, patience)
        yield batch, outcomes or _retry(batch, workers, work, patience)


def _result(future: Future[list[Outcome]], workers: Workers, patience: float) -> list[Outcome]:
    try:
        return future.result(patience)
    except TimeoutError:
        workers.stop()
    except (BrokenExecutor, CancelledError):
        pass
    return []


def _retry(batch: Batch, workers: Workers, work: _Work, patience: float) -> list[Outcome]:
    """Try a batch again on its own, halving it until the file at fault is found."""
    if outcomes := _result(workers.submit(work, batch), workers, patience):
        return outcomes
    if len(batch.tasks) == 1:
        log.error("Indexing %r in %r crashed or hung.", batch.tasks[0].path, batch.root)
        return [Outcome(Row(Skip.FAILED))]
    middle = len(batch.tasks) // 2
    halves = (
        batch._replace(tasks=batch.tasks[:middle]),
        batch._replace(tasks=batch.tasks[middle:]),
    )
    return [outcome for half in halves for outcome in _retry(half, workers, work, patience)]
