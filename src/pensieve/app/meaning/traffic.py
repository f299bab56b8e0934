"""What searches ask of the filling: to keep out of their way, and to do their sources first."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_AFTER_A_SEARCH_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 2
_SOURCES_IN_USE = 8
_RECENT_SECONDS = 60


class Traffic:
    def __init__(self) -> None:
        self.in_use: tuple[str, ...] = ()
        self._searches, self._searched_at = 0, 0.0
        self._lock = threading.Lock()

    @contextmanager
    def searching(self, sources: Iterable[str] = ()) -> Iterator[None]:
        with self._lock:
            self._searches += 1
            if new := [each for each in sources if each not in self.in_use]:
                self.in_use = (*new, *self.in_use)[: max(_SOURCES_IN_USE, len(new))]
        try:
            yield
        finally:
            with self._lock:
                self._searches, self._searched_at = self._searches - 1, time.monotonic()

    @property
    def is_recent(self) -> bool:
        return bool(self._searches or 0 < self._searched_at > time.monotonic() - _RECENT_SECONDS)

    def give_way(self) -> None:
        """Never for long, since a steady stream of searches must not stop the filling."""
        deadline = time.monotonic() + _LONGEST_PAUSE_SECONDS
        while (now := time.monotonic()) < deadline and (
            self._searches or now - self._searched_at < _AFTER_A_SEARCH_SECONDS
        ):
            time.sleep(_AFTER_A_SEARCH_SECONDS / 2)
