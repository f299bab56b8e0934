"""One model with the vectors that it has made."""

import logging
import sqlite3
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from pensieve.app.meaning.folders import delete_shelf
from pensieve.core.errors import DamagedIndexError, ModelError
from pensieve.search.meaning.background import Background
from pensieve.search.meaning.likeness import Likeness
from pensieve.search.meaning.matrix import Matrix
from pensieve.search.meaning.pieces import Stage
from pensieve.search.meaning.shelf import Embedded, Shelf
from pensieve.search.models.embedder import Vectors
from pensieve.search.models.host import Host
from pensieve.search.models.model import Model

log = logging.getLogger(__name__)

_QUERY_TOKENS = 96
_QUERY_CHARS = 1000
_FILLER_IDLE_SECONDS = 60


class Stock:
    """A shelf and its matrix, kept alike. Only the filling thread changes them."""

    def __init__(self, file: Path, *, is_suspect: bool) -> None:
        self.file, self._is_suspect = file, is_suspect
        self.is_obsolete = False
        """The model now gives vectors of another width, as when a server's has been swapped."""
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._open()
        except (DamagedIndexError, sqlite3.DatabaseError, ValueError, EOFError) as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            log.warning("The vectors are damaged and will be made again: %s", error)
            delete_shelf(file)
            self._open()

    def _open(self) -> None:
        self.shelf = Shelf(self.file, is_suspect=self._is_suspect)
        self.compact()

    @property
    def is_sound(self) -> bool:
        return not (self.is_obsolete or self.shelf.has_failed)

    def fits(self, width: int) -> bool:
        self.is_obsolete |= self.matrix.width not in (0, width)
        return not self.is_obsolete

    def compact(self) -> None:
        matrix = Matrix(self.shelf.everything())
        matrix.prepare()
        self.matrix, self._background = matrix, Background(self.shelf, matrix)

    def put(self, items: Sequence[tuple[Embedded, Collection[bytes]]]) -> None:
        self.shelf.put(items)
        self.matrix.put([item for item, _ in items])

    def remove(self, keys: Collection[int]) -> None:
        self.shelf.remove(keys)
        self.matrix.remove(keys)

    def likeness(self, vector: Callable[[], Vectors | None], floor: float) -> Likeness:
        def fitting() -> Vectors | None:
            found = vector()
            return found if found is not None and self.fits(len(found)) else None

        return Likeness(self._background, fitting, floor)


class Space:
    """Queries and filling each have their own process, so a query never waits for a batch."""

    def __init__(self, model: Model, folder: Path, models: Path, idle_seconds: float) -> None:
        self.model, self.folder, self._models = model, folder, models
        self.idle_seconds, self.is_ended = idle_seconds, False
        self.stocks: dict[str, Stock] = {}
        self.asker = Host(model, models, background=False, idle_seconds=idle_seconds)
        self._filler: Host | None = None
        self._asking = ThreadPoolExecutor(1, "query-vector")
        self._vector = lru_cache(maxsize=200)(self._embed_query)

    def stock(self, name: str) -> Stock:
        """Open a shelf, afresh if its file has gone or failed. For the filling thread."""
        stock = self.stocks.get(name)
        if stock is None or not (stock.is_sound and stock.file.exists()):
            file = self.folder / f"{name}.db"
            self.close_stock(name)
            if stock and stock.is_obsolete:
                delete_shelf(file)
                self._vector.cache_clear()
            stock = self.stocks[name] = Stock(file, is_suspect=stock is not None)
        return stock

    @property
    def has_vectors(self) -> bool:
        return any(stock.matrix.width for stock in list(self.stocks.values()))

    def whole_items(self) -> int:
        text = (stock for name, stock in self.stocks.items() if name != "media")
        return sum(m.stage == Stage.WHOLE for stock in text for m in stock.matrix.marks.values())

    def close_stock(self, name: str) -> None:
        if stock := self.stocks.pop(name, None):
            stock.shelf.close()

    def filler(self, media: frozenset[str] = frozenset()) -> Host:
        if self.is_ended:
            raise ModelError(f"{self.model.title} was shut down.")
        if self._filler is None or not media <= self._filler.media:
            if self._filler:
                self._filler.close()
            idle = min(self.idle_seconds, _FILLER_IDLE_SECONDS)
            self._filler = Host(
                self.model, self._models, background=True, idle_seconds=idle, media=media
            )
        return self._filler

    def ask(self, text: str) -> Future[Vectors]:
        self.asker.warm()
        try:
            return self._asking.submit(self._vector, text[:_QUERY_CHARS])
        except RuntimeError:
            failed = Future[Vectors]()
            failed.set_exception(ModelError(f"{self.model.title} was shut down."))
            return failed

    def load(self) -> None:
        """Return when a query would be answered at once."""
        self.asker.embed(["ready"], tokens=_QUERY_TOKENS, as_query=True)

    def check(self) -> None:
        """After a failure, raise again if the model is at fault, and not what it was given."""
        self.filler().embed(["ready"], tokens=_QUERY_TOKENS, as_query=False)

    def end_processes(self) -> None:
        self.is_ended = True
        self.asker.close()
        if self._filler:
            self._filler.close()
        self._asking.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        self.end_processes()
        for name in list(self.stocks):
            self.close_stock(name)

    def _embed_query(self, text: str) -> Vectors:
        vector: Vectors = self.asker.embed([text], tokens=_QUERY_TOKENS, as_query=True)[0]
        return vector
