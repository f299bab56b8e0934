"""The features together: their status, a sync of them all, and the schedule."""

import itertools
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence

from pensieve.app.about import About, about
from pensieve.app.features import Features
from pensieve.app.freshness import Progress
from pensieve.app.indexing import sweeping
from pensieve.app.sessions.report import agent_statuses
from pensieve.app.status import Status, source_status
from pensieve.app.views import Caller
from pensieve.core.access import OWNER
from pensieve.core.build import VERSION
from pensieve.core.paths import DataFolder
from pensieve.sources.connections.tickets import Ticket

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_REFRESH_SECONDS = 60


class Application(Features):
    """Whoever builds this must hold the data folder's lock."""

    def __init__(
        self,
        data: DataFolder,
        port: int = 0,
        run_repos: Iterable[str] = (),
        tickets: Callable[[], Sequence[Ticket]] = tuple,
    ) -> None:
        super().__init__(data, run_repos, tickets)
        self._port = port
        self._stopping = threading.Event()
        self._sweeping = threading.Lock()
        self._start()
        threading.Thread(target=self._keep_schedule, name="schedule", daemon=True).start()

    def status(self) -> Status:
        # Sessions first, since reading them can turn up repos.
        is_collecting = self.collector.is_busy()
        is_recording, pipeline = self._recorder.is_busy(), self._recorder.pipeline
        sources, settings = self.library.current(), self.settings.current()
        is_busy = (
            is_collecting or is_recording or self._sweeping.locked() or self._indexer.is_busy()
        )
        is_busy = is_busy or self._keeper.is_busy() or self.embedding.is_busy()
        is_busy = is_busy or self.owners.background.is_busy() or self.commons.index.is_busy()
        is_busy = is_busy or self._cartographer.is_busy() or self.journalist.is_busy()
        is_busy = is_busy or self.outcomes.is_busy()
        meaning = self.embedding.status()
        has_engine = settings.text_engine != "agent"
        work = self.work.status(catch_up=has_engine and not is_recording)
        # Asked again, since an answer that has just come is still to be indexed.
        is_busy = is_busy or work.busy or (has_engine and self._recorder.is_busy())
        statuses = [source_status(source, self._indexer) for source in sources]
        reading = Progress(pipeline.done, pipeline.total) if pipeline.total else None
        problems = [self.settings.problem, self._recorder.problem, self._keeper.problem]
        problems += [each.problem for each in statuses] + [work.problem, self.journalist.problem]
        problems += self.collector.problems() + self.commons.index.problems()
        problems.append(self.commons.evidence.last_problem)
        return Status(
            *(os.getpid(), VERSION, self._port, self._data.path, is_busy),
            problems=list(filter(None, problems)),
            sources=statuses,
            setup=settings.mode,
            agents=agent_statuses(self._recorder, settings),
            reading_sessions=self.forgetting.progress or reading,
            building_threads=self._keeper.progress,
            blaming=self.owners.background.progress,
            meaning=meaning,
            mode="hybrid" if self.embedding.has_vectors else "words",
            work=work,
            memory_server=settings.memory_server or None,
        )

    def sync(self, *, vectors: bool = False) -> Status:
        """Check the index, read every source that is on, and return when all are current.

        Asking for `vectors` switches search by meaning on, and it stays on.
        """
        if vectors and not self.embedding.choice.is_on:
            self.settings.update(lambda _: {"search_by_meaning": "on"})
        if (storage := self._indexer.storage).is_damaged():
            self._indexer.rebuild(storage)
        if self._recorder.is_known_damaged:
            self._recorder.rebuild(self._recorder.store)
        self._recorder.lookout.mark(None)
        self._recorder.wait(None, for_long_work=True)
        self.collector.collect()
        self.collector.wait()
        self._sweep()
        self._freshness.view(Caller("all"), wait=threading.TIMEOUT_MAX / 2)
        self._indexer.wait_for_removals()
        self._keeper.wait(None, is_forced=True)
        self.outcomes.wait(None)
        self.commons.index.catch_up(check=True)
        self.journalist.run(everything=False)
        if vectors:
            self.embedding.wait()
        return self.status()

    def refresh_threads(self) -> None:
        self._recorder.lookout.mark(None)
        self._recorder.wait(_REFRESH_SECONDS, for_long_work=False)
        self._keeper.wait(_REFRESH_SECONDS, is_forced=True)

    def about(self) -> About:
        settings, connections = self.settings.current(), self.registry.all()
        tools = self.commons.broker.tools.visible_to(OWNER)
        contacts = connections, tools, self.commons.evidence.contacts()
        return about(self._data, settings, self.releases, *contacts, is_sample=self.is_sample)

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    def is_index_damaged(self) -> bool:
        # Both are checked, since `sync` rebuilds the sessions' index only once this has found it.
        return self._indexer.storage.is_damaged() | self._recorder.check()

    def stop(self) -> None:
        self._stopping.set()
        super().stop()

    def _sweep(self, number: int | None = None) -> None:
        """One on the schedule has a number. No search waits for it, and it leaves some out."""
        with self._sweeping:
            sources = [source.id for source in self.library.sweep()]
            if number is not None:
                sources = sweeping.due(number, {id: self._indexer.sweep_cost(id) for id in sources})
            for source in sources:
                self._indexer.mark(source, urgent=number is None)

    def _keep_schedule(self) -> None:
        # The wall clock, because it goes on while the machine sleeps.
        swept, pause, sweeps = time.time(), 0, itertools.count(1)
        self.addons.on_start()
        while not self._stopping.wait(pause):
            pause = _TICK_SECONDS
            try:
                if not self._indexer.storage.exists() and os.path.exists(self._data.daemon_lock):
                    self._indexer.rebuild(self._indexer.storage)
                self.library.current()
                self.embedding.follow_settings()
                self.models.follow_settings()
                self.work.runner.follow_settings()
                self.releases.check_if_due()
                self.hooks.tick()
                self.outcomes.tick()
                self.journalist.tick()
                self.people.follow_items()
                self.tool_usage.flush()
                if abs(time.time() - swept) >= self.settings.current().sweep_seconds:
                    swept = time.time()
                    self._recorder.lookout.mark(None)
                    self._sweep(next(sweeps))
            except Exception:
                # What it was using may have been closed under it.
                if not self.is_stopping:
                    log.exception("The sweep failed.")
                pause = 30
