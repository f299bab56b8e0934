"""The one thread that makes vectors behind the words: when it works, and how far it has got."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pensieve.app.meaning import folders
from pensieve.app.meaning.choice import MEDIA_MODEL, Choice, choice_of
from pensieve.app.meaning.feeds import FileFeed, SessionFeed, TextFeed
from pensieve.app.meaning.report import MeaningStatus
from pensieve.app.meaning.spaces import Spaces
from pensieve.app.meaning.traffic import Traffic
from pensieve.app.meaning.upkeep import Local, Upkeep
from pensieve.core.errors import ModelError, PensieveError
from pensieve.core.paths import DataFolder
from pensieve.core.settings import Settings
from pensieve.search.index import catching_panics
from pensieve.search.models.model import Model

# This brings in NumPy, which a daemon that searches by words alone does without.
if TYPE_CHECKING:
    from pensieve.app.meaning.space import Space

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 15, 900
_FEW_ITEMS = 20
_MOST_UNREAD = 20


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
        self._done_with: object = None
        """The state of things for which no work is left, or none can be done now."""
        self.traffic = Traffic()
        self._upkeep = Upkeep(
            *(data, self._spaces, self.traffic, local),
            feeds=self._feeds,
            state=self._state,
            must_yield=self._must_yield,
        )
        self._retry_at, self._retry_seconds = float("inf"), _FIRST_RETRY_SECONDS
        self._urges = self._urges_served = self._interruptions = 0
        self._is_stopping = False
        self._changed, self._turn = threading.Condition(), threading.Lock()
        self._thread = threading.Thread(target=self._work, name="embedding", daemon=True)

    def start(self) -> None:
        self._thread.start()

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
        return bool((space := self.serving) and space.has_vectors)

    @property
    def is_opening(self) -> bool:
        """The daemon has just started, and is still reading its vectors."""
        return not self._upkeep.has_opened and self.choice.is_on and self.is_busy()

    def wait_until_open(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.is_opening and time.monotonic() < deadline:
            time.sleep(_TICK_SECONDS / 20)

    def is_busy(self) -> bool:
        is_wanted = self.choice.is_on or bool(self._spaces.all())
        return is_wanted and not self._is_stopping and self._done_with != self._state()

    def status(self) -> MeaningStatus:
        choice, serving, work = self.choice, self.serving, self._upkeep.round
        if not choice.is_on:
            return MeaningStatus("off")
        problem, is_busy = (
            choice.problem or self._upkeep.problem or choice.media_problem,
            self.is_busy(),
        )
        resting: Literal["failed", "ready"] = "failed" if problem else "ready"
        return MeaningStatus(
            state="downloading" if self._upkeep.download else "filling" if is_busy else resting,
            model=choice.model.title if choice.model else None,
            serving=serving.model.title if serving else None,
            download=self._upkeep.download,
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
            while self.is_busy() and time.monotonic() < deadline and not self._upkeep.download:
                if self._upkeep.round and self._upkeep.round.tally.items_left > _FEW_ITEMS:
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
        return self.choice, self._urges, is_sound, [feed.mark() for feed in self._feeds()]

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
                if not self._upkeep.bring_up_to_date(choice):
                    return False
            self._upkeep.problem, self._retry_seconds = None, _FIRST_RETRY_SECONDS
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
        self._upkeep.problem = (
            str(error) if is_plain else f"The vectors could not be made: {error}."
        )
        self._retry_at = time.monotonic() + self._retry_seconds
        self._retry_seconds = min(self._retry_seconds * 2, _LONGEST_RETRY_SECONDS)

    def _must_yield(self, choice: Choice) -> bool:
        return self._is_stopping or bool(self._interruptions) or self.choice != choice
