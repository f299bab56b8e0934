"""The thread that keeps one feed's index up with the database. It starts with the first change."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Engine

from pensieve.app.feeds.store import FeedStore, Place, delete_folders, folders_of
from pensieve.core.changes import Change, Head, changed_since, heads, is_on_trail
from pensieve.core.errors import first_line
from pensieve.core.memory import return_free_memory
from pensieve.search.feeds import Entry, Feed
from pensieve.search.index import catching_panics

log = logging.getLogger(__name__)

_LISTED_AT_ONCE, _LOADED_AT_ONCE = 4000, 16
_COMMIT_SECONDS = 1.5
_TICK_SECONDS = 1
_REST_SECONDS = 20
_RETRY_SECONDS = 15
_UNKNOWN = Head(-1)


class Follower:
    def __init__(
        self,
        feed: Feed,
        database: Engine,
        index: Path,
        erase_vectors: Callable[[], None],
        *,
        has_replicas: bool,
    ) -> None:
        self.feed, self._database, self._index = feed, database, index
        self._erase_vectors, self._has_replicas = erase_vectors, has_replicas
        self.store: FeedStore | None = None
        self.problem: str | None = None
        self.on_entry: Callable[[Entry], None] = lambda _: None
        self._reached = Head()
        self._urges = self._urges_served = 0
        self._active_at = 0.0
        self._is_suspect = self._is_stopping = False
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    @property
    def has_begun(self) -> bool:
        return self._thread is not None

    def start(self, head: Head) -> None:
        if head != Head() or folders_of(self._index, self.feed.name):
            self._urge()

    def expect_change(self) -> None:
        """Look at each tick for a while, so that a burst of writes shares one commit."""
        with self._changed:
            was_resting, self._active_at = self._is_resting(), time.monotonic()
            if was_resting or not self._thread:
                self._urge()

    def catch_up(self, head: Head, seconds: float | None) -> bool:
        """Wait until the index has all that was committed by now, and tell whether it has."""
        if self.is_at(head):
            return True
        with self._changed:
            ticket = self._urge()
            is_served = self._changed.wait_for(
                lambda: self._urges_served >= ticket or self._is_stopping, seconds
            )
        return is_served and not (self.problem or self._is_stopping)

    def is_at(self, head: Head) -> bool:
        store = self.store
        return head == self._reached and not self._is_suspect and (not store or store.exists())

    def suspect_damage(self) -> None:
        self._is_suspect = True

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()

    def close(self) -> None:
        self.stop()
        if self._thread:
            self._thread.join(10)

    def _urge(self) -> int:
        with self._changed:
            self._urges += 1
            if not (self._thread or self._is_stopping):
                name = f"feed-{self.feed.name}"
                self._thread = threading.Thread(target=self._work, name=name, daemon=True)
                self._thread.start()
            self._changed.notify_all()
            return self._urges

    def _is_resting(self) -> bool:
        return time.monotonic() - self._active_at > _REST_SECONDS

    def _work(self) -> None:
        while not self._is_stopping:
            urges = self._urges
            if not self._attempt():
                continue
            with self._changed:
                self._urges_served = urges
                self._changed.notify_all()
                if self._urges == urges and not self._is_stopping:
                    self._changed.wait(self._pause())
        if self.store:
            self.store.words.close()

    def _pause(self) -> float | None:
        if self.problem:
            return _RETRY_SECONDS
        is_writing = self.store and self.store.words.is_writing
        return _TICK_SECONDS if self._has_replicas or is_writing or not self._is_resting() else None

    def _attempt(self) -> bool:
        """Return False while there is more to do at once."""
        try:
            with catching_panics():
                is_done = self._step()
        except Exception as error:
            if store := self.store:
                store.words.close()
                if store.is_damaged() and not self.problem:
                    self.problem, self._is_suspect = first_line(error), True
                    return False
            if not (self.problem or self._is_stopping):
                log.exception("The %s could not be indexed.", self.feed.name)
            self.problem = first_line(error)
            return True
        self.problem = None
        return is_done

    def _step(self) -> bool:
        name, store = self.feed.name, self._sound_store()
        with self._database.connect() as connection:
            # In this order, so that a purge after the head is read is noticed by the next step.
            head = heads(connection).get(name, Head())
            if store and head == self._reached:
                changes = None
            elif store and is_on_trail(connection, name, store.place.head):
                changes = changed_since(connection, name, store.place.position, _LISTED_AT_ONCE)
            else:
                store = changes = None
        if not store:
            self._start_again(head)
            return head == Head()
        self.store = store
        is_done = changes is None or self._apply(store, head, changes)
        if is_done:
            self._reached = head
            self._tidy(store)
        return is_done

    def _sound_store(self) -> FeedStore | None:
        store = self.store or FeedStore.open(self._index, self.feed.name)
        if store and (store.is_damaged() if self._is_suspect else not store.exists()):
            log.warning("The index of %s is damaged or gone, and will be rebuilt.", self.feed.name)
            store = None
        if store is not self.store or not store:
            self._reached = _UNKNOWN
        self._is_suspect = False
        return store

    def _start_again(self, head: Head) -> None:
        """The vectors go too, since only the words' place tells that no purge came after them."""
        store, self.store, self._reached = self.store, None, _UNKNOWN
        if store:
            with suppress(ValueError):
                # A merge under way would write the old text again.
                store.words.rest()
        self._erase_vectors()
        delete_folders(self._index, self.feed.name)
        if head == Head():
            self._reached = head
        else:
            self.store = FeedStore.create(self._index, self.feed.name, head)

    def _apply(self, store: FeedStore, head: Head, changes: list[Change]) -> bool:
        position, done, due = store.place.position, 0, time.monotonic() + _COMMIT_SECONDS
        while done < len(changes) and time.monotonic() < due and not self._is_stopping:
            some = changes[done : done + _LOADED_AT_ONCE]
            keys = [each.key for each in some]
            store.put(keys, entries := self.feed.load(keys))
            for entry in entries.values():
                self.on_entry(entry)
            position, done = some[-1].position, done + len(some)
            self._active_at = time.monotonic()
        if (place := Place(head, position)) != store.place:
            store.commit(place)
        return done == len(changes) < _LISTED_AT_ONCE

    def _tidy(self, store: FeedStore) -> None:
        if store.words.is_writing and self._is_resting():
            store.words.rest()
            return_free_memory()
        else:
            store.words.see_merges()
