"""The one thread that fetches models and fills their vectors in behind the words."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pensieve.app.freshness import Progress
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.meaning import folders
from pensieve.app.meaning.choice import MEDIA_MODEL, Choice, choice_of
from pensieve.app.meaning.feeds import FileFeed, SessionFeed
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.source import Sources
from pensieve.core.errors import DamagedIndexError, ModelError, PensieveError
from pensieve.core.memory import return_free_memory
from pensieve.core.paths import DataFolder
from pensieve.core.settings import Settings
from pensieve.search.index import catching_panics
from pensieve.search.models import store
from pensieve.search.models.catalog import missing_extra, resolve
from pensieve.search.models.model import Model

# These bring in NumPy, which a daemon that searches by words alone does without.
if TYPE_CHECKING:
    from pensieve.app.meaning.filling import Filler, Round
    from pensieve.app.meaning.space import Space

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 15, 900
_AFTER_A_SEARCH_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 2
_WORK_PER_LISTING = 20
_PRUNE_SECONDS = 86_400
_SOURCES_IN_USE = 8
_FEW_ITEMS = 20
_MOST_UNREAD = 20


@dataclass(frozen=True, slots=True)
class MeaningStatus:
    state: Literal["off", "downloading", "filling", "ready", "failed"]
    model: str | None = None
    """The title of the one chosen."""
    serving: str | None = None
    """The one that answers. After a change, that is the old one until the new has caught up."""
    download: Progress | None = None
    """Bytes."""
    outlines: Progress | None = None
    """Source files whose definitions have outlines."""
    items: Progress | None = None
    """Files and sessions embedded whole."""
    media: Progress | None = None
    loaded: bool = False
    """The model is in memory, ready for a query."""
    problem: str | None = None
    unread: tuple[str, ...] = ()
    """Some of the pictures and recordings that could not be read, each with the reason."""


class Embedding:
    def __init__(
        self,
        data: DataFolder,
        settings: Callable[[], Settings],
        indexer: Indexer,
        recorder: Recorder,
        sources: Callable[[], Sources],
    ) -> None:
        self._data, self._index, self.models = data, Path(data.index), Path(data.models)
        self._settings, self._sources = settings, sources
        self._indexer, self._recorder = indexer, recorder
        self._feeds = (FileFeed(indexer), SessionFeed(recorder))
        self._chosen: tuple[Settings | None, Choice] = (None, Choice())
        self._spaces: dict[Model, Space] = {}
        self.serving: Space | None = None
        self.media: Space | None = None
        self._round: Round | None = None
        self._download: Progress | None = None
        self._problem: str | None = None
        self._done_with: object = None
        """The state of things for which no work is left, or none can be done now."""
        self._in_use: tuple[str, ...] = ()
        self._searches, self._searched_at = 0, 0.0
        self._retry_at, self._retry_seconds = float("inf"), _FIRST_RETRY_SECONDS
        self._pruned_at = -float("inf")
        self._urges = self._interruptions = 0
        self._is_stopping = self._has_discarded = False
        self._changed, self._turn = threading.Condition(), threading.Lock()
        self._thread = threading.Thread(target=self._work, name="embedding", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def choice(self) -> Choice:
        settings, (seen, choice) = self._settings(), self._chosen
        if settings is not seen:
            choice = choice_of(settings, self._data)
            self._chosen = (settings, choice)
        return choice

    @property
    def has_vectors(self) -> bool:
        space = self.serving if self.choice.is_on else None
        return bool(space and any(stock.matrix.width for stock in list(space.stocks.values())))

    def is_busy(self) -> bool:
        is_wanted = self.choice.is_on or bool(self._spaces)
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
            unread=tuple(list(self._media_problems().values())[:_MOST_UNREAD]),
        )

    def why_unread(self, key: int) -> str | None:
        """Say why a picture or a recording is found by its name alone."""
        return self._media_problems().get(key, "").rpartition(" - ")[2] or None

    def _media_problems(self) -> dict[int, str]:
        stock = self.media.stocks.get("media") if self.media else None
        return stock.matrix.problems if stock else {}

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
            while self.is_busy():
                self._changed.wait(_TICK_SECONDS)
        if self._is_stopping:
            raise ModelError("The daemon was stopped before the vectors were all made.")
        if problem := self.status().problem:
            raise ModelError(problem)
        for space in filter(None, (self.serving, self.media)):
            space.load()

    def catch_up(self, seconds: float) -> None:
        """Wait for a few edits to be embedded, though not for a first filling."""
        deadline = time.monotonic() + seconds
        with self._changed:
            self._changed.notify_all()
            while self.is_busy() and time.monotonic() < deadline and not self._download:
                if self._round and self._round.tally.items_left > _FEW_ITEMS:
                    return
                self._changed.wait(_AFTER_A_SEARCH_SECONDS)

    @contextmanager
    def giving_way(self, sources: Iterable[str]) -> Iterator[None]:
        """Hold the filling back during a search, and put the sources that it names first."""
        with self._changed:
            self._searches += 1
            if new := [each for each in sources if each not in self._in_use]:
                self._in_use = (*new, *self._in_use)[: max(_SOURCES_IN_USE, len(new))]
        try:
            yield
        finally:
            with self._changed:
                self._searches, self._searched_at = self._searches - 1, time.monotonic()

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
                for space in self._spaces.values():
                    space.close_stock(name)
                folders.delete_shelves(self._index, name)

    def is_using(self, model: Model) -> bool:
        wanted = (self.choice.model, MEDIA_MODEL if self.choice.media else None)
        return model in wanted or (self.choice.is_on and model in self._spaces)

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
        for space in list(self._spaces.values()):
            space.end_processes()

    def close(self) -> None:
        self.stop()
        self._thread.join(10)

    def _state(self) -> object:
        return self.choice, self._urges, [feed.mark() for feed in self._feeds]

    def _work(self) -> None:
        while not self._is_stopping:
            if time.monotonic() > self._retry_at:
                self._retry_at = float("inf")
                self.retry()
            if self.is_busy() and not (self._interruptions or self._is_waiting_for_words()):
                with self._turn:
                    self._attempt()
                with self._changed:
                    self._changed.notify_all()
            else:
                with self._changed:
                    self._changed.wait(_TICK_SECONDS)
        self._keep_spaces([])

    def _is_waiting_for_words(self) -> bool:
        has_space = self.serving is not None and self.choice.model in self._spaces
        return has_space and (self._indexer.has_long_work() or self._recorder.has_long_work)

    def _attempt(self) -> None:
        state = self._state()
        try:
            with catching_panics():
                if not self._bring_up_to_date(self.choice):
                    return
            self._problem, self._retry_seconds = None, _FIRST_RETRY_SECONDS
        except Exception as error:
            if self._is_stopping or (state != self._state() and not isinstance(error, ModelError)):
                # An index was replaced under the work.
                return
            self._fail(error)
        self._done_with = state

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
        """Return False if something changed, and the work must be listed again."""
        from pensieve.app.meaning.filling import TextFiller
        from pensieve.app.meaning.media_filling import MediaFeed, MediaFiller

        wanted = self._arrange(choice)
        fillers: list[Filler] = []
        if wanted:
            if not self._fetch(wanted.model, choice):
                return False
            fillers += [TextFiller(feed, wanted) for feed in self._feeds]
        if media := self.media:
            feed = MediaFeed(self._indexer, choice.media, choice.by_name_only)
            fillers.append(MediaFiller(feed, media, self._sources))
        # The larger download waits until the text is done, so that its failure costs nothing else.
        is_lacking = media and not store.is_present(media.model, self.models)
        if is_lacking and not (
            self._fill(fillers[:-1], choice, wanted) and self._fetch(MEDIA_MODEL, choice)
        ):
            return False
        if not self._fill(fillers, choice, wanted):
            return False
        self._tidy()
        return True

    def _arrange(self, choice: Choice) -> "Space | None":
        """Open the spaces that a choice needs, close the others, and return the one for text."""
        earlier = self._earlier_model(choice)
        models = [earlier, choice.model, MEDIA_MODEL if choice.media else None]
        self._keep_spaces([each for each in models if each], choice.idle_seconds)
        old, wanted, self.media = (self._spaces[each] if each else None for each in models)
        self.serving = old or wanted
        if not choice.is_on:
            self._round = None
        for feed in self._feeds if self.serving else ():
            assert self.serving
            self.serving.stock(feed.name)
        return wanted

    def _earlier_model(self, choice: Choice) -> Model | None:
        """Return the model that answers until the chosen one has caught up.

        A server never does: whoever turns away from one expects nothing more to be sent there.
        """
        with suppress(PensieveError):
            model = resolve(folders.last_serving(self._index))
            is_usable = store.is_present(model, self.models) and not missing_extra(model)
            is_other = model != choice.model and model.runtime != "remote"
            if choice.is_on and is_other and is_usable:
                return model if folders.vectors_folder(self._index, model).exists() else None
        return None

    def _keep_spaces(self, models: list[Model], idle_seconds: float = 0) -> None:
        for model, space in list(self._spaces.items()):
            if model not in models or space.idle_seconds != idle_seconds:
                self.serving = None if self.serving is space else self.serving
                self._spaces.pop(model).close()
        for model in dict.fromkeys(each for each in models if each not in self._spaces):
            from pensieve.app.meaning.space import Space

            folder = folders.vectors_folder(self._index, model)
            self._spaces[model] = Space(model, folder, self.models, idle_seconds)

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

    def _fill(self, fillers: list["Filler"], choice: Choice, wanted: "Space | None") -> bool:
        from pensieve.app.meaning.filling import Round

        if wanted and wanted is self.serving:
            folders.note_serving(self._index, wanted.model)
        began, state = time.monotonic(), (self._state(), self._in_use)
        try:
            self._round = work = Round(fillers, self._in_use)
            # Listing a large index takes a while, and an agent may save a file every second.
            due = time.monotonic() + max((time.monotonic() - began) * _WORK_PER_LISTING, 1)
            for _ in work.steps():
                self._problem = None
                self._pause_for_searches()
                is_outdated = time.monotonic() > due and (self._state(), self._in_use) != state
                if is_outdated or self._must_yield(choice):
                    return False
                if wanted is not self.serving and not work.tally.items_left:
                    break
        except (DamagedIndexError, sqlite3.DatabaseError) as error:
            # Those two mean a full disk or a closed file, and no damage.
            if isinstance(error, sqlite3.OperationalError | sqlite3.ProgrammingError):
                raise
            for filler in fillers:
                filler.space.discard(filler.feed.name)
            if self._has_discarded:
                raise
            log.warning("The vectors will be made again: %s", error)
            self._has_discarded = True
            return False
        self._has_discarded = False
        if wanted and wanted is not self.serving:
            wanted.load()
            folders.note_serving(self._index, wanted.model)
            return False
        return True

    def _pause_for_searches(self) -> None:
        """Never for long, since a steady stream of searches must not stop the filling."""
        deadline = time.monotonic() + _LONGEST_PAUSE_SECONDS
        while (now := time.monotonic()) < deadline and (
            self._searches or now - self._searched_at < _AFTER_A_SEARCH_SECONDS
        ):
            time.sleep(_AFTER_A_SEARCH_SECONDS / 2)

    def _tidy(self) -> None:
        if time.monotonic() - self._pruned_at > _PRUNE_SECONDS and self._spaces:
            self._pruned_at = time.monotonic()
            folders.delete_outdated(self._index)
            for space in self._spaces.values():
                for stock in space.stocks.values():
                    stock.shelf.prune()
        return_free_memory()
