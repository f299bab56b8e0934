"""One source's place in the indexer: what has changed in it, and the round under way."""

import time
from collections.abc import Collection, Generator, Iterable
from dataclasses import dataclass

from pensieve.app.indexing.backlog import Backlog
from pensieve.app.indexing.pipeline import process
from pensieve.app.indexing.plan import batched, cost, drop_unchanged, make_plan
from pensieve.app.indexing.storage import Storage
from pensieve.app.indexing.tasks import Batch, Outcome, Recipe, Task, failed
from pensieve.app.source import Source
from pensieve.core.paths import join, relative
from pensieve.core.redaction.fingerprints import Fingerprint
from pensieve.core.workers import WorkerLostError, Workers
from pensieve.sources.files.filetypes import file_type
from pensieve.sources.files.ledger import Row, State
from pensieve.sources.files.rules import Rules, Skip
from pensieve.sources.files.tree import Tree, is_below
from pensieve.sources.files.watching import Watcher
from pensieve.sources.git.ignore import GitIgnore

EVERYTHING = ""
GIT_INDEX = ".git/index"
_MOST_PATHS = 5000
"""With more changed paths than this, listing the whole tree is quicker."""
_QUIET_SECONDS = 0.4
_LONGEST_DELAY_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Changed:
    paths: frozenset[str]
    repos: bool
    """Whether a repo inside the source appeared or went."""


