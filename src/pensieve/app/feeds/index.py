"""The feeds' indexes together. Whoever reads one first waits for it to catch up."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Engine

from pensieve.app.feeds.follower import Follower
from pensieve.app.feeds.vectors import Shelved, shelf_of
from pensieve.app.meaning.asking import Asking
from pensieve.app.meaning.embedding import Embedding
from pensieve.core.changes import Head, heads, listen
from pensieve.core.errors import PensieveError
from pensieve.search.feeds import Entry, Feed, Reading
from pensieve.search.index import catching_panics

T = TypeVar("T")

WAIT_SECONDS = 15.0
"""After a large import, an answer is given from what there is by then, and says so."""


class FeedIndex:
    def __init__(
        self, database: Engine, index: Path, embedding: Embedding, *, has_replicas: bool
    ) -> None:
        self._database, self._index, self._has_replicas = database, index, has_replicas
        self.embedding = embedding
        self._followers: dict[str, Follower] = {}

    def follow(self, feeds: Iterable[Feed]) -> None:
        for feed in feeds:
            erase = partial(self._erase_vectors, feed.name)
            self._followers[feed.name] = Follower(
                feed, self._database, self._index, erase, has_replicas=self._has_replicas
            )

    def watch(self, feed: str, listener: Callable[[Entry], None]) -> None:
        self._followers[feed].on_entry = listener

    def start(self) -> None:
        listen(self._database, self._expect_change)
        for name, head in self._heads().items():
            self._followers[name].start(head)

    def filled(self) -> dict[str, Head]:
        """Return the feeds that have ever had anything, each with its head at this moment."""
        if not (self._has_replicas or any(each.has_begun for each in self._followers.values())):
            return {}
        return {name: head for name, head in self._heads().items() if head != Head()}

    def read(
        self,
        feed: str,
        use: Callable[[Reading], T],
        seconds: float | None = WAIT_SECONDS,
        head: Head | None = None,
    ) -> T:
        """Run something on a feed's index, once it is current. If it is damaged, rebuild it."""
        if not (follower := self._followers.get(feed)):
            return use(Reading(None))
        head = head or self._heads()[feed]
        try:
            with catching_panics():
                return use(_reading(follower, head, seconds))
        except PensieveError:
            raise
        except Exception:
            if not (follower.store and follower.store.is_damaged()):
                raise
        follower.suspect_damage()
        return use(_reading(follower, head, seconds))

    @contextmanager
    def asking(self, text: str) -> Iterator[Asking]:
        with self.embedding.traffic.searching():
            yield Asking(self.embedding, text if self.embedding.choice.is_on else "")

    def catch_up(
        self,
        names: Collection[str] | None = None,
        seconds: float | None = None,
        *,
        check: bool = False,
    ) -> None:
        deadline = None if seconds is None else time.monotonic() + seconds
        for name, head in self._heads().items():
            if names is None or name in names:
                if check and self._followers[name].store:
                    self._followers[name].suspect_damage()
                self._followers[name].catch_up(head, deadline and deadline - time.monotonic())

    def is_busy(self) -> bool:
        return not all(
            (follower := self._followers[name]).problem or follower.catch_up(head, 0)
            for name, head in self.filled().items()
        )

    def problems(self) -> list[str]:
        return [_problem(each) for each in self._followers.values() if each.problem]

    def shelved(self) -> list[Shelved]:
        """What there is to embed."""
        stores = ((name, each.store) for name, each in self._followers.items())
        return [Shelved(shelf_of(name), store) for name, store in stores if store]

    def stop(self) -> None:
        for follower in self._followers.values():
            follower.stop()

    def close(self) -> None:
        self.stop()
        for follower in self._followers.values():
            follower.close()

    def _heads(self) -> dict[str, Head]:
        with self._database.connect() as connection:
            found = heads(connection)
        return {name: found.get(name, Head()) for name in self._followers}

    def _expect_change(self, feed: str) -> None:
        if follower := self._followers.get(feed):
            follower.expect_change()

    def _erase_vectors(self, feed: str) -> None:
        self.embedding.erase_if_any(shelf_of(feed))


def _reading(follower: Follower, head: Head, seconds: float | None) -> Reading:
    is_current, store = follower.catch_up(head, seconds), follower.store
    snapshot, name = store.words.snapshot if store else None, follower.feed.name
    if is_current:
        return Reading(snapshot, shelf_of(name))
    done = snapshot.items.searcher.num_docs if snapshot else 0
    behind = f"The {name} are still being indexed ({done:,} so far), so some may be missing."
    return Reading(snapshot, shelf_of(name), (_problem(follower) if follower.problem else behind,))


def _problem(follower: Follower) -> str:
    return f"The latest {follower.feed.name} could not be indexed: {follower.problem}"
