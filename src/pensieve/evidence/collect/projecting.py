"""Takes events from the inbox, and has each collector's projection make drafts of them."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Protocol

import msgspec

from pensieve.core.errors import first_line
from pensieve.core.jsonlines import parse_line
from pensieve.evidence.collect.attempt import Attempt
from pensieve.evidence.collect.drafts import Stream
from pensieve.evidence.collect.events import Event
from pensieve.evidence.collect.inbox import DRAFT, FAILED, NO_TRICKS, TORN, WHOLE, Inbox, Slot
from pensieve.evidence.collect.outbox import Outbox
from pensieve.evidence.collect.owners import has_died
from pensieve.evidence.collect.profile import Profile

_TORN_AFTER_SECONDS = 30
_SILENT_SECONDS = 7 * 86_400
_MOST_EVENTS, _MOST_BYTES = 200, 32 * 2**20
_TAKEN = "taken"
"""The note with the files whose drafts are committed, and which may not be deleted yet."""


class Projection(Protocol):
    def project(self, event: Event, attempt: Attempt) -> None: ...

    def abandon(self, attempt: Attempt) -> None:
        """Add what can still be had of an attempt whose process has gone."""


class Projecting:
    def __init__(
        self, inbox: Inbox, outbox: Outbox, profile: Profile, find: Callable[[str], Projection]
    ) -> None:
        self._inbox, self._outbox, self._profile, self._find = inbox, outbox, profile, find

    def take_events(self, *, is_last: bool = False) -> bool:
        """Tell whether there were any. `is_last` says that no writer is left."""
        self._delete(self._outbox.note(_TAKEN) or [])
        ready, has_taken = self._ready(0 if is_last else _TORN_AFTER_SECONDS), False
        while self._take_some(ready):
            has_taken = True
        return has_taken

    def close_abandoned(self, *, is_last: bool = False) -> bool:
        now = time.time()
        gone = [
            stream
            for stream in self._outbox.streams()
            if is_last or now - stream.at > _SILENT_SECONDS or has_died(stream.owner or "")
        ]
        # Listed afterwards, since a process may write its last event just before it ends.
        busy = {slot.stream for slot in self._inbox.slots()} if gone else set()
        gone = [stream for stream in gone if stream.key not in busy]
        with self._outbox.together():
            for stream in gone:
                self._abandon(stream, now)
        return bool(gone)

    def _abandon(self, stream: Stream, now: float) -> None:
        if stream.attempt:
            projection = self._find(stream.collector)
            stream = self._tried(stream, now, None, "patch", projection.abandon)
        if stream.attempt:
            attempt = Attempt(self._outbox, stream, self._profile, now, None)
            attempt.abandon("Its process ended, or fell silent, without closing it.")
        stream.losses = []
        self._outbox.save_stream(stream)

    def _ready(self, patience: float) -> Iterator[Slot]:
        # A listing can miss a file that is being renamed and yet show a later one. A second cannot.
        newest = max((slot.at for slot in self._inbox.slots()), default=0)
        waiting = set()
        for slot in self._inbox.slots():
            if slot.at > newest or slot.stream in waiting:
                continue
            if slot.state != DRAFT:
                yield slot
            elif torn := _given_up(slot, patience):
                yield torn
            else:
                waiting.add(slot.stream)

    def _take_some(self, ready: Iterator[Slot]) -> bool:
        names, size = [], 0
        with self._outbox.together():
            for slot in ready:
                size += self._take(slot)
                names.append(slot.name)
                if len(names) == _MOST_EVENTS or size > _MOST_BYTES:
                    break
            if names:
                self._outbox.set_note(_TAKEN, names)
        self._delete(names)
        return bool(names)

    def _take(self, slot: Slot) -> int:
        stream = self._outbox.stream(slot.stream)
        stream.at = slot.at
        if event := _read(slot):
            if not stream.attempt:
                stream.collector, stream.run = event.collector, event.run

            def project(attempt: Attempt) -> None:
                self._find(event.collector).project(event, attempt)

            stream = self._tried(stream, slot.at, event, slot.kind, project)
        else:
            attempt = Attempt(self._outbox, stream, self._profile, slot.at, None)
            attempt.lose(slot.kind, slot.state)
        self._outbox.save_stream(stream)
        return len(event.payload or b"") if event else 0

    def _tried(
        self,
        stream: Stream,
        at: float,
        event: Event | None,
        kind: str,
        work: Callable[[Attempt], None],
    ) -> Stream:
        """Return the stream after some work. If that fails, it is undone and leaves a gap."""
        after = msgspec.msgpack.decode(msgspec.msgpack.encode(stream), type=Stream)
        try:
            with self._outbox.together():
                work(Attempt(self._outbox, after, self._profile, at, event))
                if after.attempt:
                    after.losses = []
                self._outbox.save_stream(after)
        except sqlite3.Error:
            raise
        except Exception as error:
            attempt = Attempt(self._outbox, stream, self._profile, at, None)
            if attempt.is_open:
                attempt.gap(kind, f"It could not be recorded: {first_line(error)}")
            else:
                attempt.lose(kind, FAILED)
            return stream
        return after

    def _delete(self, names: list[str]) -> None:
        for name in names:
            with suppress(FileNotFoundError):
                os.remove(os.path.join(self._inbox.folder, name))


def _given_up(slot: Slot, patience: float) -> Slot | None:
    """If its writer is only slow, one of the two renames fails."""
    with suppress(FileNotFoundError):
        if abs(time.time() - os.lstat(slot.path).st_mtime) >= patience:
            slot.settle(TORN)
            return Slot(slot.path.removesuffix(DRAFT) + TORN)
    return None


def _read(slot: Slot) -> Event | None:
    if slot.state != WHOLE:
        return None
    try:
        with open(os.open(slot.path, os.O_RDONLY | NO_TRICKS), "rb") as file:
            head, content = parse_line(file.readline()), file.read()
        if len(content) != (head["payload"] or 0):
            return None
        head["payload"] = None if head["payload"] is None else content
        return msgspec.convert([head[name] for name in Event._fields], Event)
    except (OSError, ValueError, LookupError, TypeError):
        return None
