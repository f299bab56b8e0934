"""One collection under way. It keeps items as they come, a few at a time."""

import threading
from collections.abc import Callable, Iterable

from pensieve.core.errors import PensieveError
from pensieve.mcp_client.records import ServerError
from pensieve.sources.connections.items import Collected
from pensieve.sources.connections.storage import intake
from pensieve.sources.connections.storage.store import AT_ONCE, Store

MOST_ITEMS = 100_000
MOST_CHARS = 1_000_000_000
_MOST_REASONS = 10


class StoppedError(PensieveError):
    pass


class Run:
    def __init__(self, name: str, store: Store, on_files: Callable[[str, list[str]], None]) -> None:
        self.name, self._store, self._on_files = name, store, on_files
        self.stop = threading.Event()
        self.count = self._chars = 0
        self._skipped: dict[str, None] = {}
        self._cut = 0
        self._pending: list[Collected] = []
        self._lock = threading.RLock()

    def take(self, items: Iterable[Collected]) -> None:
        try:
            for item in items:
                self.check()
                self._add(item)
        finally:
            self.flush()
        self.check()

    def check(self) -> None:
        if self.stop.is_set():
            raise StoppedError("The collection was stopped.")

    def flush(self) -> None:
        """The schedule calls this too, so that nothing waits on a server that has gone quiet."""
        with self._lock:
            if self._pending and not self.stop.is_set():
                self._on_files(self.name, self._store.put(self.name, self._pending))
            self._pending = []

    def halt(self) -> None:
        """Nothing is stored after this returns."""
        with self._lock:
            self.stop.set()

    def start_over(self) -> None:
        with self._lock:
            self.check()
            self._store.drop(self.name)
            self._store.restore(self.name)
            self._on_files(self.name, [""])

    def skip(self, reason: str) -> None:
        self._skipped[intake.line(reason, self._store.mask)] = None

    @property
    def skipped(self) -> tuple[str, ...]:
        reasons, more = list(self._skipped)[:_MOST_REASONS], len(self._skipped) - _MOST_REASONS
        cut = f"Items cut at {intake.MOST_TEXT_CHARS:,} characters: {self._cut:,}."
        return (*reasons, *[f"And {more:,} more."] * (more > 0), *[cut] * bool(self._cut))

    def _add(self, item: Collected) -> None:
        self._chars += min(len(item.text), intake.MOST_TEXT_CHARS)
        if self.count >= MOST_ITEMS or self._chars > MOST_CHARS:
            raise ServerError(
                "flooded", f"It sent over {MOST_ITEMS:,} items or 1 GB in one collection."
            )
        with self._lock:
            self.count += 1
            self._cut += len(item.text) > intake.MOST_TEXT_CHARS
            self._pending.append(item)
            if len(self._pending) >= AT_ONCE:
                self.flush()
