"""This server's own wiki. It checks no rights: `Memory` does."""

from sqlalchemy import Engine

from pensieve.memory.recall.recaller import Recaller
from pensieve.memory.records import Author
from pensieve.memory.store.feed import PagesFeed
from pensieve.memory.store.purging import LocalPurger
from pensieve.memory.store.reading import LocalReader
from pensieve.memory.store.visits import Visits
from pensieve.memory.store.writing import LocalWriter


class Wiki:
    def __init__(self, database: Engine, recaller: Recaller) -> None:
        self._database, self._visits = database, Visits(database)
        self.feed = PagesFeed(database)
        self.reader = LocalReader(database, self._visits, recaller)
        self._recaller = recaller

    def writer(self, author: Author) -> LocalWriter:
        return LocalWriter(self._database, author)

    def purger(self, name: str) -> LocalPurger:
        """`name` is for the revision that records a masking."""
        return LocalPurger(self._database, Author(name, name), self._recaller.purged)

    def start(self) -> None:
        self.purger("pensieve").finish()

    def stop(self) -> None:
        self._visits.flush()
