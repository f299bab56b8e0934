"""Runs each clone's desk on a thread of its own, so that a slow or hung git holds up no other."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pensieve.core.memory import free_recent_cycles
from pensieve.threads import absent
from pensieve.threads.desk import Brief, Desk, Report
from pensieve.threads.ledger import Ledger
from pensieve.threads.lost.recoverable import Seek
from pensieve.threads.shares import Judge
from pensieve.threads.watch import TreeWatch
from pensieve.threads.work import Home

log = logging.getLogger(__name__)

_AT_ONCE = 4
_SLOW_SECONDS = 2
"""A desk that has run this long no longer counts towards the limit."""
_REST = 10
"""Unasked, a desk rests this many times as long as it ran, however often its files change."""


@dataclass(slots=True)
class _Slot:
    desk: Desk
    report: Report | None = None
    arrived: Report | None = None
    began: float | None = None
    """Set while it runs."""
    rests_until: float = 0.0
    is_current: bool = False
    is_doubted: bool = False
    running_for: int = 0
    served: int = 0
    """The latest ticket that its report answers."""


class Desks:
    """For the keeper's thread."""

    def __init__(self, ledger: Ledger, wake: Callable[[], None], judge: Judge, seek: Seek) -> None:
        self._ledger, self._wake, self._judge, self._seek = ledger, wake, judge, seek
        self.watch = TreeWatch()
        self._slots: dict[Home, _Slot] = {}

    @property
    def reports(self) -> dict[Home, Report]:
        return {home: slot.report for home, slot in self._slots.items() if slot.report}

    @property
    def unsettled(self) -> set[Home]:
        """Those whose report may be behind the disk."""
        return {home for home, slot in self._slots.items() if not slot.is_current}

    def has_served(self, ticket: int, *, with_retries: bool) -> bool:
        return all(
            slot.served >= ticket or (slot.desk.is_retrying and not with_retries)
            for slot in self._slots.values()
        )

    def doubt(self) -> None:
        for slot in self._slots.values():
            slot.is_doubted = True

    def unserve(self) -> None:
        """What the desks are asked has changed in a way that a waiting request must see."""
        for slot in self._slots.values():
            slot.served = slot.running_for = 0

    def collect(self) -> bool:
        has_news = False
        for home, slot in self._slots.items():
            if slot.began is not None and (report := slot.arrived):
                now = time.monotonic()
                slot.rests_until = now + _REST * (now - slot.began)
                slot.report, slot.arrived, slot.began = report, None, None
                # It is current only once `start` has seen that nothing changed while it ran.
                slot.served, slot.is_current, has_news = slot.running_for, False, True
                self._ledger.keep_tips(home.id, self._ledger.tips[home.id] | report.tips)
        return has_news

    def start(
        self, briefs: Mapping[Home, Brief], ticket: int, *, is_asked: bool, check_refs: bool
    ) -> None:
        for home in [h for h, s in self._slots.items() if h not in briefs and s.began is None]:
            self._slots.pop(home).desk.close()
        self.watch.flush()
        now = time.monotonic()
        busy = sum(now - (s.began or 0) < _SLOW_SECONDS for s in self._slots.values() if s.began)
        for home, brief in briefs.items():
            if (slot := self._slots.get(home)) is None:
                desk = Desk(home, self.watch, self._ledger.tips[home.id], self._judge, self._seek)
                slot = self._slots[home] = _Slot(desk)
            if slot.began is not None:
                continue
            if slot.is_doubted:
                slot.is_doubted = False
                slot.desk.doubt()
            is_new = slot.report is None or slot.report.brief != brief
            check = check_refs or not slot.is_current or (is_asked and slot.served < ticket)
            slot.is_current = not (is_new or slot.desk.is_outdated(check_refs=check))
            if slot.is_current:
                slot.served = ticket
            elif busy < _AT_ONCE and (
                is_new or now > slot.rests_until or (is_asked and slot.served < ticket)
            ):
                busy += 1
                slot.began, slot.running_for = now, ticket
                threading.Thread(
                    target=self._run, args=(slot, brief), name="git", daemon=True
                ).start()

    def close(self) -> None:
        self.watch.close()

    def _run(self, slot: _Slot, brief: Brief) -> None:
        try:
            slot.arrived = slot.desk.answer(brief)
        except Exception:
            home, reason = slot.desk.home, "looking at the repo failed, as the log explains"
            log.exception("Looking at %s failed.", home.root)
            slot.desk.fail()
            found = {id: absent.unreadable(home, work, reason) for id, work in brief.works.items()}
            slot.arrived = Report(brief, findings=found)
        self._wake()
        free_recent_cycles()
