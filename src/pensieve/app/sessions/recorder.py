"""The one thread that writes the archive and the sessions' index."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from pensieve.app.sessions.lookout import Folders, Lookout, folders_to_read
from pensieve.app.sessions.pipeline import Pipeline
from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.shelf import Shelf
from pensieve.app.sessions.store import Store
from pensieve.app.sessions.summaries import Summaries
from pensieve.core.errors import DaemonError, PensieveError
from pensieve.core.failures import lack_of_space
from pensieve.core.memory import return_free_memory
from pensieve.core.settings import Settings
from pensieve.core.settings_file import SettingsFile
from pensieve.core.workers import Workers
from pensieve.search.index import catching_panics
from pensieve.sources.transcripts.archive import Archive

log = logging.getLogger(__name__)

_MOST_WORKERS = 2
"""The daemon cannot store faster than two can read, and each one costs memory."""
_LONG_BYTES = 30_000_000
_COMMIT_SECONDS, _LONGEST_COMMIT_SECONDS = 3, 20
"""Long work commits ever more seldom, since many small segments end in one large merge."""
_QUIET_SECONDS = 1
_WORKERS_IDLE_SECONDS = 3
_WRITER_IDLE_SECONDS = 30
_RETRY_SECONDS = 60


class Recorder:
    def __init__(
        self,
        index: Path,
        archive: Archive,
        projects: Projects,
        settings: SettingsFile,
        summaries: Summaries,
    ) -> None:
        self.summaries, self._summarised = summaries, set[str]()
        self._index, self._archive = index, archive
        self._projects, self._settings = projects, settings
        self._workers = Workers(most=_MOST_WORKERS)
        self._changed = threading.Condition()
        self.lookout = Lookout()
        self.shelf, self.store = Shelf(archive), Store.open(index)
        self.pipeline = Pipeline(archive, self.shelf, self.store, self._workers)
        self.problem: str | None = None
        self.is_stopping = False
        self.rounds = 0
        """Raised whenever it ends some work, which need not have changed the store."""
        self.on_dropping: Callable[[], None] = lambda: None
        """Called when a source that is off has left the index."""
        self._has_begun = False
        self._damaged: Store | None = None
        self._followed: Settings | None = None
        self._wanted: tuple[Folders, int] | None = None
        self._actions: list[tuple[Callable[[], None], Future[None]]] = []
        self._is_working, self._must_reopen = True, False
        self._requested = self._looked = self._served = 0
        """A waiter takes the next number, and is served by the next look at the disk."""
        self._looked_at = self._trimmed_at = 0.0
        self._began_at = self._committed_at = self._worked_at = time.monotonic()
        self._thread = threading.Thread(target=self._work, name="recorder", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def folders(self) -> Folders:
        """Those of the agents that are on, by the settings as they are this moment."""
        settings = self._settings.current()
        if settings is not self._followed or self._wanted is None:
            self._wanted = (folders_to_read(settings), settings.max_watches)
            self._followed = settings
        return self._wanted[0]

    @property
    def is_resting(self) -> bool:
        """All that it has noticed so far is in the store."""
        return not self._is_working and self.problem is None

    @property
    def has_long_work(self) -> bool:
        return self.pipeline.cost_left > _LONG_BYTES

    def is_busy(self) -> bool:
        self.lookout.catch_up()
        return self._has_work()

    def wait(self, seconds: float | None, *, for_long_work: bool) -> bool:
        """Wait until what is on disk now is searchable, and tell whether it is."""
        if self.lookout.folders and not self.store.exists():
            self.rebuild(self.store)
        if not self.is_busy():
            return True
        with self._changed:
            ticket = self._requested = self._requested + 1

            def is_over() -> bool:
                is_long = self.has_long_work and not for_long_work
                return self._served >= ticket or is_long or self.is_stopping

            self._changed.notify_all()
            self._changed.wait_for(is_over, seconds)
            if self.is_stopping:
                raise DaemonError("The daemon was stopped before the sessions had been read.")
            return self._served >= ticket

    def alone(self, action: Callable[[], None]) -> Future[None]:
        """Have something run with no work under way. The shelf and the store are reopened after."""
        done: Future[None] = Future()
        with self._changed:
            if self.is_stopping:
                raise DaemonError("The daemon is stopping.")
            self._actions.append((action, done))
            self._changed.notify_all()
        return done

    def note_summary(self, subject: str) -> None:
        """Have a new summary indexed."""
        self._summarised.add(subject)

    def check(self) -> bool:
        """Tell whether the index is damaged. This reads all of it, which no sync should have to."""
        store = self.store
        self._damaged = store if store.is_damaged() else None
        return self.is_known_damaged

    @property
    def is_known_damaged(self) -> bool:
        return self._damaged is self.store

    def rebuild(self, store: Store) -> None:
        """Replace a damaged index with an empty one, and start to fill it."""
        self.alone(lambda: self.empty_index() if self.store is store else None).result()

    def empty_index(self) -> None:
        """For an action to call."""
        self.store.close()
        self.store = Store.create(self._index)

    def stop(self) -> None:
        with self._changed:
            self.is_stopping = True
            self._changed.notify_all()

    def close(self) -> None:
        self.stop()
        self._thread.join(10)
        self.lookout.close()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _has_work(self) -> bool:
        is_followed = self.folders == self.lookout.folders
        # In this order, since the thread starts working before it takes the marks.
        is_asked = self.lookout.has_marks or bool(self._actions or self._summarised)
        return is_asked or not is_followed or self._is_working

    def _work(self) -> None:
        while not self.is_stopping:
            try:
                with catching_panics():
                    if self._has_work() or self._is_wanted():
                        if not self._is_working:
                            self._began_at = self._committed_at = time.monotonic()
                        self._is_working = True
                        if self._step():
                            continue
                    self._idle()
            except Exception as error:
                log.exception("Recording sessions failed.")
                self._recover(error)
        for _, done in self._actions:
            done.set_exception(DaemonError("The daemon was stopped."))
        self._workers.stop()
        if self.store.exists() and not self._must_reopen:
            self._commit()
        self.store.words.close()
        self.store.catalog.close()

    def _act(self) -> None:
        if self._must_reopen:
            self._reopen()
        if self.folders != self.lookout.folders or not self._has_begun:
            self._has_begun = True
            self._workers.stop()
            self._begin_again()
        while self._actions:
            action, done = self._actions[0]
            try:
                self._workers.stop()
                if self.store.exists():
                    self._commit()
                action()
                self._begin_again()
            except Exception as error:
                done.set_exception(error)
                raise
            else:
                done.set_result(None)
            finally:
                del self._actions[0]

    def _begin_again(self) -> None:
        """Drop the work in hand, and find out from the archive and the disk what is left."""
        folders = self.folders
        assert self._wanted
        self.shelf = Shelf(self._archive)
        self.shelf.note_stranded(folders)
        wanted = self.shelf.of(folders)
        if self.store.progress.keys() - {each.number for each in wanted}:
            # Deleted documents stay in an index's files, and a source that is off must not.
            self.empty_index()
            self.on_dropping()
        self.pipeline = Pipeline(self._archive, self.shelf, self.store, self._workers)
        for transcript in sorted(wanted, key=lambda each: -each.modified):
            self.pipeline.parse(transcript)
        # A kill may have come between an answer and its commit.
        self.store.stage_summaries(self.summaries.texts(None))
        self.lookout.follow(folders, self._wanted[1])

    def _step(self) -> bool:
        # Not at every step, or an agent that writes all the time would keep a round from ending.
        if time.monotonic() - self._looked_at > _QUIET_SECONDS:
            self._looked, self._looked_at = self._requested, time.monotonic()
            self._act()
            if subjects := [self._summarised.pop() for _ in range(len(self._summarised))]:
                self.store.stage_summaries(self.summaries.texts(subjects))
            if self.lookout.has_marks:
                self.pipeline.read(self.shelf.compare(self.lookout.look()))
                self._wake()
        has_worked = self.pipeline.step()
        now = time.monotonic()
        pause = min(max(_COMMIT_SECONDS, (now - self._began_at) / 2), _LONGEST_COMMIT_SECONDS)
        if not has_worked or now - self._committed_at > pause:
            has_worked |= self._commit()
        if has_worked:
            self._worked_at = time.monotonic()
            # Each flush of the index leaves holes in the heap, which would add up over an hour.
            if self.has_long_work and now - self._trimmed_at > _QUIET_SECONDS:
                self._trimmed_at = now
                return_free_memory()
        else:
            self.problem = None
        return has_worked

    def _commit(self) -> bool:
        if has_staged := self.store.has_staged:
            self._projects.learn(self.store.staged_heads())
            for number in self.store.commit(self.shelf.is_archived, self.summaries.texts):
                self.pipeline.parse(self.shelf.by_number[number])
        self._committed_at = time.monotonic()
        return has_staged

    def _end_round(self) -> None:
        with self._changed:
            self.rounds += self._is_working
            self._is_working, self._served, self._looked_at = False, self._looked, 0.0
            self._changed.notify_all()

    def _is_wanted(self) -> bool:
        return self._requested > self._served or bool(self._actions) or self.is_stopping

    def _idle(self) -> None:
        self._end_round()
        seconds = time.monotonic() - self._worked_at
        if seconds > _WORKERS_IDLE_SECONDS:
            self._workers.stop()
        with self._changed:
            # An agent writes several lines in a row, so a change alone does not end the pause.
            if self._changed.wait_for(self._is_wanted, _QUIET_SECONDS):
                return
        if seconds > _WRITER_IDLE_SECONDS and self.store.words.is_writing:
            self.store.words.rest()
            return_free_memory()
        self.store.words.see_merges()
        self.lookout.catch_up()
        if self.folders and not self.store.exists() and self._index.parent.exists():
            self._must_reopen = self._is_working = True

    def _recover(self, error: Exception) -> None:
        """Rebuild a damaged index. After another failure, such as a full disk, try again later."""
        self._workers.stop()
        reason = error if isinstance(error, PensieveError | OSError) else type(error).__name__
        is_first = self.problem is None
        full, cause = lack_of_space(str(self._index.parent)), getattr(error, "orig", reason)
        self.problem = f"Sessions could not be recorded: {full or cause}"
        self._must_reopen, self._looked_at = True, 0.0
        if not is_first:
            self._end_round()
            with self._changed:
                self._changed.wait_for(self._is_wanted, _RETRY_SECONDS)
            self._is_working = True

    def _reopen(self) -> None:
        if self.store.is_damaged():
            self.empty_index()
        else:
            # Opened first: SQLite's last close gives up room that a full disk may not give back.
            old, self.store = self.store, Store.open(self._index)
            old.close()
        self._begin_again()
        self._must_reopen = False
