"""Builds the features once, and runs the schedule."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pensieve.app.about import About, about
from pensieve.app.addons import Addons
from pensieve.app.choices import Choices
from pensieve.app.connections.assembly import Collecting
from pensieve.app.connections.collector import Collector
from pensieve.app.connections.control import Control
from pensieve.app.connections.joins import Joins
from pensieve.app.connections.registry import Registry
from pensieve.app.demo.sample import Sample
from pensieve.app.feedback import Feedback
from pensieve.app.finder import Finder
from pensieve.app.forgetting import Forgetting
from pensieve.app.freshness import Freshness, Progress
from pensieve.app.hooks.answers import Hooks
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.insights.facts import Facts
from pensieve.app.insights.insights import Insights
from pensieve.app.insights.kinds import Material
from pensieve.app.inventory import Inventory
from pensieve.app.library import Library
from pensieve.app.management import Management
from pensieve.app.map.authorship import Authorship
from pensieve.app.map.cartographer import Cartographer
from pensieve.app.map.chart import Chart
from pensieve.app.map.switches import Switches
from pensieve.app.map.topics import Topics
from pensieve.app.meaning.choice import is_on
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.meaning.models import Models
from pensieve.app.meaning.similar import Similar
from pensieve.app.monitor import Monitor
from pensieve.app.opener import Opener
from pensieve.app.people.assembly import build_roster
from pensieve.app.people.knowledge import Knowledge
from pensieve.app.people.lookup import Lookup
from pensieve.app.people.owners import Owners
from pensieve.app.reader import Reader
from pensieve.app.releases import Releases
from pensieve.app.sessions.access import Access
from pensieve.app.sessions.activity import Activity
from pensieve.app.sessions.browser import Browser
from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.recall import Recall
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.sessions.report import agent_statuses
from pensieve.app.sessions.summaries import Summaries
from pensieve.app.setup import Setup
from pensieve.app.status import Status, source_status
from pensieve.app.suggestions import Suggestions
from pensieve.app.threads.browser import Browser as ThreadBrowser
from pensieve.app.threads.keeper import Keeper
from pensieve.app.threads.rows import Rows
from pensieve.app.threads.starter import Starter
from pensieve.app.threads.tidy import Tidy
from pensieve.app.tool_usage import ToolUsage
from pensieve.app.views import Caller, Views
from pensieve.app.work.control import Work
from pensieve.app.work.desk import Desk
from pensieve.app.work.runner import Runner
from pensieve.app.work.session_summaries import SessionSummaries
from pensieve.core.build import VERSION
from pensieve.core.database import open_database
from pensieve.core.jobs import Jobs
from pensieve.core.paths import DataFolder
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.settings import Settings
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.connections.tickets import Ticket
from pensieve.sources.transcripts.archive import Archive
from pensieve.threads.polling import poll

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_REFRESH_SECONDS = 60


def _barred_in_a_sample(settings: Settings) -> str | None:
    runs_a_model = is_on(settings) or settings.text_engine != "agent"
    return "The demo downloads no model and starts no engine." if runs_a_model else None


class Application:
    """Whoever builds this must hold the data folder's lock."""

    def __init__(
        self,
        data: DataFolder,
        port: int = 0,
        run_repos: Iterable[str] = (),
        tickets: Callable[[], Sequence[Ticket]] = tuple,
    ) -> None:
        self._data, self._port = data, port
        sample = Sample.of(data)
        self.is_sample = sample is not None
        tickets, ask = (lambda: sample.tickets, sample.poll) if sample else (tickets, poll)
        self._database = open_database(data.database)
        self.settings = SettingsFile(data.settings, _barred_in_a_sample if sample else None)
        self._indexer = indexer = Indexer(data)
        archive, projects = Archive(self._database), Projects(self._database)
        jobs = Jobs(self._database)
        self._recorder = recorder = Recorder(
            Path(data.index), archive, projects, self.settings, Summaries(jobs)
        )

        def redactor() -> Redactor:
            return Redactor(archive.tombstones().texts)

        self.registry = Registry(data, self.settings, is_sample=self.is_sample)
        collecting = Collecting(self._database, data, self.registry, jobs, redactor)
        stock = collecting.stock
        self._keeper = keeper = Keeper(
            *(self._database, archive, recorder, projects, self.settings),
            tickets=lambda: (*tickets(), *stock.now.tickets),
            poll=ask,
            context=lambda: stock.now.context,
            is_collecting=lambda: self.collector.is_collecting,
        )
        joins = Joins(stock, keeper)
        self.collector: Collector = collecting.collector(
            self.settings.current, joins, recorder, indexer
        )
        self.connections = Control(data, self.registry, self.collector)
        self.embedding = embedding = Embedding(
            data, self.settings.current, indexer, recorder, lambda: self.library.sources
        )
        recorder.on_dropping = lambda: embedding.erase(["sessions"])
        self._cartographer = cartographer = Cartographer(
            data,
            self.settings,
            indexer,
            recorder,
            projects,
            embedding,
            lambda: self.library.sources,
        )
        self.feedback = Feedback(data, lambda: self.releases.repo, redactor)
        self.forgetting = Forgetting(
            self._database,
            archive,
            recorder,
            projects,
            indexer,
            keeper,
            embedding,
            self.feedback,
            lambda: self.work,
            self.collector,
            cartographer.erase,
        )
        choices = Choices(self._database)
        self.library = Library(
            data.path,
            self.settings,
            choices,
            indexer,
            run_repos,
            lambda: projects.repos,
            stock.sources,
        )
        views = Views(self.library, self.settings, indexer, joins.held_in)
        access = Access(recorder, projects)
        self._freshness, recall = Freshness(self.library, views, indexer), Recall(access)
        self.finder = Finder(
            self.library, self._freshness, indexer, self.settings, recall, embedding
        )
        self.owners = Owners(data, self.settings.current, self.library, indexer, embedding.traffic)
        self.people = build_roster(
            *(data, self._database, self.library, views, self.owners, stock, keeper),
            *(self.settings.current, sample),
        )
        self.knowledge = Knowledge(
            self.library, self._freshness, self.finder, self.owners, self.people.person_of
        )
        self.topics = Topics(cartographer, self.library, views, access)
        self.authorship = Authorship(self.library, self.owners, self.knowledge)
        self.map = Chart(cartographer, self.topics, self.settings.current, self.authorship)
        self.map_switches = Switches(self.settings, self.library)
        self.finder.people = self.lookup = Lookup(self.owners, self.knowledge, self.people)
        self.reader = Reader(self.finder, self._freshness, recall)
        self.similar = Similar(self.finder, self.reader, self._freshness, recall, embedding)
        self.models = Models(data, self.settings, embedding)
        self.opener = Opener(self.reader, self.settings)
        self.sessions, self.activity = Browser(access, views, archive), Activity(access, views)
        self.threads = ThreadBrowser(keeper, access, views, projects)
        self.starter = Starter(self.threads, keeper, views, projects, self.settings, data)
        self.tidy = Tidy(keeper, access, views, self.library, projects, self.settings)
        self.setup = Setup(self.settings, self.library, projects)
        self.management = Management(
            self.library, views, self._freshness, indexer, self.settings, self.setup, recorder
        )
        self.rows, self.releases = Rows(keeper), Releases(self.settings)
        self.inventory = Inventory(data, self.settings, self.library, indexer, recorder)
        facts = Facts(self.owners, access, self.finder, redactor)
        self.insights = Insights(
            Material(views, facts, recorder, self.people, self.topics),
            *(self.knowledge, self.activity, self.threads, projects),
            *(jobs, self.settings.current, redactor),
        )
        kinds = [SessionSummaries(access, views, recorder, self.settings), *self.insights.kinds]
        desk = Desk(jobs, [*kinds, collecting.plans], views, redactor)
        runner = Runner(data, self.settings.current, jobs, desk, is_off=self.is_sample)
        self.work = Work(data, self.settings, jobs, desk, runner)
        self.monitor = Monitor(
            self.settings,
            self.library,
            indexer,
            recorder,
            keeper,
            embedding,
            self.rows,
            self.releases,
            self.work,
            self.topics,
        )
        self.addons, self.tool_usage = Addons(data), ToolUsage(self._database)
        self.suggestions = Suggestions(self.finder)
        self.hooks = Hooks(
            *(data, self.suggestions, self.tidy, recorder, keeper),
            *(self.library, self.tool_usage, self.knowledge),
        )
        self._stopping = threading.Event()
        self._sweeping = threading.Lock()
        recorder.start()
        self.collector.start()
        keeper.start()
        embedding.start()
        cartographer.start()
        self.owners.start()
        runner.start()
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
        is_busy = is_busy or self.owners.background.is_busy()
        is_busy = is_busy or self._cartographer.is_busy()
        meaning = self.embedding.status()
        has_engine = settings.text_engine != "agent"
        work = self.work.status(catch_up=has_engine and not is_recording)
        # Asked again, since an answer that has just come is still to be indexed.
        is_busy = is_busy or work.busy or (has_engine and self._recorder.is_busy())
        statuses = [source_status(source, self._indexer) for source in sources]
        reading = Progress(pipeline.done, pipeline.total) if pipeline.total else None
        problems = [self.settings.problem, self._recorder.problem, self._keeper.problem]
        problems += [each.problem for each in statuses] + [work.problem]
        problems += self.collector.problems()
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
        self._sweep(urgent=True)
        self._freshness.view(Caller("all"), wait=threading.TIMEOUT_MAX / 2)
        self._indexer.wait_for_removals()
        self._keeper.wait(None, is_forced=True)
        if vectors:
            self.embedding.wait()
        return self.status()

    def refresh_threads(self) -> None:
        self._recorder.lookout.mark(None)
        self._recorder.wait(_REFRESH_SECONDS, for_long_work=False)
        self._keeper.wait(_REFRESH_SECONDS, is_forced=True)

    def about(self) -> About:
        settings, connections = self.settings.current(), self.registry.all()
        return about(self._data, settings, self.releases, connections, is_sample=self.is_sample)

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    def is_index_damaged(self) -> bool:
        return self._indexer.storage.is_damaged() or self._recorder.check()

    def stop(self) -> None:
        """Stop background work and release the requests that wait for it."""
        self._stopping.set()
        self.collector.stop()
        self.registry.stop()
        self.connections.sign_ins.cancel()
        self.work.runner.stop()
        self.owners.stop()
        self._cartographer.stop()
        self.embedding.stop()
        self._keeper.stop()
        self._recorder.stop()
        self._indexer.stop()

    def close(self) -> None:
        self.stop()
        self.collector.close()
        self.work.runner.close()
        self.owners.close()
        self._cartographer.close()
        self.embedding.close()
        self._keeper.close()
        self._recorder.close()
        self._indexer.close()
        self.tool_usage.flush()
        self._database.dispose()

    def _sweep(self, *, urgent: bool) -> None:
        with self._sweeping:
            for source in self.library.sweep():
                self._indexer.mark(source.id, urgent=urgent)

    def _keep_schedule(self) -> None:
        # The wall clock, because it goes on while the machine sleeps.
        swept, pause = time.time(), 0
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
                self.people.follow_items()
                self.tool_usage.flush()
                if abs(time.time() - swept) >= self.settings.current().sweep_seconds:
                    swept = time.time()
                    self._recorder.lookout.mark(None)
                    self._sweep(urgent=False)
            except Exception:
                log.exception("The sweep failed.")
                pause = 30
