"""Makes sure that an answer reflects the disk as it is now."""

import os
import time
from dataclasses import dataclass, replace

from pensieve.app.indexing.indexer import Indexer
from pensieve.app.library import Library
from pensieve.app.views import Caller, View, Views
from pensieve.core.errors import DaemonError
from pensieve.core.paths import relative
from pensieve.search.items import Hit
from pensieve.search.snippets import printable
from pensieve.sources.files.filetypes import is_extracted
from pensieve.sources.files.reading import read_file, stamp_of

PATIENCE_SECONDS = 10
"""How long a request that names no path waits for recent changes."""


@dataclass(frozen=True, slots=True)
class Progress:
    """Files read, of those to read. Both are 0 while a source is still being listed."""

    done: int
    total: int


class Freshness:
    def __init__(self, library: Library, views: Views, indexer: Indexer) -> None:
        self._library, self._views, self._indexer = library, views, indexer

    def view(self, caller: Caller, wait: float | None = None) -> tuple[View, Progress | None]:
        """Return the caller's view once it is current, or with the progress if it is not yet.

        With a path, or a time to wait, this sits through a long first index; else it does not.
        """
        is_patient = wait is not None or bool(caller.path)
        seconds = wait if is_patient else PATIENCE_SECONDS
        deadline = None if seconds is None else time.monotonic() + seconds
        if not self._indexer.storage.exists():
            self._indexer.rebuild(self._indexer.storage)
        view = self._views.of(caller)
        self._indexer.poll(needed(view), needed(view) if caller.path else self._own(view))
        while True:
            sources, ids = self._library.sources, needed(self._views.of(caller))
            is_current = self._indexer.wait(ids, deadline, for_long_rounds=is_patient)
            if self._indexer.is_stopping:
                raise DaemonError("The daemon was stopped before indexing had finished.")
            view = self._views.of(caller)
            # Indexing can turn up further repos, which then need their turn.
            if self._library.sources is sources or (deadline and time.monotonic() > deadline):
                return view, None if is_current else self.progress(needed(view))

    def as_it_is(self, caller: Caller) -> View:
        """Return the caller's view with no wait, for a request that reads no file."""
        return self._views.of(caller)

    def progress(self, sources: set[str]) -> Progress:
        trackers = list(filter(None, map(self._indexer.tracker, sources)))
        return Progress(sum(each.done for each in trackers), sum(each.total for each in trackers))

    def _own(self, view: View) -> set[str]:
        source = self._library.sources.owner(view.home) if view.home else None
        return {source.id, source.base or source.id} if source else set()

    def is_stale(self, path: str) -> bool:
        """Tell whether a file differs from what was indexed, and if so have it read again."""
        if not (source := self._library.sources.owner(path)):
            return False
        inner = relative(path, source.root) or ""
        row = self._indexer.storage.ledger.row(source.id, inner)
        try:
            if row and row.stamp == stamp_of(os.lstat(path)):
                return False
        except OSError:
            pass
        self._indexer.mark(source.id, [inner])
        return True


def needed(view: View) -> set[str]:
    """Return the sources that must be current for a view to be."""
    return {each for source in view.sources for each in (source.id, source.base) if each}


def is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and os.path.realpath(path) == path


def as_edited(hit: Hit) -> Hit | None:
    """Mark a hit whose file has changed, moving it to where its text is now. None if it is gone."""
    if not is_plain_file(hit.path):
        return None
    if is_extracted(hit.path, hit.kind):
        return replace(hit, edited=True)  # Its lines are not the file's.
    wanted = hit.snippet.strip("…")
    lines = read_file(hit.path).text.split("\n") if wanted else []
    found = [number for number, line in enumerate(lines, 1) if wanted in printable(line)]
    line = min(found, key=lambda number: abs(number - hit.line), default=hit.line)
    return replace(hit, id=f"{hit.path}:{line}" if wanted else hit.id, line=line, edited=True)
