"""Builds each feature once, hands it the others, and starts and stops their threads."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pensieve.app.addons import Addons
from pensieve.app.choices import Choices
from pensieve.app.citations.marker import Marker
from pensieve.app.commons import Commons, Hosting
from pensieve.app.connections.assembly import Collecting
from pensieve.app.connections.collector import Collector
from pensieve.app.connections.control import Control
from pensieve.app.connections.joins import Joins
from pensieve.app.connections.registry import Registry
from pensieve.app.demo.sample import Sample
from pensieve.app.evidence.options import evidence_options
from pensieve.app.evidence.seals import SinkSeals
from pensieve.app.feedback import Feedback
from pensieve.app.finder import Finder
from pensieve.app.forgetting import Forgetting
from pensieve.app.freshness import Freshness
from pensieve.app.hooks.answers import Hooks
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.insights.facts import Facts
from pensieve.app.insights.insights import Insights
from pensieve.app.insights.kinds import Material
from pensieve.app.inventory import Inventory
from pensieve.app.journal.cutter import Cutter
from pensieve.app.journal.journalist import Journalist
from pensieve.app.journal.kind import JournalEntries
from pensieve.app.journal.outbox import Outbox
from pensieve.app.journal.outcomes import WithOutcomes
from pensieve.app.library import Library
from pensieve.app.management import Management
from pensieve.app.map.authorship import Authorship
from pensieve.app.map.cartographer import Cartographer
from pensieve.app.map.chart import Chart
from pensieve.app.map.switches import Switches
from pensieve.app.map.topics import Topics
from pensieve.app.meaning.choice import is_on
from pensieve.app.meaning.models import Models
from pensieve.app.meaning.similar import Similar
from pensieve.app.meaning.upkeep import Local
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
from pensieve.app.sessions.summaries import Summaries
from pensieve.app.setup import Setup
from pensieve.app.suggestions import Suggestions
from pensieve.app.threads.browser import Browser as ThreadBrowser
from pensieve.app.threads.clashes import Clashes
from pensieve.app.threads.handoffs import Handoffs
from pensieve.app.threads.keeper import Keeper
from pensieve.app.threads.lost import Lost
from pensieve.app.threads.outcomes import OutcomeKeeper
from pensieve.app.threads.rows import Rows
from pensieve.app.threads.starter import Starter
from pensieve.app.threads.tidy import Tidy
from pensieve.app.threads.whose import Whose
from pensieve.app.threads.why import Why
from pensieve.app.tool_usage import ToolUsage
from pensieve.app.views import Views
from pensieve.app.work.control import Work
from pensieve.app.work.desk import Desk
from pensieve.app.work.runner import Runner
from pensieve.app.work.session_summaries import SessionSummaries
from pensieve.core.database import open_database
from pensieve.core.jobs import Jobs
from pensieve.core.paths import DataFolder
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.settings import Settings
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.connections.tickets import Ticket
from pensieve.sources.transcripts.archive import Archive
from pensieve.threads.polling import poll


def _barred_in_a_sample(settings: Settings) -> str | None:
    runs_a_model = is_on(settings) or settings.text_engine != "agent"
    return "The demo downloads no model and starts no engine." if runs_a_model else None


class Features:
    def __init__(
        self, data: DataFolder, run_repos: Iterable[str], tickets: Callable[[], Sequence[Ticket]]
    ) -> None:
        self._data, self._sample = data, Sample.of(data)
        self.is_sample = self._sample is not None
        self._database = open_database(data.database)
        self.settings = SettingsFile(data.settings, _barred_in_a_sample if self._sample else None)
        self._archive, self._projects = Archive(self._database), Projects(self._database)
        self._jobs = Jobs(self._database)
        # Each stage uses those before it. Where one needs a later one, it is given a function.
        self._build_intake(run_repos)
        self._build_thread_keeping(tickets)
        self._build_views()
        self._build_commons()
        self._build_search()
        self._build_people()
        self._build_map()
        self._build_browsing()
        self._build_writing()
        self._build_management()

    def _redactor(self) -> Redactor:
        return Redactor(self._archive.tombstones().texts)

    def _build_intake(self, run_repos: Iterable[str]) -> None:
        data, settings, projects = self._data, self.settings, self._projects
        self._indexer = Indexer(data)
        self._recorder = Recorder(
            Path(data.index), self._archive, projects, settings, Summaries(self._jobs)
        )
        self.registry = Registry(data, settings, is_sample=self.is_sample)
        self._collecting = Collecting(
            self._database, data, self.registry, self._jobs, self._redactor
        )
        self.library = Library(
            data.path,
            settings,
            Choices(self._database),
            self._indexer,
            run_repos,
            lambda: projects.repos,
            self._collecting.stock.sources,
        )

    def _build_thread_keeping(self, tickets: Callable[[], Sequence[Ticket]]) -> None:
        sample, stock = self._sample, self._collecting.stock
        self._keeper = Keeper(
            self._database,
            self._archive,
            self._recorder,
            self._projects,
            self.settings,
            tickets=lambda: (*(sample.tickets if sample else tickets()), *stock.now.tickets),
            poll=sample.poll if sample else poll,
            context=lambda: stock.now.context,
            is_collecting=lambda: self.collector.is_collecting,
        )
        self.outcomes = OutcomeKeeper(self._keeper, self._recorder, self._projects)
        self._clashes = Clashes(lambda: self._keeper.board)
        self._joins = Joins(stock, self._keeper)
        self.collector: Collector = self._collecting.collector(
            self.settings.current, self._joins, self._recorder, self._indexer
        )
        self.connections = Control(self._data, self.registry, self.collector)

    def _build_views(self) -> None:
        self._views = Views(self.library, self.settings, self._indexer, self._joins.held_in)
        self._access = Access(self._recorder, self._projects, self.outcomes)
        self._freshness = Freshness(self.library, self._views, self._indexer)

    def _build_commons(self) -> None:
        data, library, indexer = self._data, self.library, self._indexer
        local = Local(indexer, self._recorder, lambda: library.sources)
        self._marker = Marker(Path(data.index), library, self._freshness, indexer)
        hosting = Hosting(evidence=evidence_options(os.environ.get))
        marks = WithOutcomes(self._marker, self.outcomes)
        self.commons = Commons(data, self._database, self.settings, hosting, local, marks)
        self.commons.index.watch("pages", self._marker.take_note)
        self.embedding = self.commons.embedding
        self._recorder.on_dropping = lambda: self.embedding.erase(["sessions"])

    def _build_search(self) -> None:
        library, indexer, settings = self.library, self._indexer, self.settings
        freshness, recall = self._freshness, Recall(self._access)
        self.finder = Finder(
            library, freshness, indexer, settings, recall, self.embedding, self.commons.shared
        )
        self.reader = Reader(self.finder, freshness, recall)
        self.similar = Similar(self.finder, self.reader, freshness, recall, self.embedding)
        self.opener, self.suggestions = Opener(self.reader, settings), Suggestions(self.finder)

    def _build_people(self) -> None:
        data, library, settings = self._data, self.library, self.settings.current
        self.owners = Owners(data, settings, library, self._indexer, self.embedding.traffic)
        self.people = build_roster(
            data,
            self._database,
            library,
            self._views,
            self.owners,
            self._collecting.stock,
            self._keeper,
            settings,
            self._sample,
        )
        self.knowledge = Knowledge(
            library, self._freshness, self.finder, self.owners, self.people.person_of
        )
        self.finder.people = self.lookup = Lookup(self.owners, self.knowledge, self.people)

    def _build_map(self) -> None:
        self._cartographer = Cartographer(
            self._data,
            self.settings,
            self._indexer,
            self._recorder,
            self._projects,
            self.embedding,
            lambda: self.library.sources,
        )
        self.topics = Topics(self._cartographer, self.library, self._views, self._access)
        self.authorship = Authorship(self.library, self.owners, self.knowledge)
        self.map = Chart(self._cartographer, self.topics, self.settings.current, self.authorship)
        self.map_switches = Switches(self.settings, self.library)

    def _build_browsing(self) -> None:
        access, views, keeper, projects = self._access, self._views, self._keeper, self._projects
        self.sessions = Browser(access, views, self._archive)
        self.activity = Activity(access, views)
        seals, self.rows = SinkSeals(self.commons.evidence), Rows(keeper)
        self.threads = ThreadBrowser(keeper, access, views, projects, seals, self._clashes)
        self.whose = Whose(self.threads, access, views, self._redactor)
        self.why = Why(keeper, access, views)
        self.lost = Lost(access, views)
        handoffs = Handoffs(access, self._redactor)
        self.starter = Starter(
            self.threads,
            keeper,
            views,
            projects,
            self.settings,
            self._data,
            handoffs,
            self.outcomes,
        )
        self.tidy = Tidy(keeper, access, views, self.library, projects, self.settings)

    def _build_writing(self) -> None:
        data, views, jobs, settings = self._data, self._views, self._jobs, self.settings
        facts = Facts(self.owners, self._access, self.finder, self._redactor)
        self.insights = Insights(
            Material(views, facts, self._recorder, self.people, self.topics),
            self.knowledge,
            self.activity,
            self.threads,
            self._projects,
            jobs,
            settings.current,
            self._redactor,
        )
        summaries = SessionSummaries(self._access, views, self._recorder, settings)
        outbox = Outbox(self._database)
        entries = JournalEntries(outbox, self._access, views, lambda: self.journalist.wake())
        kinds = [summaries, entries, *self.insights.kinds, self._collecting.plans]
        desk = Desk(jobs, kinds, views, self._redactor)
        runner = Runner(data, settings.current, jobs, desk, is_off=self.is_sample)
        self.work = Work(data, settings, jobs, desk, runner)
        cutter = Cutter(outbox, self._access, views, settings.current)
        self.journalist: Journalist = Journalist(
            self.commons, outbox, cutter, self._recorder, jobs, runner, self._archive.tombstones
        )

    def _build_management(self) -> None:
        data, settings, library = self._data, self.settings, self.library
        indexer, recorder, keeper = self._indexer, self._recorder, self._keeper
        self.setup, self.releases = Setup(settings, library, self._projects), Releases(settings)
        self.models = Models(data, settings, self.embedding)
        self.management = Management(
            library, self._views, self._freshness, indexer, settings, self.setup, recorder
        )
        self.inventory = Inventory(data, settings, library, indexer, recorder)
        self.feedback = Feedback(data, lambda: self.releases.repo, self._redactor)
        self.forgetting = Forgetting(
            self._database,
            self._archive,
            recorder,
            self._projects,
            indexer,
            keeper,
            self.embedding,
            self.feedback,
            lambda: self.work,
            self.collector,
            self._cartographer.erase,
            self.journalist,
            self.commons.wiki.purger("forget"),
        )
        self.monitor = Monitor(
            settings,
            library,
            indexer,
            recorder,
            keeper,
            self.embedding,
            self.rows,
            self.releases,
            self.work,
            self.topics,
            self.outcomes,
        )
        self.addons, self.tool_usage = Addons(data), ToolUsage(self._database)
        self.hooks = Hooks(
            data,
            self.suggestions,
            self.tidy,
            recorder,
            keeper,
            library,
            self.tool_usage,
            self.knowledge,
            self.commons,
            self.journalist,
            self.outcomes,
            self._clashes,
        )

    def _start(self) -> None:
        self._recorder.start()
        self.collector.start()
        self._keeper.start()
        self.commons.start()
        self._cartographer.start()
        self.owners.start()
        self.work.runner.start()

    def stop(self) -> None:
        """Stop background work and release the requests that wait for it."""
        self.commons.stop()
        self.collector.stop()
        self.registry.stop()
        self.connections.sign_ins.cancel()
        self.work.runner.stop()
        self.owners.stop()
        self._cartographer.stop()
        self.outcomes.stop()
        self._keeper.stop()
        self._recorder.stop()
        self._indexer.stop()

    def close(self) -> None:
        self.stop()
        self.journalist.close()
        self._marker.close()
        self.collector.close()
        self.work.runner.close()
        self.owners.close()
        self._cartographer.close()
        self.commons.close()
        self._keeper.close()
        self._recorder.close()
        self._indexer.close()
        self.tool_usage.flush()
        self._database.dispose()
