"""Builds the parts of collecting. Threads take from the first half, and the second from threads."""

from collections.abc import Callable

from sqlalchemy import Engine

from pensieve.app.connections.collecting.plans import Plans
from pensieve.app.connections.collecting.standing import Standings
from pensieve.app.connections.collecting.transcripts import Transcripts
from pensieve.app.connections.collecting.ways import Ways
from pensieve.app.connections.collector import Collector
from pensieve.app.connections.joins import Joins
from pensieve.app.connections.registry import Registry
from pensieve.app.connections.stock import Stock
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.source import connection_id
from pensieve.core.jobs import Jobs
from pensieve.core.paths import DataFolder
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.settings import Settings
from pensieve.sources.connections.storage.store import Store


class Collecting:
    def __init__(
        self,
        database: Engine,
        data: DataFolder,
        registry: Registry,
        jobs: Jobs,
        redactor: Callable[[], Redactor],
    ) -> None:
        self._registry, self._redactor = registry, redactor
        self._store = Store(database, data, lambda: redactor().text)
        self._standings = Standings(database)
        self.stock = Stock(data, registry, self._store, self._standings)
        self.plans = Plans(jobs, self.stock, self._standings)

    def collector(
        self, settings: Callable[[], Settings], joins: Joins, recorder: Recorder, indexer: Indexer
    ) -> Collector:
        def on_files(name: str, files: list[str]) -> None:
            if files:
                indexer.mark(connection_id(name), files)

        store, plans = self._store, self.plans
        ways = Ways(self._registry, store, joins, plans, Transcripts(recorder), self._redactor)
        return Collector(settings, store, self.stock, self._standings, joins, plans, ways, on_files)
