"""The words index and the ledger together, kept consistent through a kill at any moment."""

import logging
import time
from functools import partial
from pathlib import Path

from pensieve.app.index_folders import READY, open_sound, start_afresh
from pensieve.app.indexing.tasks import Outcome
from pensieve.app.source import item_id
from pensieve.core.errors import DamagedIndexError
from pensieve.search.index import WordsIndex
from pensieve.sources.files.ledger import Ledger, Row, State

log = logging.getLogger(__name__)

VERSION = 2
"""Raise this whenever the same file would be indexed differently. The index is then rebuilt."""

_COMMIT_SECONDS = 4


class Storage:
    """Changes are staged, then committed together. Only the indexer's thread makes them."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder, self._ready = folder, folder / READY
        self.words = WordsIndex(folder, create=create)
        self.ledger = Ledger(folder / "files.db", create=create)
        self._ready.touch()
        self._rows: dict[tuple[str, str], Row | None] = {}
        self._reworded: set[tuple[str, str]] = set()
        self._staged_since = 0.0
        self.revision = 0
        """Goes up with every commit, for those who cache what they read."""

    @classmethod
    def open(cls, index: Path) -> "Storage":
        return open_sound(index, "words", VERSION, partial(cls, create=False)) or cls.create(index)

    @classmethod
    def create(cls, index: Path) -> "Storage":
        return cls(start_afresh(index, "words", VERSION), create=True)

    def exists(self) -> bool:
        return self._ready.exists()

    def is_damaged(self) -> bool:
        """Check every file. This reads the whole index, so it is for when there is a doubt."""
        try:
            if self.exists():
                self.words.verify()
                self.ledger.verify()
        except DamagedIndexError as error:
            log.warning("The index is damaged: %s", error)
            return True
        return not self.exists()

    def stage(self, source: str, path: str, known: Row | None, outcome: Outcome | None) -> None:
        """Stage what became of a file; None if it is gone."""
        row, prepared = outcome or (None, None)
        if known and known.has_item and (prepared or not (row and row.has_item)):
            self.words.remove(item_id(source, path))
            self._reworded.add((source, path))
        if prepared:
            self.words.add(prepared)
            self._reworded.add((source, path))
        if row != known or prepared:
            self._staged_since = self._staged_since or time.monotonic()
            self._rows[source, path] = row

    def commit_if_due(self) -> None:
        if self._staged_since and time.monotonic() - self._staged_since > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        if self._reworded:
            self.ledger.write(dict.fromkeys(self._reworded, Row(State.PENDING)))
            self.words.commit()
        if self._rows:
            self.ledger.write(self._rows)
            self.revision += 1
        self._clear()

    def drop(self, source: str) -> None:
        # Killed before the end, this leaves a source whose files are all due to be read again.
        self.commit()
        self.ledger.adopt(source, "")
        self.words.remove_source(source)
        self.words.commit()
        self.ledger.forget(source)
        self.revision += 1

    def abandon(self) -> None:
        """Drop what is staged, after a failure."""
        self._clear()
        try:
            self.words.rest()
        except (ValueError, OSError):
            log.exception("The index writer did not close cleanly.")

    def _clear(self) -> None:
        self._rows, self._reworded, self._staged_since = {}, set(), 0.0
