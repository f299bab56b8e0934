"""Keeps each session's outcome current on a thread of its own, so that asking costs a look-up."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.threads.board import Board, Item
from pensieve.app.threads.hindsight import Hindsight
from pensieve.app.threads.keeper import Keeper
from pensieve.search.outcomes import Outcome
from pensieve.threads.outcomes import Told, outcome_of
from pensieve.threads.states import RUNNING_SECONDS

log = logging.getLogger(__name__)

_RUNNING = Outcome("in_progress", "It is in the middle of a turn.")
_REST = 4
"""Unless someone waits, it rests this many times as long as it ran, which leaves searches be."""


class OutcomeKeeper:
    def __init__(self, keeper: Keeper, recorder: Recorder, projects: Projects) -> None:
        self._keeper, self._recorder, self._projects = keeper, recorder, projects
        self._known: Mapping[str, Outcome] = {}
        self.revision = 0
        self._hindsight: Hindsight | None = None
        self._changed = threading.Condition()
        self._seen: Board | None = None
        self._requested = self._served = 0
        self._is_at_work = self._is_stopping = False

    def of(self, session: str) -> Outcome | None:
        return self._known.get(session)

    def tick(self) -> None:
        """The schedule calls this every second. It must not block."""
        if self._keeper.board is not self._seen and not self._keeper.is_behind:
            self._begin()

    def is_busy(self) -> bool:
        return not self.wait(0.25)

    def wait(self, seconds: float | None) -> bool:
        """Wait until the outcomes are those of the board as it is now."""
        with self._changed:
            if self._keeper.board is self._seen and not self._is_at_work:
                return True
            ticket = self._requested = self._requested + 1
            self._begin()
            self._changed.notify_all()
            return self._changed.wait_for(
                lambda: self._served >= ticket or self._is_stopping, seconds
            )

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()

    def _begin(self) -> None:
        with self._changed:
            if not (self._is_at_work or self._is_stopping):
                self._is_at_work = True
                threading.Thread(target=self._work, name="outcomes", daemon=True).start()

    def _work(self) -> None:
        while True:
            ticket, board = self._requested, self._keeper.board
            try:
                if board is not self._seen:
                    self._follow(board)
            except Exception:
                log.exception("Working out sessions' outcomes failed.")
            with self._changed:
                self._seen, self._served = board, ticket
                self._is_at_work = ticket < self._requested and not self._is_stopping
                self._changed.notify_all()
                if not self._is_at_work:
                    return

    def _follow(self, board: Board) -> None:
        store = self._recorder.store
        if not (self._hindsight and self._hindsight.store is store):
            self._hindsight = Hindsight(store, self._projects)
        families, known, now = _families(board), {}, time.time()
        for name, items in families.items():
            if any(_is_running(item, now) for item in items):
                known[name] = _RUNNING
        resting = {name: items for name, items in families.items() if name not in known}
        began = time.monotonic()
        for judged in self._hindsight.review(resting, board.trunks):
            for name, (fates, writers) in judged.items():
                threads = [Told(each.evidence, each.verdict) for each in resting[name]]
                if outcome := outcome_of(threads, fates):
                    known |= dict.fromkeys((name, *writers), outcome)
            self._publish({**self._known, **known})
            if not self._rest(time.monotonic() - began):
                return
            began = time.monotonic()
        self._publish(known)

    def _publish(self, known: Mapping[str, Outcome]) -> None:
        if known != self._known:
            self._known, self.revision = known, self.revision + 1

    def _rest(self, worked: float) -> bool:
        """Tell whether to go on."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._served < self._requested or self._is_stopping, _REST * worked
            )
            return not self._is_stopping


def _families(board: Board) -> dict[str, Sequence[Item]]:
    """By `agent/id`, the threads of each session that changed something in a repo."""
    found = defaultdict(list)
    for item in board.items.values():
        if item.story.sessions and item.evidence.has_written and item.evidence.findings:
            found[item.story.subject].append(item)
    return dict(found)


def _is_running(item: Item, now: float) -> bool:
    evidence = item.evidence
    is_mid_turn = evidence.is_mid_turn and not evidence.is_closed
    return is_mid_turn and now < evidence.last_session + RUNNING_SECONDS
