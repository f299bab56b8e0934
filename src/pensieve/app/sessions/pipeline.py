"""Moves transcripts into the archive, and the archive into the store, a batch at a time."""

import json
import logging
import os
from collections import OrderedDict, deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, NamedTuple

from pensieve.app.sessions.jobs import Backlog, Derived, derive_all, take_in_all
from pensieve.app.sessions.shelf import Shelf
from pensieve.app.sessions.store import Store
from pensieve.core.workers import WorkerLostError, Workers
from pensieve.sources.transcripts.archive import Archive, Stored, Transcript
from pensieve.sources.transcripts.erasure import Tombstones
from pensieve.sources.transcripts.intake import STEP_BYTES, Intake, Request
from pensieve.sources.transcripts.listing import Found, is_memory

log = logging.getLogger(__name__)

_INLINE_BYTES = 400_000
"""Less than this is done sooner than a child can start."""
_BYTES_FOR_A_FILE = 10_000
_FAILED = "cannot be read (it stopped the parser)"


class _Unread(NamedTuple):
    transcript: Transcript
    found: Found
    is_continued: bool = False
    """The file has not changed since the step before this one checked it."""

    @property
    def cost(self) -> int:
        return max(self.found.size - self.transcript.length, _BYTES_FOR_A_FILE)


class _Batch(NamedTuple):
    future: Future[list[Any]]
    work: Callable[[list[Any]], list[Any]]
    tasks: list[Any]
    finish: Callable[[list[Any]], None]
    cost: int


