"""The one thread that has the atlas brought up to date, in a child process, when someone asks."""

import logging
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable
from pathlib import Path

from pensieve.app.indexing.indexer import Indexer
from pensieve.app.map.atlas import Atlas, Edition
from pensieve.app.map.order import Done, Order, find_places, find_topics
from pensieve.app.map.records import MapStatus
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.source import Source, Sources
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.core.workers import Worker, WorkerLostError

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_LONGEST_JOB_SECONDS = 4 * 3600
_CHILD_IDLE_SECONDS, _EDITION_IDLE_SECONDS = 60, 600
_REST, _LONGEST_REST_SECONDS = 5, 60
"""After some work it rests this many times as long, unless someone is waiting."""
_UNASKED_SECONDS = 3600
"""How long the words of a deleted file may stay in an atlas that nobody looks at."""
_TRIES = 3


def project_of(source: Source, sources: Sources) -> str:
    """Worktrees and clones share the topics of their main checkout."""
    return sources.by_id.get(source.base or "", source).root


class Cartographer:
    def __init__(
        self,
        data: DataFolder,
        settings: SettingsFile,
        indexer: Indexer,
        recorder: Recorder,
        projects: Projects,
        embedding: Embedding,
        sources: Callable[[], Sources],
    ) -> None:
        self._atlas, self._settings, self._sources = Atlas(Path(data.index)), settings, sources
        self._indexer, self._recorder = indexer, recorder
        self._projects, self._embedding = projects, embedding
        self._asked = {find_topics: 0, find_places: 0}
        self._served = dict(self._asked)
        """Each request takes a number, and is served by work that began after it."""
        self._done_for: dict[object, object] = {}
        self._waiting = self._erasures = self._failures = 0
        self._is_stopping = self._is_working = self._wants_afresh = False
        self._problem: str | None = None
        self._revision = time.time_ns()
        self._edition: tuple[int, Edition] | None = None
        self._worker: Worker | None = None
        self._worked_at = self._read_at = self._rested_at = time.monotonic()
        self._changed, self._turn = threading.Condition(), threading.Lock()
        self._reading = threading.Lock()
        self._thread = threading.Thread(target=self._work, name="map", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def ask(self, *, places: bool, wait: float = 0, afresh: bool = False) -> None:
        """Have the topics, and perhaps the places, catch up with the indexes."""
        job, deadline = find_places if places else find_topics, time.monotonic() + wait
        with self._changed:
            if afresh:
                self._wants_afresh, self._rested_at = True, 0
            elif self._done_for.get(job) == self._state() and not self._is_too_early():
                return
            for each in {find_topics, job}:
                self._asked[each] += 1
            ticket = self._asked[job]
            self._changed.notify_all()
            if wait:
                self._waiting += 1
                self._changed.wait_for(
                    lambda: self._served[job] >= ticket or self._is_stopping,
                    deadline - time.monotonic(),
                )
                self._waiting -= 1

    def is_busy(self) -> bool:
        return self._asked != self._served and not self._is_stopping

    def status(self) -> MapStatus:
        step, progress = self._atlas.progress() if self._is_working else (None, None)
        basis = edition[1].basis if (edition := self._edition) else None
        mark = f"{self._revision:x}"
        return MapStatus(mark, basis, self.is_busy(), step, progress, self._problem)

    def edition(self) -> Edition:
        with self._reading:
            revision, self._read_at = self._revision, time.monotonic()
            if self._edition is None or self._edition[0] != revision:
                try:
                    self._edition = (revision, self._atlas.edition())
                except sqlite3.DatabaseError as error:
                    if type(error) is not sqlite3.DatabaseError:
                        raise
                    log.warning("The map is damaged and will be made again: %s", error)
                    self._delete()
                    self._edition = (revision, self._atlas.edition())
            return self._edition[1]

    def erase(self) -> None:
        """Delete it all, since key words and vectors give a text away."""
        self._erasures += 1
        while not self._turn.acquire(timeout=_TICK_SECONDS / 20):
            self._end_job()
        try:
            with self._reading:
                self._delete()
        finally:
            self._turn.release()

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
        self._end_job()

    def close(self) -> None:
        self.stop()
        self._thread.join(10)

    def _delete(self) -> None:
        self._atlas.delete()
        self._edition, self._done_for = None, {}
        self._revision += 1

    def _end_job(self) -> None:
        if worker := self._worker:
            worker.kill()

    def _state(self) -> object:
        storage, store, space = self._indexer.storage, self._recorder.store, self._embedding.serving
        vectors = space and [each.matrix.changes for each in list(space.stocks.values())]
        indexes = (storage.folder, storage.revision, store.folder, store.revision)
        return *indexes, space and space.folder, vectors, self._choices(), self._atlas.exists()

    def _choices(self) -> str:
        """What the user has let in. When that shrinks, the atlas follows without being asked."""
        now = self._settings.current()
        sources = sorted(each.id for each in self._sources() if each.is_searchable)
        types = sorted((name, each.index) for name, each in now.file_types.items())
        choices = (sources, list(self._recorder.folders), now.disabled, types)
        return str(zlib.crc32(ascii((*choices, now.exclude, now.exclude_files)).encode()))

    def _is_too_early(self) -> bool:
        """An index that is half rebuilt would cost the other half its places."""
        embedding = self._embedding
        is_opening = embedding.is_opening or (embedding.is_busy() and not embedding.serving)
        return self._indexer.has_long_work() or self._recorder.has_long_work or is_opening

    def _work(self) -> None:
        self._atlas.delete(only_outdated=True)
        while not self._is_stopping:
            try:
                has_worked = self._take_a_turn()
            except Exception:
                log.exception("The map could not be kept.")
                has_worked, self._served = False, dict(self._asked)
            with self._changed:
                self._changed.notify_all()
                if not (has_worked or self._is_stopping):
                    self._changed.wait(_TICK_SECONDS / 5 if self.is_busy() else _TICK_SECONDS)
        self._let_child_go()

    def _take_a_turn(self) -> bool:
        now = time.monotonic()
        if not self.is_busy():
            self._tidy(now)
            return False
        if self._is_too_early() or (now < self._rested_at and not self._waiting):
            return False
        with self._turn:
            self._is_working = True
            try:
                self._serve()
            finally:
                self._is_working, self._worked_at = False, time.monotonic()
        rest = min((self._worked_at - now) * _REST, _LONGEST_REST_SECONDS)
        self._rested_at = 0 if self._wants_afresh else self._worked_at + rest
        return True

    def _tidy(self, now: float) -> None:
        if now - self._worked_at > _CHILD_IDLE_SECONDS:
            self._let_child_go()
        if now - self._read_at > _EDITION_IDLE_SECONDS:
            self._edition = None
        if not self._atlas.exists() or self._indexer.is_busy() or not self._recorder.is_resting:
            return
        is_long_ago = now - self._worked_at > _UNASKED_SECONDS
        if is_long_ago or self._atlas.noted("choices") != self._choices():
            self.ask(places=False)

    def _serve(self) -> None:
        with self._changed:
            asked, afresh, self._wants_afresh = dict(self._asked), self._wants_afresh, False
        erasures, choices = self._erasures, self._choices()
        is_settled = not self._indexer.is_busy() and self._recorder.is_resting
        self._atlas.folder.mkdir(exist_ok=True)
        state, order = self._state(), self._order(afresh)
        for job in (find_topics, find_places):
            if job is find_places and self._asked[job] == self._served[job]:
                break
            done = self._call(job, order)
            self._revision += done.has_changed
            if erasures != self._erasures or self._is_stopping:
                return
            if done.is_atlas_damaged:
                self._delete()
            # An index may have been merged or replaced under the work.
            self._failures = self._failures + 1 if done.problem else 0
            if self._failures % _TRIES:
                self._wants_afresh |= afresh
                return
            with self._changed:
                self._problem, self._done_for[job] = done.problem, state
                self._served[job] = asked[job]
                self._changed.notify_all()
        if is_settled:
            self._atlas.note("choices", choices)
        else:
            self._done_for.pop(find_topics, None)

    def _order(self, afresh: bool) -> Order:
        sources, space = self._sources(), self._embedding.serving
        of_folder = {}
        for cwd, project in self._projects.by_folder.items():
            source = sources.owner(project.root)
            of_folder[cwd] = project_of(source, sources) if source else project.root
        return Order(
            self._atlas,
            self._indexer.storage.folder,
            self._recorder.store.folder,
            space.folder if space else None,
            {each.id: project_of(each, sources) for each in sources if each.is_searchable},
            of_folder,
            afresh,
        )

    def _call(self, job: Callable[[Order], Done], order: Order) -> Done:
        if not (self._worker and self._worker.is_alive):
            self._let_child_go()
        self._worker = worker = self._worker or Worker()
        if self._is_stopping:
            return Done()
        try:
            return worker.call(job, order, _LONGEST_JOB_SECONDS)
        except WorkerLostError:
            return Done(True, "The process that makes the map ended. It may be short of memory.")

    def _let_child_go(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.end()