class Tracker:
    """The indexer's lock guards the counters and `dirty`; only its thread runs a round."""

    def __init__(
        self, source: Source, rules: Rules, recipe: Recipe, watcher: Watcher, parsers: Workers
    ) -> None:
        self.source, self.rules, self.recipe, self._watcher = source, rules, recipe, watcher
        self.backlog = Backlog(parsers)
        ignore = GitIgnore(source.root) if source.is_repo else None
        self._tree = Tree(source.root, rules, ignore, self._watch)
        self.dirty: set[str] = set()
        self._first_marked = self._last_marked = 0.0
        self.requested = 0
        self.served = 0
        """A search waits until this reaches what `requested` was when it came."""
        self.waiters = 0
        self.round: Generator[None, None, Changed] | None = None
        self.ticket = 0
        self._done = self._total = self.cost_left = 0
        self.is_watched = True
        self.scanned_at = self.scan_seconds = 0.0
        self.problem: str | None = None
        self._forgotten: tuple[Fingerprint, ...] = ()

    @property
    def done(self) -> int:
        return self._done + self.backlog.done

    @property
    def total(self) -> int:
        return self._total + self.backlog.done + len(self.backlog.stamps)

    def mark(self, paths: Collection[str], *, urgent: bool = True) -> None:
        """Note changed paths. Searches do not wait for a mark that is not urgent."""
        self._last_marked = time.monotonic()
        if not self.dirty:
            self._first_marked = self._last_marked
        self.dirty.update(paths)
        if len(self.dirty) > _MOST_PATHS:
            self.dirty = {EVERYTHING}
        self.requested += urgent

    def is_due(self) -> bool:
        now = time.monotonic()
        return bool(self.dirty) and (
            self.waiters > 0
            or now - self._last_marked > _QUIET_SECONDS
            or now - self._first_marked > _LONGEST_DELAY_SECONDS
        )

    def begin(
        self,
        storage: Storage,
        workers: Workers,
        stops: Collection[str],
        forgotten: tuple[Fingerprint, ...],
    ) -> None:
        self._forgotten = forgotten
        paths, self.dirty, self.ticket = self.dirty, set(), self.requested
        if self.problem:
            paths.add(EVERYTHING)
        self.round = self._run(paths, storage, workers, stops)

    def end(self, problem: str | None) -> None:
        self.round, self.served, self.problem = None, self.ticket, problem
        self._done = self._total = self.cost_left = 0
        if problem:
            self.scanned_at = time.monotonic()
            self.backlog.clear()

    def take_documents(self, storage: Storage) -> list[str]:
        """Index the documents that have been read by now, and return their paths."""
        try:
            outcomes = self.backlog.collect()
        except (WorkerLostError, OSError) as error:
            self.end(f"Documents cannot be read. {error}")
            return []
        for path, outcome in outcomes.items():
            storage.stage(self.source.id, path, Row(State.PENDING), outcome)
        storage.commit()
        self.backlog.drop(outcomes)
        return list(outcomes)

    def retire(self, stops: Collection[str]) -> None:
        self.backlog.clear()
        self._unwatch(self._tree.folders, stops)

    def _unwatch(self, folders: Iterable[str], stops: Collection[str]) -> None:
        """Stop watching folders, apart from those that a source inside this one has taken over."""
        taken = {path for stop in stops if (path := relative(stop, self.source.root))}
        for folder in folders:
            if not is_below(folder, taken):
                self._watcher.remove(join(self.source.root, folder))

    def _watch(self, folder: str) -> None:
        if not self._watcher.add(folder):
            self.is_watched = False

    def _run(
        self, paths: set[str], storage: Storage, workers: Workers, stops: Collection[str]
    ) -> Generator[None, None, Changed]:
        """Bring the index up to date for some paths, yielding between batches."""
        source, ledger, started = self.source, storage.ledger, time.monotonic()
        if whole := EVERYTHING in paths:
            self.is_watched, self.scanned_at = True, started
        if self._tree.ignore and whole:
            self._tree.ignore.reload()
        elif self._tree.ignore and GIT_INDEX in paths:
            paths = paths - {GIT_INDEX} | self._tree.ignore.reload()
        ledger.adopt(source.id, repr(self.recipe))
        listing = self._tree.scan(paths, stops)
        self._unwatch(listing.left, stops)
        stored = ledger.below(source.id, listing.starts)
        known = dict(stored) if source.base else drop_unchanged(listing, stored, paths)
        base = dict(ledger.below(source.base, listing.starts)) if source.base else {}
        plan = make_plan(listing, known, base, paths)
        awaited = self.backlog.stamps
        plan.tasks = [t for t in plan.tasks if awaited.get(t.path) != listing.entries[t.path].stamp]
        self.backlog.drop([*plan.settled, *(task.path for task in plan.tasks)])
        if whole:
            self.scan_seconds = time.monotonic() - started

        for path, row in plan.settled.items():
            storage.stage(source.id, path, known.get(path), Outcome(row) if row else None)
        rows = [
            row for path in plan.settled for row in (plan.settled[path], known.get(path)) if row
        ]
        self._total, self.cost_left = len(plan.tasks), sum(map(cost, plan.tasks))
        stamps = {task.path: listing.entries[task.path].stamp for task in plan.tasks}
        del listing, known, base
        yield

        batches = (
            Batch(source.id, source.root, source.is_repo, self.recipe, tasks, self._forgotten)
            for tasks in batched(plan.tasks)
        )
        for batch, outcomes in process(batches, workers):
            for task, outcome in zip(batch.tasks, outcomes, strict=True):
                if outcome.row.state == Skip.FAILED:
                    row = Row(Skip.FAILED, stamps[task.path])
                    outcome = failed(batch, task, row, file_type(task.path))
                self._settle(storage, batch, task, outcome)
                self.cost_left -= cost(task)
            storage.commit_if_due()
            yield
        storage.commit()
        return Changed(
            frozenset([*plan.settled, *stamps]), any(row.state == State.REPO for row in rows)
        )

    def _settle(self, storage: Storage, batch: Batch, task: Task, outcome: Outcome) -> None:
        if outcome.row.state == Skip.WAITING:
            self.backlog.add(batch._replace(tasks=[task._replace(known=outcome.row)]))
            self._total -= 1
            # Until the new text is ready, the old serves better than the name alone.
            if task.known and task.known.has_text:
                return
        else:
            self._done += 1
        storage.stage(self.source.id, task.path, task.known, outcome)