class Pipeline:
    """For the recorder's thread. A transcript is in at most one batch at a time."""

    def __init__(self, archive: Archive, shelf: Shelf, store: Store, workers: Workers) -> None:
        self._shelf = shelf
        self._archive, self._store, self._workers = archive, store, workers
        self.tombstones = archive.tombstones()
        self._unread: OrderedDict[int, _Unread] = OrderedDict()
        self._unparsed: OrderedDict[int, Transcript] = OrderedDict()
        self._running: deque[_Batch] = deque()
        self._taken: set[int] = set()
        self._costs: dict[int, int] = {}
        self.cost_left = self.done = self.total = 0
        """The first is in bytes, and the others in transcripts."""

    def read(self, changed: list[tuple[Transcript, Found]]) -> None:
        """The latest go first, so that a session in progress never waits behind a first sync."""
        for transcript, found in sorted(changed, key=lambda each: each[1].modified):
            unread = self._unread[transcript.number] = _Unread(transcript, found)
            self._unread.move_to_end(transcript.number, last=False)
            self._account(transcript, unread.cost)

    def parse(self, transcript: Transcript) -> None:
        """Queue a transcript if the store is behind its archive."""
        progress = self._store.progress.get(transcript.number)
        if progress and (
            progress.generation != transcript.generation or progress.position > transcript.length
        ):
            self._store.remove(transcript.number)
            progress = None
        left = transcript.length - (progress.position if progress else 0)
        if left > 0 and transcript.problem != _FAILED:
            self._unparsed[transcript.number] = transcript
        self._account(transcript, max(left, 0))

    def step(self) -> bool:
        """Start what can be started, and finish one batch. Tell whether there was any."""
        while len(self._running) < self._workers.size + 1 and self._start():
            pass
        if not self._running:
            self.cost_left = self.done = self.total = 0
            self._costs.clear()
            return False
        batch = self._running.popleft()
        try:
            results = batch.future.result()
        except WorkerLostError:
            results = [self._alone(batch.work, task) for task in batch.tasks]
        batch.finish(results)
        return True

    def _account(self, transcript: Transcript, cost: int) -> None:
        number = transcript.number
        is_queued = number in self._unread or number in self._unparsed or number in self._taken
        if number in self._costs:
            self.cost_left -= self._costs.pop(number)
            self.done += not is_queued
        else:
            self.total += is_queued
        if is_queued:
            self._costs[number] = cost = max(cost, _BYTES_FOR_A_FILE)
            self.cost_left += cost

    def _alone(self, work: Callable[[list[Any]], list[Any]], task: Request | Backlog) -> Any:
        try:
            return self._workers.submit(work, [task]).result()[0]
        except WorkerLostError as error:
            # If workers fail on nothing at all, the file is not to blame.
            self._workers.submit(work, []).result()
            log.error("Cannot read %r. %s", task.path, error)
            return None

    def _pick(self, queue: OrderedDict[int, Any]) -> tuple[list[Any], int]:
        numbers, cost = [], 0
        for number in queue:
            if number not in self._taken:
                numbers.append(number)
                cost += self._costs.get(number, 0)
                if cost >= STEP_BYTES:
                    break
        self._taken.update(numbers)
        return [queue.pop(number) for number in numbers], cost

    def _start(self) -> bool:
        # What is parsed at once becomes searchable at once. In a rebuild the two take turns.
        is_parsing = bool(self._running) and self._running[-1].work is derive_all
        starts = (self._start_parsing, self._start_reading)
        return any(start() for start in (reversed(starts) if is_parsing else starts))

    def _submit(
        self,
        work: Callable[[list[Any]], list[Any]],
        tasks: list[Any],
        finish: Callable[[list[Any]], None],
        cost: int,
    ) -> None:
        future: Future[list[Any]] = Future()
        if cost < _INLINE_BYTES and not self._running:
            future.set_result(work(tasks))
        else:
            future = self._workers.submit(work, tasks)
        self._running.append(_Batch(future, work, tasks, finish, cost))

    def _start_reading(self) -> bool:
        picked: list[_Unread]
        picked, cost = self._pick(self._unread)
        requests, layouts = [], []
        for transcript, _, is_continued in picked:
            layout, small_last = self._archive.layout(transcript)
            marks, context = [piece.mark for piece in layout], json.loads(transcript.context)
            place = (transcript.agent, transcript.path, context)
            requests.append(Request(*place, self.tombstones, marks, small_last, is_continued))
            layouts.append(layout)
        if picked:
            self._submit(take_in_all, requests, lambda got: self._keep(picked, layouts, got), cost)
        return bool(picked)

    def _keep(
        self, picked: list[_Unread], layouts: list[list[Stored]], intakes: list[Intake | None]
    ) -> None:
        arrivals = []
        for (transcript, found, _), layout, got in zip(picked, layouts, intakes, strict=True):
            intake = got or Intake(json.loads(transcript.context), len(layout), [], problem=_FAILED)
            has_returned = transcript.state == "gone" and os.path.exists(found.path)
            is_another = intake.is_rewritten and intake.fate != "drop" and not is_memory(found.path)
            if has_returned and is_another:
                # An agent whose file is deleted under it starts a new one. Both halves count.
                self.read([(self._shelf.add(transcript.agent, found.path), found)])
                continue
            transcript.state = "present" if has_returned else transcript.state
            if intake.fate != "keep":
                self._remember_fate(transcript, intake)
            if intake.fate != "drop":
                context = json.dumps(intake.context, ensure_ascii=False)
                transcript.generation += bool(transcript.length) and context != transcript.context
                transcript.context, transcript.problem = context, intake.problem
                transcript.masks = intake.masks + transcript.masks * (
                    intake.kept > 0 or not intake.is_rewritten
                )
                transcript.stamp = "" if intake.has_more else found.stamp
                transcript.modified = found.modified
                arrivals.append((transcript, layout, intake))
            if intake.has_more and transcript.number not in self._unread:
                self._unread[transcript.number] = _Unread(transcript, found, is_continued=True)
        self._archive.store(arrivals)
        for transcript, _, _ in picked:
            self._release(transcript)

    def _release(self, transcript: Transcript) -> None:
        self._taken.discard(transcript.number)
        self.parse(transcript)
        if transcript.number in self._unparsed:
            self._unparsed.move_to_end(transcript.number, last=False)
        elif unread := self._unread.get(transcript.number):
            self._account(transcript, unread.cost)

    def _remember_fate(self, transcript: Transcript, intake: Intake) -> None:
        """Its subagents and its forks are then recognised in their turn."""
        name, known = frozenset([f"{transcript.agent}/{intake.session}"]), self.tombstones
        if intake.fate == "drop":
            self._archive.drop(transcript)
        new = Tombstones(sessions=name) if intake.fate == "drop" else Tombstones(heirs=name)
        if not name <= known.sessions | known.heirs:
            self._archive.bury(new, is_erased=True)
            self.tombstones = replace(
                known, sessions=known.sessions | new.sessions, heirs=known.heirs | new.heirs
            )

    def _start_parsing(self) -> bool:
        picked: list[Transcript]
        picked, cost = self._pick(self._unparsed)
        if not picked:
            return False
        known = [self._store.progress.get(each.number) for each in picked]
        starts = [progress.position if progress else 0 for progress in known]
        frames = self._archive.frames(
            [(each.number, at, at + STEP_BYTES) for each, at in zip(picked, starts, strict=True)]
        )
        backlogs = [
            Backlog(
                *(each.number, each.agent, each.path, json.loads(each.context), at),
                self._store.reading(each.number) if at else None,
                frames[each.number],
            )
            for each, at in zip(picked, starts, strict=True)
        ]
        self._submit(derive_all, backlogs, lambda got: self._stage(picked, starts, got), cost)
        return True

    def _stage(
        self, picked: list[Transcript], starts: list[int], results: list[Derived | None]
    ) -> None:
        for transcript, start, derived in zip(picked, starts, results, strict=True):
            progress = self._store.progress.get(transcript.number)
            if derived is None or derived.position == start:
                transcript.problem = _FAILED
            # A commit in the meantime may have asked for this one to be parsed afresh.
            elif (progress.position if progress else 0) == start:
                self._store.stage(transcript, derived)
            self._release(transcript)
