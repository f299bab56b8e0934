"""Reports the paths that change on disk.

On Linux each folder is watched singly, so ignored trees cost no watches, and the kernel's queue can
be emptied on demand. Elsewhere one recursive watch covers a tree, and its events come late.
"""

import logging
import os
import selectors
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from pensieve.core.paths import ancestors

log = logging.getLogger(__name__)

Report = Callable[[set[str] | None], None]
"""Takes changed absolute paths, or None when events were lost and anything may have changed."""


class Watcher(Protocol):
    is_exact: bool
    """Whether `flush` reports every write that has returned."""
    limit: int

    def add(self, folder: str) -> bool:
        """Watch a folder's own entries, and tell whether that worked."""

    def remove(self, folder: str) -> None: ...

    def flush(self) -> None:
        """Report whatever is waiting, before returning."""

    def close(self) -> None: ...


def start_watcher(report: Report) -> Watcher:
    if sys.platform != "linux":
        return RecursiveWatcher(report)
    try:
        return InotifyWatcher(report)
    except OSError as error:
        log.warning("Cannot watch files (%s), so sources will be polled.", error)
        return NoWatcher()


class NoWatcher:
    is_exact = False
    limit = 0

    def add(self, folder: str) -> bool:
        return False

    def remove(self, folder: str) -> None:
        pass

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass


class InotifyWatcher:
    is_exact = True

    def __init__(self, report: Report) -> None:
        from inotify_simple import INotify, flags

        self._report, self._flags = report, flags
        self._mask = flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK | flags.ATTRIB
        self._mask |= (
            flags.CREATE | flags.MODIFY | flags.CLOSE_WRITE | flags.DELETE | flags.DELETE_SELF
        )
        self._mask |= flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
        # The other half of the user's watches is left for their editor.
        self._fair_share = int(Path("/proc/sys/fs/inotify/max_user_watches").read_bytes()) // 2
        self.limit = self._fair_share
        self._inotify = INotify()
        self._folders: dict[int, str] = {}
        self._watches: dict[str, int] = {}
        self._lock = threading.Lock()
        self._closed, (self._closing, self._closer) = threading.Event(), os.pipe()
        self._thread = threading.Thread(target=self._listen, name="watcher", daemon=True)
        self._thread.start()

    def add(self, folder: str) -> bool:
        with self._lock:
            is_full = len(self._folders) >= min(self.limit, self._fair_share)
            if self._inotify.closed or (is_full and folder not in self._watches):
                return False
            try:
                watch = self._inotify.add_watch(folder, self._mask)
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                return True  # There is nothing to see in it, and its parent reports its return.
            except OSError:
                return False
            if self._watches.get(folder) == watch and self._folders.get(watch) == folder:
                return True
            if self._watches.get(folder, watch) != watch:
                self._drop(folder)
            self._folders[watch], self._watches[folder] = folder, watch
            return True

    def remove(self, folder: str) -> None:
        with self._lock:
            self._drop(folder)

    def _drop(self, folder: str) -> None:
        # A renamed folder keeps its watch, which by now may stand under the new name.
        watch = self._watches.pop(folder, -1)
        if self._folders.get(watch) == folder:
            del self._folders[watch]
            with suppress(OSError):
                self._inotify.rm_watch(watch)

    def flush(self) -> None:
        with self._lock:
            changed: set[str] = set()
            lost = False
            for event in () if self._inotify.closed else self._inotify.read(timeout=0):
                lost = lost or bool(event.mask & self._flags.Q_OVERFLOW)
                if folder := self._folders.get(event.wd):
                    changed.add(os.path.join(folder, event.name) if event.name else folder)
            if changed or lost:
                self._report(None if lost else changed)

    def _listen(self) -> None:
        with selectors.DefaultSelector() as either:
            either.register(self._inotify, selectors.EVENT_READ)
            either.register(self._closing, selectors.EVENT_READ)
            while not self._closed.wait(0.05):
                either.select()
                self.flush()

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            os.write(self._closer, b"\0")
            self._thread.join()
            # A thread that is still asking git may come back to a closed watcher.
            with self._lock:
                self._inotify.close()
                self._folders.clear()
            os.close(self._closer)
            os.close(self._closing)


class RecursiveWatcher:
    is_exact = False
    limit = 0

    def __init__(self, report: Report) -> None:
        self._report = report
        self._roots: set[str] = set()
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._is_closed = False

    def add(self, folder: str) -> bool:
        with self._lock:
            if self._is_closed:
                return False
            if self._roots.isdisjoint(ancestors(folder)):
                self._roots.add(folder)
                self._restart()
        return True

    def remove(self, folder: str) -> None:
        with self._lock:
            if folder in self._roots:
                self._roots.remove(folder)
                self._restart()

    def flush(self) -> None:
        pass

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._roots.clear()
            self._stop.set()
            if self._thread:
                self._thread.join()

    def _restart(self) -> None:
        # The set of paths is fixed when a watch starts.
        self._stop.set()
        self._stop = threading.Event()
        if roots := [root for root in self._roots if os.path.isdir(root)]:
            self._thread = threading.Thread(
                target=self._listen, args=(roots, self._stop), daemon=True
            )
            self._thread.start()

    def _listen(self, roots: list[str], stop: threading.Event) -> None:
        import watchfiles

        try:
            for changes in watchfiles.watch(
                *roots,
                watch_filter=None,
                debounce=200,
                stop_event=stop,
                ignore_permission_denied=True,
            ):
                self._report({path for _, path in changes})
        except (OSError, RuntimeError):
            log.exception("The watcher stopped; changes will be found by polling.")
