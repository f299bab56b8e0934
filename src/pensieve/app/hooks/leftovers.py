"""Each clone's stale worktrees and branches, found ahead: a look takes seconds, a hook has none."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass

from pensieve.app.threads.tidy import Tidy
from pensieve.core.errors import PensieveError
from pensieve.sources.git.layout import git_dirs
from pensieve.threads.stale import StaleItem

log = logging.getLogger(__name__)

_FRESH_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class _Look:
    at: float
    items: list[StaleItem]


class Leftovers:
    def __init__(self, tidy: Tidy) -> None:
        self._tidy, self._changed = tidy, threading.Condition()
        self._looks: dict[str, _Look] = {}
        self._wanted: dict[str, str] = {}
        """A working tree of each clone that waits for a look, by its git folder."""
        self._is_looking = False

    def want(self, roots: Iterable[str], fresh_seconds: float = _FRESH_SECONDS) -> None:
        """Have these looked at in the background, unless they were a short while ago."""
        clones = {git_dirs(root)[1]: root for root in roots}
        with self._changed:
            for clone, root in clones.items():
                look = self._looks.get(clone)
                if look is None or abs(time.time() - look.at) > fresh_seconds:
                    self._wanted[clone] = root
            if self._wanted and not self._is_looking:
                self._is_looking = True
                threading.Thread(target=self._work, name="leftovers", daemon=True).start()

    def of(self, root: str, seconds: float) -> list[StaleItem] | None:
        """None if the first look does not end in time. What has gone since a look is left out."""
        clone = git_dirs(root)[1]
        self.want([root])
        with self._changed:
            self._changed.wait_for(lambda: clone in self._looks or not self._is_looking, seconds)
        if (look := self._looks.get(clone)) is None:
            return None
        packed = _packed_branches(clone) if look.items else set()

        def remains(item: StaleItem) -> bool:
            if item.kind == "worktree":
                return item.path != root and os.path.isdir(item.path)
            return (
                packed is None
                or item.branch in packed
                or os.path.isfile(f"{clone}/refs/heads/{item.branch}")
            )

        return [each for each in look.items if remains(each)]

    def _work(self) -> None:
        while batch := self._next_batch():
            try:
                found = self._tidy.unhurried(list(batch.values()))
                for clone, items in zip(batch, found, strict=True):
                    with self._changed:
                        self._looks[clone] = _Look(time.time(), items)
                        self._changed.notify_all()
            except PensieveError:
                pass  # Sessions are still being read, or the daemon stops. A hook will ask again.
            except Exception:
                log.exception("Looking for stale worktrees and branches failed.")
            with self._changed:
                self._wanted = {k: root for k, root in self._wanted.items() if k not in batch}

    def _next_batch(self) -> dict[str, str]:
        with self._changed:
            self._is_looking = bool(self._wanted)
            self._changed.notify_all()
            return dict(self._wanted)


def _packed_branches(clone: str) -> set[str] | None:
    """None where refs are in a reftable, which only git can read."""
    if os.path.isdir(f"{clone}/reftable"):
        return None
    try:
        with open(f"{clone}/packed-refs", encoding="utf-8", errors="replace") as file:
            return {line.rstrip("\n").partition(" refs/heads/")[2] for line in file}
    except OSError:
        return set()
