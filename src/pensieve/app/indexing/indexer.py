"""The one thread that writes the index."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from pensieve.app.indexing.events import Router
from pensieve.app.indexing.parsing import MOST_SECONDS
from pensieve.app.indexing.polling import Doubted, Polling
from pensieve.app.indexing.storage import Storage
from pensieve.app.indexing.tasks import COLLECTED, Recipe
from pensieve.app.indexing.tracker import EVERYTHING, Changed, Tracker
from pensieve.app.source import Sources
from pensieve.app.survey import excluded_folders, rules_for
from pensieve.core.errors import GitError
from pensieve.core.failures import lack_of_space
from pensieve.core.memory import return_free_memory
from pensieve.core.paths import DataFolder, relative
from pensieve.core.redaction.fingerprints import Fingerprint
from pensieve.core.settings import Settings
from pensieve.core.workers import Workers
from pensieve.search.index import catching_panics
from pensieve.sources.files.ledger import State
from pensieve.sources.files.rules import Rules
from pensieve.sources.files.watching import start_watcher

log = logging.getLogger(__name__)

_LONG_ROUND_BYTES = 30_000_000
_WORKERS_IDLE_SECONDS = 3
_WRITER_IDLE_SECONDS = 30
_RETRY_SECONDS, _UNASKED_RETRY_SECONDS = 2, 15


class Indexer:
    """Rounds take turns batch by batch, so a saved file is not stuck behind a first index."""

    def __init__(self, data: DataFolder) -> None:
        self._data = data
        self.storage = Storage.open(Path(data.index))
        self._workers, self._parsers = Workers(), Workers(MOST_SECONDS, most=2)
        self._changed = threading.Condition()
        self._trackers: dict[str, Tracker] = {}
        self._retired: list[Tracker] = []
        self._sources, self._router = Sources(), Router(Sources())
        self._polling = Polling()
        self._reading: object = None
        self._unwanted: set[str] = set()
        self._layout_changes: set[str] = set()
        self._doomed: Storage | None = None
        self._retry_at: float | None = None
        self.is_stopping = False
        self.forgotten: tuple[Fingerprint, ...] = ()
        """Text to leave out of whatever is read from now on."""
        self._watcher = start_watcher(self._on_events)
        self._thread = threading.Thread(target=self._work, name="indexer", daemon=True)
        self._thread.start()

    def follow(self, sources: Sources, settings: Settings) -> None:
        """Index these sources from now on, and drop any other."""
        by_extension = tuple(sorted((ext, each.index) for ext, each in settings.file_types.items()))
        recipe = Recipe(settings.chunk_chars, settings.max_chunks, by_extension)
        reading = (recipe, excluded_folders(settings), settings.exclude_files)
        rules = rules_for(settings)
        router, self._watcher.limit = Router(sources), settings.max_watches
        for folder in self._router.git_folders.keys() - router.git_folders.keys():
            self._watcher.remove(folder)
        for folder in router.git_folders:
            self._watcher.add(folder)
        with self._changed:
            before, old, self._trackers = self._sources, self._trackers, {}
            for source in (each for each in sources if each.state == "on"):
                tracker = old.pop(source.id, None)
                if not tracker or reading != self._reading or tracker.source.base != source.base:
                    self._retired += filter(None, [tracker])
                    # What leaves files out by their names is meant for the user's own.
                    how = (Rules(secrets=()), COLLECTED) if source.connection else (rules, recipe)
                    tracker = Tracker(source, *how, self._watcher, self._parsers)
                    tracker.mark([EVERYTHING])
                tracker.source = source
                self._trackers[source.id] = tracker
            self._retired += old.values()
            self._sources, self._router, self._reading = sources, router, reading
            kept = {source.id for source in sources if source.is_searchable}
            were = {source.id for source in before if source.is_searchable}
            self._unwanted = (self._unwanted | were | set(self.storage.ledger.sources())) - kept
            # A folder inside a source leaves it on becoming a source, and returns afterwards.
            for source_id in kept ^ were:
                root = (sources.by_id.get(source_id) or before.by_id[source_id]).root
                if outer := sources.owner(os.path.dirname(root)):
                    self._mark(outer.id, [relative(root, outer.root) or EVERYTHING])
            self._changed.notify_all()

    def inner_repos(self, source: str) -> list[str]:
        return self.storage.ledger.in_state(source, State.REPO)

    def tracker(self, source: str) -> Tracker | None:
        return self._trackers.get(source)

    def sweep_cost(self, source: str) -> float:
        """Return the seconds that listing it took, or 0 if that is to be tried again."""
        tracker = self._trackers.get(source)
        return tracker.scan_seconds if tracker and not tracker.problem else 0

    def flush_events(self) -> None:
        self._watcher.flush()

    def take_layout_changes(self) -> set[str]:
        with self._changed:
            taken, self._layout_changes = self._layout_changes, set()
            return taken

    def mark(
        self, source: str, paths: Iterable[str] = (EVERYTHING,), *, urgent: bool = True
    ) -> None:
        with self._changed:
            self._mark(source, paths, urgent=urgent)
            self._changed.notify_all()

    def poll(self, sources: Iterable[str], own: Collection[str] = ()) -> None:
        """List again the sources that failed, and some whose changes may not have been reported."""
        now, doubted = time.monotonic(), []
        for each in filter(None, map(self._trackers.get, sources)):
            source, age = each.source.id, now - each.scanned_at
            if each.served and each.problem:
                if age > _RETRY_SECONDS:
                    self.mark(source)
            elif each.served and not (each.is_watched and self._watcher.is_exact):
                doubted.append(Doubted(source, each.scan_seconds, age, each.is_watched))
        before, after = self._polling.choose(doubted, own, now)
        for source in (*before, *after):
            self.mark(source, urgent=source in before)

    def rebuild(self, storage: Storage) -> None:
        """Replace a damaged index with an empty one, and start to fill it."""
        with self._changed:
            if storage is self.storage:
                self._doomed = storage
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._doomed is None or self.is_stopping)

    def wait(
        self, sources: Iterable[str], deadline: float | None, *, for_long_rounds: bool
    ) -> bool:
        """Wait until every change marked so far is searchable, and tell whether it is."""
        wanted, is_current = set(sources), True
        # Finishing a main checkout marks its other checkouts, so those are asked after it.
        for is_second in (False, True):
            with self._changed:
                trackers = filter(None, map(self._trackers.get, wanted))
                tickets = {t: t.requested for t in trackers if bool(t.source.base) == is_second}
                is_current &= self._wait_for(tickets, deadline, for_long_rounds=for_long_rounds)
        return is_current

    def wait_for_removals(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._unwanted or self.is_stopping)

    def is_busy(self) -> bool:
        with self._changed:
            rounds = any(t.dirty or t.round or t.backlog.stamps for t in self._trackers.values())
            return rounds or bool(self._unwanted or self._layout_changes or self._doomed)

    def has_long_work(self) -> bool:
        with self._changed:
            return any(each.cost_left > _LONG_ROUND_BYTES for each in self._trackers.values())

    def stop(self) -> None:
        """Release whoever waits. What has been read so far is committed."""
        with self._changed:
            self.is_stopping = True
            self._changed.notify_all()

    def close(self) -> None:
        self.stop()
        self._thread.join(10)
        self._watcher.close()

    def _wait_for(
        self, tickets: dict[Tracker, int], deadline: float | None, *, for_long_rounds: bool
    ) -> bool:
        def is_behind(tracker: Tracker) -> bool:
            return tracker.served < tickets[tracker] or bool(tracker.backlog.stamps)

        def is_worth_waiting_for(tracker: Tracker) -> bool:
            base = self._trackers.get(tracker.source.base or "", tracker)
            is_long = max(tracker.cost_left, base.cost_left) > _LONG_ROUND_BYTES
            if tracker.served >= tickets[tracker]:
                is_long = not tracker.backlog.is_fresh()
            is_live = self._trackers.get(tracker.source.id) is tracker and not self.is_stopping
            return is_behind(tracker) and is_live and (for_long_rounds or not is_long)

        if behind := list(filter(is_behind, tickets)):
            for tracker in behind:
                tracker.waiters += 1
            self._changed.notify_all()
            seconds = None if deadline is None else deadline - time.monotonic()
            self._changed.wait_for(lambda: not any(map(is_worth_waiting_for, behind)), seconds)
            for tracker in behind:
                tracker.waiters -= 1
        return not any(map(is_behind, tickets))

    def _mark(self, source: str, paths: Iterable[str], *, urgent: bool = True) -> None:
        if tracker := self._trackers.get(source):
            tracker.mark(list(paths), urgent=urgent)

    def _on_events(self, paths: set[str] | None) -> None:
        with self._changed:
            meaning = self._router.route(
                [s.root for s in self._sources] if paths is None else paths
            )
            for source, dirty in meaning.dirty.items():
                self._mark(source, dirty)
            self._layout_changes |= meaning.layout
            self._changed.notify_all()

    def _work(self) -> None:
        last_work = time.monotonic()
        while not self.is_stopping:
            try:
                with catching_panics():
                    if self._tidy() or (self._take_documents() | self._step()):
                        last_work = time.monotonic()
                    else:
                        self._idle(time.monotonic() - last_work)
            except Exception as error:
                log.exception("Writing the index failed.")
                self._recover(error)
        self._workers.stop()
        self._parsers.stop()
        if self.storage.exists():
            self.storage.commit()
        self.storage.words.close()

    def _tidy(self) -> bool:
        """Do what must come before any round: a rebuild, and the removal of sources."""
        if self._doomed:
            self.storage.abandon()
            storage = Storage.create(Path(self._data.index))
            with self._changed:
                self.storage, self._doomed = storage, None
                for tracker in self._trackers.values():
                    tracker.round = None
                    tracker.backlog.clear()
                    tracker.mark([EVERYTHING])
                self._changed.notify_all()
        with self._changed:
            retired, self._retired = self._retired, []
            unwanted = set(self._unwanted)
        for tracker in retired:
            self.storage.commit()
            tracker.retire(self._stops())
        for source in unwanted:
            self.storage.drop(source)
            with self._changed:
                self._unwanted.discard(source)
                self._mark(source, [EVERYTHING])
                self._changed.notify_all()
        return bool(retired or unwanted)

    def _stops(self) -> set[str]:
        """Return the folders that no source may enter from above."""
        return {self._data.path, *(source.root for source in self._sources if source.is_searchable)}

    def _next(self) -> Tracker | None:
        """Choose the tracker with the least work left, first among those that are waited for."""

        def can_run(tracker: Tracker) -> bool:
            base = self._trackers.get(tracker.source.base or "")
            is_blocked = base is not None and (base.round is not None or not base.served)
            return tracker.round is not None or (tracker.is_due() and not is_blocked)

        def urgency(tracker: Tracker) -> tuple[bool, bool, int]:
            # A round holds its plan in memory, so a short one ends before another begins.
            return (
                not tracker.waiters,
                tracker.cost_left > _LONG_ROUND_BYTES or not tracker.round,
                tracker.cost_left,
            )

        if self._retired or self._unwanted or self._doomed:
            return None
        return min(filter(can_run, self._trackers.values()), key=urgency, default=None)

    def _take_documents(self) -> bool:
        with self._changed:
            due = [tracker for tracker in self._trackers.values() if tracker.backlog.is_due()]
        for tracker in due:
            paths = tracker.take_documents(self.storage)
            with self._changed:
                self._mark_other_checkouts(tracker, paths)
                self._changed.notify_all()
        return bool(due)

    def _mark_other_checkouts(self, tracker: Tracker, paths: Collection[str]) -> None:
        for other in self._trackers.values():
            if other.source.base == tracker.source.id and paths:
                other.mark(paths)

    def _step(self) -> bool:
        with self._changed:
            if not (tracker := self._next()):
                return False
            if not tracker.round:
                tracker.begin(self.storage, self._workers, self._stops(), self.forgotten)
            assert tracker.round
        try:
            next(tracker.round)
        except StopIteration as finished:
            self._finish(tracker, finished.value)
        except GitError as error:
            log.warning("%s", error)
            with self._changed:
                tracker.end(str(error))
        with self._changed:
            self._changed.notify_all()
        return True

    def _finish(self, tracker: Tracker, changed: Changed) -> None:
        if tracker.total > 100:
            log.info("Indexed %d files in %r.", tracker.total, tracker.source.root)
        with self._changed:
            self._mark_other_checkouts(tracker, changed.paths)
            if changed.repos:
                self._layout_changes.add(tracker.source.root)
            tracker.end(None)

    def _idle(self, seconds: float) -> None:
        is_parsing = any(tracker.backlog.stamps for tracker in list(self._trackers.values()))
        if seconds > _WORKERS_IDLE_SECONDS:
            self._workers.stop()
            if not is_parsing:
                self._parsers.stop()
        if seconds > _WRITER_IDLE_SECONDS:
            self.storage.words.rest()
            return_free_memory()
        elif seconds > 1:
            self.storage.words.see_merges()
        if self._retry_at and time.monotonic() > self._retry_at:
            self._retry_at = None
            self.poll(list(self._trackers))
        with self._changed:
            if not (
                self.is_stopping or self._retired or self._unwanted or self._doomed or self._next()
            ):
                is_dirty = any(tracker.dirty for tracker in self._trackers.values())
                until_rest = 1 if seconds <= _WRITER_IDLE_SECONDS or self._retry_at else None
                if is_parsing:
                    self._changed.notify_all()  # A search waits for documents only so long.
                self._changed.wait(0.1 if is_dirty or is_parsing else until_rest)

    def _recover(self, error: Exception) -> None:
        """Rebuild a damaged index. After another failure, such as a full disk, keep it."""
        was_rebuilding = self._doomed is not None
        self.storage.abandon()
        is_damaged, reason = False, lack_of_space(self._data.path) or error
        # The check can fail as the write did, and must not end this thread.
        with suppress(sqlite3.Error, OSError):
            is_damaged = not was_rebuilding and self.storage.is_damaged()
        self._retry_at = time.monotonic() + _UNASKED_RETRY_SECONDS
        with self._changed:
            self._doomed = self.storage if is_damaged else None
            if not is_damaged:
                self._unwanted.clear()
                for tracker in self._trackers.values():
                    if tracker.round or tracker.backlog.stamps:
                        tracker.end(f"The index could not be written: {reason}")
            self._changed.notify_all()
