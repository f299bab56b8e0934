"""One pass of the embedding thread: fetch the chosen models, fill their vectors in, and tidy."""

import logging
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pensieve.app.freshness import Progress
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.meaning import folders
from pensieve.app.meaning.choice import Choice
from pensieve.app.meaning.feeds import TextFeed
from pensieve.app.meaning.spaces import Spaces
from pensieve.app.meaning.traffic import Traffic
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.source import Sources
from pensieve.core.errors import DamagedIndexError
from pensieve.core.memory import return_free_memory
from pensieve.core.paths import DataFolder
from pensieve.search.models import store
from pensieve.search.models.model import Model

# This brings in NumPy, which a daemon that searches by words alone does without.
if TYPE_CHECKING:
    from pensieve.app.meaning.filling import Filler, Round

log = logging.getLogger(__name__)

_WORK_PER_LISTING = 20
_SHORTEST_ROUND_SECONDS = 4
_PRUNE_SECONDS = 86_400


class Local(NamedTuple):
    """What a personal daemon has to embed, and a team's server has not."""

    indexer: Indexer
    recorder: Recorder
    sources: Callable[[], Sources]


class Upkeep:
    def __init__(
        self,
        data: DataFolder,
        spaces: Spaces,
        traffic: Traffic,
        local: Local | None,
        *,
        feeds: Callable[[], list[TextFeed]],
        state: Callable[[], object],
        must_yield: Callable[[Choice], bool],
    ) -> None:
        """`state` gives what the work depends on, for comparing with what it was."""
        self._index, self._models = Path(data.index), Path(data.models)
        self._spaces, self._traffic, self._local = spaces, traffic, local
        self._feeds, self._state, self._must_yield = feeds, state, must_yield
        self.round: Round | None = None
        self.download: Progress | None = None
        self.problem: str | None = None
        """Any progress clears it."""
        self.has_opened = self._has_reopened = False
        self._pruned_at = -float("inf")

    def bring_up_to_date(self, choice: Choice) -> bool:
        """Return False if it gave way, or if the work has changed and must be listed again."""
        spaces = self._spaces
        spaces.arrange(choice)
        if not choice.is_on:
            self.round = self.problem = None
            return True
        from pensieve.app.meaning.filling import TextFiller
        from pensieve.app.meaning.media_filling import MediaFeed, MediaFiller

        fillers: list[Filler] = []
        if serving := spaces.serving:
            for feed in self._feeds():
                serving.stock(feed.name)
            if not self.has_opened and serving.has_vectors and self._traffic.is_recent:
                # The search that started the daemon came too soon to do this itself.
                serving.asker.warm()
        self.has_opened = True
        if wanted := spaces.wanted:
            if not self._fetch(wanted.model, choice):
                return False
            fillers += [TextFiller(feed, wanted) for feed in self._feeds()]
        if (media := spaces.media) and (local := self._local):
            # The larger download waits for the text, so that its failure costs nothing else.
            if not store.is_present(media.model, self._models) and not (
                self._fill(fillers, choice) and self._fetch(media.model, choice)
            ):
                return False
            pictures = MediaFeed(local.indexer, choice.media, choice.by_name_only)
            fillers.append(MediaFiller(pictures, media, local.sources))
        if not self._fill(fillers, choice):
            return False
        self._tidy()
        return True

    def _fetch(self, model: Model, choice: Choice) -> bool:
        def report(done: int, total: int) -> None:
            self.download = Progress(done, total)

        try:
            store.fetch(model, self._models, report, lambda: self._must_yield(choice))
        finally:
            self.download = None
        return store.is_present(model, self._models)

    def _fill(self, fillers: list["Filler"], choice: Choice) -> bool:
        from pensieve.app.meaning.filling import Round

        wanted, serving = self._spaces.wanted, self._spaces.serving
        to_catch_up = (
            serving.whole_items() if serving and wanted and wanted is not serving else None
        )
        if wanted and wanted is serving:
            folders.note_serving(self._index, wanted.model)
        began, state = time.monotonic(), (self._state(), self._traffic.in_use)
        try:
            self.round = work = Round(fillers, self._traffic.in_use)
            # Listing a large index takes a while, and an agent may save a file every second.
            listed = time.monotonic()
            due = listed + max((listed - began) * _WORK_PER_LISTING, _SHORTEST_ROUND_SECONDS)
            for done in work.steps():
                self._traffic.give_way()
                if self._must_yield(choice):
                    return False
                if done:
                    self.problem = None
                    items = work.tally.progress("items")
                    if to_catch_up is not None and items.done >= min(to_catch_up, items.total):
                        break
                    if time.monotonic() > due and (self._state(), self._traffic.in_use) != state:
                        return False
        except (DamagedIndexError, sqlite3.DatabaseError) as error:
            # Each is checked as it is opened again, and only a damaged one starts from nothing.
            for stock in (each.space.stocks.get(each.feed.name) for each in fillers):
                if stock:
                    stock.shelf.has_failed = True
            if self._has_reopened:
                raise
            log.warning("The vectors will be checked: %s", error)
            self._has_reopened = True
            return False
        self._has_reopened = False
        if wanted and to_catch_up is not None:
            wanted.load()
            folders.note_serving(self._index, wanted.model)
            return False
        return True

    def _tidy(self) -> None:
        if time.monotonic() - self._pruned_at > _PRUNE_SECONDS:
            self._pruned_at = time.monotonic()
            folders.delete_outdated(self._index)
            for space in self._spaces.all():
                for stock in space.stocks.values():
                    stock.shelf.prune()
        return_free_memory()
