"""A model in a child process, which starts when needed and takes its memory along when idle."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from pensieve.core.errors import ModelError
from pensieve.core.workers import LOWEST_PRIORITY, NORMAL_PRIORITY, Worker, WorkerLostError
from pensieve.search.models import guest, store
from pensieve.search.models.catalog import Model, missing_extra
from pensieve.search.models.embedder import Embedder, Vectors

Result = TypeVar("Result")

# Seconds until a call counts as hung. On a busy machine the lowest priority gets little time.
_PATIENCE = 300
_BACKGROUND_PATIENCE = 1800


class ModelCrashedError(ModelError):
    """The child died or hung during a call, so its input may be to blame."""


class Host:
    """Threads may share one. Their calls take turns."""

    def __init__(
        self,
        model: Model,
        models: Path,
        *,
        background: bool,
        idle_seconds: float,
        media: frozenset[str] = frozenset(),
    ) -> None:
        self.model, self.media = model, media
        self.problem: str | None = None
        """Why the model last failed. The next success clears it."""
        self._models, self._idle_seconds = models, idle_seconds
        self._setup = guest.Setup(model, store.folder_of(model, models), background, media)
        self._turn = threading.Lock()
        self._worker: Worker | None = None
        self._idle: threading.Timer | None = None
        self._has_loaded = self._is_closed = False

    @property
    def pid(self) -> int | None:
        worker = self._worker
        return worker.pid if worker and worker.is_alive else None

    @property
    def is_loaded(self) -> bool:
        return self._has_loaded and self.pid is not None

    def embed(self, texts: Sequence[str], *, tokens: int, as_query: bool) -> Vectors:
        return self.run(partial(guest.embed, self.model, list(texts), tokens, as_query))

    def run(self, work: Callable[[Embedder], Result]) -> Result:
        """Call a function that can be pickled with the model, in the child."""
        with self._turn, self._in_use():
            result = self._call(self._load(), work)
            self.problem = None
            return result

    def warm(self) -> None:
        """Start loading, or put off the idle exit. A failure shows in `problem`."""
        if self._turn.acquire(blocking=False):
            threading.Thread(target=self._warm, name="model-warm", daemon=True).start()

    def close(self) -> None:
        """End the child for good. A call in progress fails."""
        self._is_closed = True
        if worker := self._worker:
            worker.kill()
        with self._turn:
            self._unload()

    def _warm(self) -> None:
        try:
            with suppress(ModelError), self._in_use():
                self._load()
        finally:
            self._turn.release()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        if self._idle:
            self._idle.cancel()
        try:
            yield
        except ModelError as error:
            self.problem = None if self._is_closed else str(error)
            raise
        finally:
            # The clock is on this side of the pipe, so that no call can meet a child as it leaves.
            if self._worker:
                self._idle = threading.Timer(self._idle_seconds, self._unload_if_idle)
                self._idle.daemon = True
                self._idle.start()

    def _load(self) -> Worker:
        if self._worker and self.is_loaded:
            return self._worker
        self._unload()
        title = self.model.title
        if self._is_closed:
            raise ModelError(f"{title} was shut down.")
        if command := missing_extra(self.model, media=bool(self.media)):
            raise ModelError(f"{title} needs more packages. In Pensieve's clone, run: {command}")
        if not store.is_present(self.model, self._models):
            raise ModelError(f"{title} is not downloaded yet.")
        try:
            self._worker = Worker(LOWEST_PRIORITY if self._setup.background else NORMAL_PRIORITY)
            self._call(self._worker, guest.do_nothing)
        except (OSError, ModelCrashedError) as error:
            self._unload()
            raise ModelError(f"{title} stopped while loading. Memory may be short.") from error
        except ModelError:
            self._unload()
            raise
        self._has_loaded = True
        # Only an answer shows that a server is back.
        if self.model.runtime != "remote":
            self.problem = None
        return self._worker

    def _call(self, worker: Worker, work: Callable[[Embedder], Result]) -> Result:
        patience = _BACKGROUND_PATIENCE if self._setup.background else _PATIENCE
        if not self._is_closed:
            with suppress(WorkerLostError):
                result = worker.call(guest.serve, (self._setup, work), patience)
                if isinstance(result, ModelError):
                    raise result
                return cast(Result, result)
        self._unload()
        if self._is_closed:
            raise ModelError(f"{self.model.title} was shut down.")
        raise ModelCrashedError(f"The process that runs {self.model.title} ended unexpectedly.")

    def _unload_if_idle(self) -> None:
        with self._turn:
            if self._idle is threading.current_thread():
                self._unload()

    def _unload(self) -> None:
        if self._idle:
            self._idle.cancel()
        worker, self._worker, self._idle, self._has_loaded = self._worker, None, None, False
        if worker:
            worker.end()
