"""The one thread that fetches models and fills their vectors in behind the words."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pensieve.app.freshness import Progress
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.meaning import folders
from pensieve.app.meaning.choice import MEDIA_MODEL, Choice, choice_of
from pensieve.app.meaning.feeds import FileFeed, SessionFeed, TextFeed
from pensieve.app.meaning.report import MeaningStatus
from pensieve.app.meaning.spaces import Spaces
from pensieve.app.meaning.traffic import Traffic
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.source import Sources
from pensieve.core.errors import DamagedIndexError, ModelError, PensieveError
from pensieve.core.memory import return_free_memory
from pensieve.core.paths import DataFolder
from pensieve.core.settings import Settings
from pensieve.search.index import catching_panics
from pensieve.search.models import store
from pensieve.search.models.model import Model

# These bring in NumPy, which a daemon that searches by words alone does without.
if TYPE_CHECKING:
    from pensieve.app.meaning.filling import Filler, Round
    from pensieve.app.meaning.space import Space

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 15, 900
_WORK_PER_LISTING = 20
_SHORTEST_ROUND_SECONDS = 4
_PRUNE_SECONDS = 86_400
_FEW_ITEMS = 20
_MOST_UNREAD = 20


class Local(NamedTuple):
    """What a personal daemon has to embed, and a team's server has not."""

    indexer: Indexer
    recorder: Recorder
    sources: Callable[[], Sources]


