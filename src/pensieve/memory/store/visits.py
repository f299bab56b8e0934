"""Notes when pages were last read, without making the reader wait for the disk."""

import logging
import threading
import time
from collections.abc import Iterable

from sqlalchemy import Engine, select, update
from sqlalchemy.exc import SQLAlchemyError

from pensieve.core.database import writing
from pensieve.core.schema.wiki import pages
from pensieve.memory.store.rows import IS_LIVING, among
from pensieve.memory.text.titles import key_of

log = logging.getLogger(__name__)

_DELAY_SECONDS = 2


class Visits:
    """A kill loses the last two seconds of them, which nobody was promised."""

    def __init__(self, database: Engine) -> None:
        self._database, self._lock = database, threading.Lock()
        self._waiting: dict[str, float] = {}
        self._timer: threading.Timer | None = None

    def note(self, titles: Iterable[str]) -> None:
        with self._lock:
            self._waiting |= dict.fromkeys(map(key_of, titles), float(int(time.time())))
            if self._waiting and not self._timer:
                self._timer = threading.Timer(_DELAY_SECONDS, self.flush)
                self._timer.daemon = True
                self._timer.start()

    def unsaved(self, key: str) -> float | None:
        return self._waiting.get(key)

    def flush(self) -> None:
        with self._lock:
            waiting, timer, self._timer = dict(self._waiting), self._timer, None
        if timer:
            timer.cancel()
        try:
            for moment in set(waiting.values()):
                self._save([key for key, at in waiting.items() if at == moment], moment)
        except SQLAlchemyError as error:
            log.warning("Visits to pages were not saved: %s", type(error).__name__)
        with self._lock:
            self._waiting = {k: at for k, at in self._waiting.items() if waiting.get(k) != at}

    def _save(self, keys: list[str], moment: float) -> None:
        with writing(self._database) as connection:
            # Waiting for a row that a writer holds could end in a deadlock, and fail the write.
            free = select(pages.c.id).where(IS_LIVING, among(connection, pages.c.key, keys))
            ids = free.with_for_update(skip_locked=True).scalar_subquery()
            connection.execute(update(pages).where(pages.c.id.in_(ids)).values(visited_at=moment))
