"""Blames whole repos in the background, where that is worth its time.

That is every repo in Developer mode, whose tabs show it. Otherwise it is only a repo about which
someone has asked a question that takes all of its files.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pensieve.app.freshness import Progress
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.meaning.traffic import Traffic
from pensieve.app.people.blame_store import BlameStore
from pensieve.app.people.checkouts import Followed
from pensieve.app.people.history import Pace
from pensieve.core.settings import Settings

log = logging.getLogger(__name__)

_LOOK_SECONDS = 2
_SLICE_SECONDS = 0.25
_CLOSING_SECONDS = 5
_RESTING_SECONDS = 30
_NAMES_KEPT_SECONDS = 120
_SETTLING_SECONDS = 60
"""After a start, the repos that agents work in take a while to turn up."""


class Blaming:
    def __init__(
        self,
        settings: Callable[[], Settings],
        checkouts: Callable[[], list[Followed]],
        indexer: Indexer,
        store: BlameStore,
        traffic: Traffic,
        trim: Callable[[], None],
    ) -> None:
        self._settings, self._checkouts, self._indexer = settings, checkouts, indexer
        self._store, self._traffic, self._trim = store, traffic, trim
        self._asked: set[str] = set()
        self._to_read: set[str] = set()
        self._kept: set[str] | None = None
        self._given_up: dict[str, str] = {}
        self._questions: list[None] = []
        self._wake = threading.Event()
        self.is_stopping = False
        self.progress: Progress | None = None
        """Files blamed, of those to blame, in the repo that is being worked on."""
        self._thread = threading.Thread(target=self._work, name="blame", daemon=True)

    def want(self, checkout: Followed) -> None:
        self._store.want(checkout.source.repo or "")
        if (blamed := checkout.loaded[1]) is None or blamed.is_pending:
            self._asked.add(checkout.source.id)
            self._wake.set()

    def read_log(self, checkout: Followed) -> None:
        """Have the authors' names read, which is quick."""
        self._to_read.add(checkout.source.id)
        self._wake.set()

    @contextmanager
    def standing_aside(self) -> Iterator[None]:
        self._questions.append(None)
        try:
            yield
        finally:
            self._questions.pop()

    def is_busy(self) -> bool:
        if self.progress is None and self._due():
            self._wake.set()
            return True
        return self.progress is not None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self.is_stopping = True
        self._wake.set()

    def close(self) -> None:
        self.stop()
        if self._thread.is_alive():
            self._thread.join(_CLOSING_SECONDS)

    def _due(self) -> list[Followed]:
        """Those that were asked about come first."""
        is_all = self._settings().mode == "developer"
        if not (is_all or self._store.exists):
            return []
        wanted = self._store.wanted()

        def is_due(each: Followed) -> bool:
            source = each.source
            if source.id in self._asked:
                return True
            if source.base or source.state != "on" or not (is_all or source.repo in wanted):
                return False
            done = (self._store.done(source.repo or ""), self._given_up.get(source.id))
            return each.state() not in done

        due = filter(is_due, self._checkouts())
        return sorted(due, key=lambda each: each.source.id not in self._asked)

    def _work(self) -> None:
        began = time.monotonic()
        while not self.is_stopping:
            self._wake.clear()
            try:
                self._read_logs()
                self._forget_removed_questions()
                due = [] if self._indexer.has_long_work() else self._due()
                if not (due and self._blame(due[0])):
                    self._wake.wait(_LOOK_SECONDS)
                self._trim()
                if time.monotonic() - began > _SETTLING_SECONDS:
                    self._drop_removed_repos()
            except Exception:
                if not self.is_stopping:
                    log.exception("Blaming failed.")
                    self._wake.wait(_RESTING_SECONDS)

    def _forget_removed_questions(self) -> None:
        """The other repos would otherwise give way for ever to one that is gone."""
        if asked := self._asked | self._to_read:
            gone = asked - {each.source.id for each in self._checkouts()}
            self._asked -= gone
            self._to_read -= gone

    def _drop_removed_repos(self) -> None:
        repos = {each.source.repo or "" for each in self._checkouts()}
        if repos != self._kept and self._store.exists:
            self._store.keep_only(repos)
        self._kept = repos

    def _read_logs(self) -> None:
        for each in self._checkouts() if self._to_read else ():
            if each.source.id in self._to_read and not self.is_stopping:
                self._to_read.discard(each.source.id)
                if each.has_old_names():
                    each.history(keep_seconds=_NAMES_KEPT_SECONDS)

    def _blame(self, checkout: Followed) -> bool:
        """Work until it is done or something else matters more. False if it cannot start yet."""
        source = checkout.source
        if not self._indexer.wait({source.id}, time.monotonic(), for_long_rounds=True):
            return False
        state, was_asked = checkout.state(), source.id in self._asked
        self.progress = Progress(0, 0)
        try:
            blamed = checkout.blamed()
            while blamed.is_pending:
                self._read_logs()
                has_way = was_asked or not self._asked
                if self.is_stopping or not has_way or checkout.state() != state:
                    return True
                self.progress = Progress(blamed.progress, len(blamed.paths))
                self._traffic.give_way()
                if self._questions or self._indexer.has_long_work():
                    time.sleep(_SLICE_SECONDS)
                    continue
                blamed = checkout.blamed(may_miss_edits=True)
                workers = min(max((os.cpu_count() or 1) // 2, 1), 4)
                pace = Pace(time.monotonic() + _SLICE_SECONDS, workers, is_background=True)
                blamed.work_on(blamed.paths, pace)
            if source.base or blamed.history.failure:
                self._given_up[source.id] = state
            else:
                self._store.keep_done(source.repo or "", state)
        except Exception:
            # Until it changes, so that it holds up no other.
            self._given_up[source.id] = state
            self._asked.discard(source.id)
            raise
        finally:
            self.progress = None
        self._asked.discard(source.id)
        return True