class Embedding:
    def __init__(
        self,
        data: DataFolder,
        settings: Callable[[], Settings],
        shared: Callable[[], Sequence[TextFeed]],
        local: Local | None = None,
    ) -> None:
        """`shared` gives those of the database's feeds that hold anything."""
        self._data, self._index, self.models = data, Path(data.index), Path(data.models)
        self._settings, self._shared, self._local = settings, shared, local
        self._own_feeds = (FileFeed(local.indexer), SessionFeed(local.recorder)) if local else ()
        self._chosen: tuple[Settings | None, Choice] = (None, Choice())
        self._spaces = Spaces(self._index, self.models)
        self._round: Round | None = None
        self._download: Progress | None = None
        self._problem: str | None = None
        self._done_with: object = None
        """The state of things for which no work is left, or none can be done now."""
        self.traffic = Traffic()
        self._retry_at, self._retry_seconds = float("inf"), _FIRST_RETRY_SECONDS
        self._pruned_at = -float("inf")
        self._urges = self._urges_served = self._interruptions = 0
        self._is_stopping = self._has_opened = self._has_reopened = False
        self._changed, self._turn = threading.Condition(), threading.Lock()
        self._thread = threading.Thread(target=self._work, name="embedding", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def _feeds(self) -> list[TextFeed]:
        return [*self._own_feeds, *self._shared()]

    @property
    def choice(self) -> Choice:
        return self.follow_settings()

    def follow_settings(self) -> Choice:
        """The schedule calls this, since the thread itself may be waiting for a server."""
        settings, (seen, choice) = self._settings(), self._chosen
        if settings is not seen:
            choice = choice_of(settings, self._data)
            self._chosen = (settings, choice)
            self._spaces.leave_servers(choice)
        return choice

    @property
    def serving(self) -> "Space | None":
        return self._spaces.serving if self.choice.is_on else None

    @property
    def media(self) -> "Space | None":
        return self._spaces.media if self.choice.media else None

    @property
    def has_vectors(self) -> bool:
        space = self.serving
        return bool(space and any(stock.matrix.width for stock in list(space.stocks.values())))

    @property
    def is_opening(self) -> bool:
        """The daemon has just started, and is still reading its vectors."""
        return not self._has_opened and self.choice.is_on and self.is_busy()

    def wait_until_open(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.is_opening and time.monotonic() < deadline:
            time.sleep(_TICK_SECONDS / 20)

    def is_busy(self) -> bool:
        is_wanted = self.choice.is_on or bool(self._spaces.all())
        return is_wanted and not self._is_stopping and self._done_with != self._state()

    def status(self) -> MeaningStatus:
        choice, serving, work = self.choice, self.serving, self._round
        if not choice.is_on:
            return MeaningStatus("off")
        problem, is_busy = choice.problem or self._problem or choice.media_problem, self.is_busy()
        resting: Literal["failed", "ready"] = "failed" if problem else "ready"
        return MeaningStatus(
            state="downloading" if self._download else "filling" if is_busy else resting,
            model=choice.model.title if choice.model else None,
            serving=serving.model.title if serving else None,
            download=self._download,
            outlines=work.tally.progress("outlines") if work else None,
            items=work.tally.progress("items") if work else None,
            media=work.tally.progress("media") if work and choice.media else None,
            loaded=serving is not None and serving.asker.is_loaded,
            problem=problem,
            unread=tuple(list(self._problems().values())[:_MOST_UNREAD]),
        )

    def why_unread(self, key: int) -> str | None:
        """Say why a picture or a recording is found by its name alone."""
        return self._problems().get(key, "").rpartition(" - ")[2] or None

    def _problems(self) -> dict[int, str]:
        problems: dict[int, str] = {}
        for space in filter(None, (self.serving, self.media)):
            for stock in list(space.stocks.values()):
                problems |= stock.matrix.problems
        return problems

    def retry(self) -> None:
        """Look again at once, at what is installed too."""
        with self._changed:
            self._chosen = (None, self._chosen[1])
            self._urges += 1
            self._changed.notify_all()

    def wait(self) -> None:
        """Return when every vector is made and the model is ready for a query, or say why not."""
        self.retry()
        with self._changed:
            # Not until nothing is left, which never comes while an agent writes.
            ticket = self._urges
            while self._urges_served < ticket and self.is_busy():
                self._changed.wait(_TICK_SECONDS)
        if self._is_stopping:
            raise ModelError("The daemon was stopped before the vectors were all made.")
        if problem := self.status().problem:
            raise ModelError(problem)
        for space in filter(None, (self.serving, self.media)):
            space.load()

    def catch_up(self, seconds: float) -> None:
        """Wait for a few edits to be embedded, though not for a first filling."""
        self.wait_until_open(seconds)
        deadline = time.monotonic() + seconds
        with self._changed:
            self._changed.notify_all()
            while self.is_busy() and time.monotonic() < deadline and not self._download:
                if self._round and self._round.tally.items_left > _FEW_ITEMS:
                    return
                self._changed.wait(_TICK_SECONDS / 10)

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """Keep the thread off the shelves. It starts afresh afterwards."""
        with self._changed:
            self._interruptions += 1
        try:
            with self._turn:
                yield
        finally:
            with self._changed:
                self._interruptions -= 1
            self.retry()

    def erase(self, shelves: Iterable[str]) -> None:
        """Delete vectors of every model, since a text can be guessed from its vector."""
        with self.interrupted():
            for name in shelves:
                for space in self._spaces.all():
                    space.close_stock(name)
                folders.delete_shelves(self._index, name)

    def erase_if_any(self, shelf: str) -> None:
        if folders.shelves(self._index, shelf):
            self.erase([shelf])

    def is_using(self, model: Model) -> bool:
        choice, serving = self.choice, self.serving
        used = (choice.model, MEDIA_MODEL if choice.media else None, serving and serving.model)
        return any(isinstance(each, Model) and each.identity == model.identity for each in used)

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
        for space in self._spaces.all():
            space.end_processes()

    def close(self) -> None:
        self.stop()
        if self._thread.is_alive():
            self._thread.join(10)

    def _state(self) -> object:
        """What the work depends on. After a failure, changed files do not bring a retry forward."""
        if self._retry_at < float("inf"):
            return self.choice, self._urges
        stocks = [stock for space in self._spaces.all() for stock in list(space.stocks.values())]
        is_sound = all(stock.is_sound for stock in stocks)
        return self.choice, self._urges, is_sound, [feed.mark() for feed in self._feeds]

    def _work(self) -> None:
        while not self._is_stopping:
            try:
                self._take_a_turn()
            except Exception:
                log.exception("The settings could not be read.")
                time.sleep(_TICK_SECONDS)
        self._spaces.arrange(Choice())

    def _take_a_turn(self) -> None:
        if time.monotonic() > self._retry_at:
            self.retry()
        urges, is_over = self._urges, True
        if self.is_busy() and not (self._interruptions or self._is_waiting_for_words()):
            with self._turn:
                is_over = self._attempt()
        with self._changed:
            self._changed.notify_all()
            if is_over and urges == self._urges and not self._is_stopping:
                self._changed.wait(_TICK_SECONDS)

    def _is_waiting_for_words(self) -> bool:
        wanted = self._spaces.wanted
        has_begun = wanted is not None and wanted.model == self.choice.model
        if not (has_begun and (local := self._local)):
            return False
        return local.indexer.has_long_work() or local.recorder.has_long_work

    def _attempt(self) -> bool:
        """Return False if something changed, and the work must be listed again at once."""
        self._retry_at = float("inf")
        choice, urges, state = self.choice, self._urges, self._state()
        try:
            with catching_panics():
                if not self._bring_up_to_date(choice):
                    return False
            self._problem, self._retry_seconds = None, _FIRST_RETRY_SECONDS
        except Exception as error:
            # An index may have been replaced under the work.
            is_moot = state != self._state() and not isinstance(error, ModelError)
            if is_moot or self._must_yield(choice):
                return True
            self._fail(error)
            state = choice, urges
        self._done_with, self._urges_served = state, urges
        return True

    def _fail(self, error: Exception) -> None:
        if isinstance(error, ModelError):
            log.warning("%s", error)
        else:
            log.exception("Making vectors failed.")
        is_plain = isinstance(error, PensieveError)
        self._problem = str(error) if is_plain else f"The vectors could not be made: {error}."
        self._retry_at = time.monotonic() + self._retry_seconds
        self._retry_seconds = min(self._retry_seconds * 2, _LONGEST_RETRY_SECONDS)

    def _bring_up_to_date(self, choice: Choice) -> bool:
        spaces = self._spaces
        spaces.arrange(choice)
        if not choice.is_on:
            self._round = self._problem = None
            return True
        from pensieve.app.meaning.filling import TextFiller
        from pensieve.app.meaning.media_filling import MediaFeed, MediaFiller

        fillers: list[Filler] = []
        if serving := spaces.serving:
            for feed in self._feeds:
                serving.stock(feed.name)
            if not self._has_opened and self.has_vectors and self.traffic.is_recent:
                # The search that started the daemon came too soon to do this itself.
                serving.asker.warm()
        self._has_opened = True
        if wanted := spaces.wanted:
            if not self._fetch(wanted.model, choice):
                return False
            fillers += [TextFiller(feed, wanted) for feed in self._feeds]
        if (media := spaces.media) and (local := self._local):
            # The larger download waits for the text, so that its failure costs nothing else.
            if not store.is_present(media.model, self.models) and not (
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
            self._download = Progress(done, total)

        try:
            store.fetch(model, self.models, report, lambda: self._must_yield(choice))
        finally:
            self._download = None
        return store.is_present(model, self.models)

    def _must_yield(self, choice: Choice) -> bool:
        return self._is_stopping or bool(self._interruptions) or self.choice != choice

    def _fill(self, fillers: list["Filler"], choice: Choice) -> bool:
        from pensieve.app.meaning.filling import Round

        wanted, serving = self._spaces.wanted, self._spaces.serving
        to_catch_up = (
            serving.whole_items() if serving and wanted and wanted is not serving else None
        )
        if wanted and wanted is serving:
            folders.note_serving(self._index, wanted.model)
        began, state = time.monotonic(), (self._state(), self.traffic.in_use)
        try:
            self._round = work = Round(fillers, self.traffic.in_use)
            # Listing a large index takes a while, and an agent may save a file every second.
            listed = time.monotonic()
            due = listed + max((listed - began) * _WORK_PER_LISTING, _SHORTEST_ROUND_SECONDS)
            for done in work.steps():
                self.traffic.give_way()
                if self._must_yield(choice):
                    return False
                if done:
                    self._problem = None
                    items = work.tally.progress("items")
                    if to_catch_up is not None and items.done >= min(to_catch_up, items.total):
                        break
                    if time.monotonic() > due and (self._state(), self.traffic.in_use) != state:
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
