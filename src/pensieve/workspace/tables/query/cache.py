"""Keeps the columns that queries have used, within a budget and for a while."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from time import monotonic
from typing import Any

from pensieve.core.memory import return_free_memory

MOST_BYTES = 1_000_000_000
IDLE_SECONDS = 1800
_ENTRY_BYTES = 500


class Cache:
    """An entry is returned only under the stamp that it was made from, so none is ever stale."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._most_bytes, self._bytes, self._used = most_bytes, 0, 0.0
        self._entries: OrderedDict[Hashable, tuple[str, Any, int]] = OrderedDict()
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def get(self, key: Hashable, stamp: str) -> Any:
        with self._lock:
            self._used = monotonic()
            if not (entry := self._entries.get(key)) or entry[0] != stamp:
                return None
            self._entries.move_to_end(key)
            return entry[1]

    def put(self, key: Hashable, stamp: str, value: Any) -> None:
        size = value.nbytes + _ENTRY_BYTES
        with self._lock:
            self._bytes += size - self._entries.pop(key, ("", None, 0))[2]
            self._entries[key] = (stamp, value, size)
            while self._bytes > self._most_bytes:
                self._bytes -= self._entries.popitem(last=False)[1][2]
            if not self._timer:
                self._look_again(IDLE_SECONDS)

    def clear(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._entries.clear()
            self._bytes, self._timer = 0, None

    def _look_again(self, seconds: float) -> None:
        self._timer = threading.Timer(seconds, self._expire)
        self._timer.daemon = True
        self._timer.start()

    def _expire(self) -> None:
        with self._lock:
            if (left := self._used + IDLE_SECONDS - monotonic()) > 0:
                self._look_again(left)
                return
        self.clear()
        return_free_memory()
