"""The one thread that keeps the board current."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import Engine

from pensieve.app.freshness import Progress
from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.threads.authors import judge_with
from pensieve.app.threads.board import Board, Inputs, arrange
from pensieve.app.threads.desks import Desks
from pensieve.app.threads.losses import seek_with
from pensieve.app.threads.places import Places
from pensieve.app.threads.poller import Ask, Poller
from pensieve.app.threads.stories import Stories
from pensieve.core.errors import DaemonError
from pensieve.core.memory import return_free_memory
from pensieve.core.paths import real
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.settings import Settings
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.connections.tickets import Ticket
from pensieve.sources.transcripts.archive import Archive
from pensieve.threads.context import Context
from pensieve.threads.desk import Brief, Rules
from pensieve.threads.ledger import Ledger
from pensieve.threads.states import Entry
from pensieve.threads.tickets import Tracker
from pensieve.threads.watch import MOST_WATCHES
from pensieve.threads.work import Home

log = logging.getLogger(__name__)

_TICK_SECONDS, _CHECK_SECONDS, _RETRY_SECONDS, _LONG_SECONDS = 0.25, 3, 5, 0.3
_CALM_AFTER_SECONDS, _CALM_TICK_SECONDS = 60, 1


class Keeper:
    def __init__(
        self,
        database: Engine,
        archive: Archive,
        recorder: Recorder,
        projects: Projects,
        settings: SettingsFile,
        tickets: Callable[[], Sequence[Ticket]],
        poll: Ask,
        context: Callable[[], Context],
        is_collecting: Callable[[], bool],
    ) -> None:
        self._context, self._is_collecting = context, is_collecting
        self._database, self._recorder, self._projects = database, recorder, projects
        self._archive, self._settings, self._tickets = archive, settings, tickets
        self.problem: str | None = None
        self._changed, self._working = threading.Condition(), threading.RLock()
        self._is_woken = self._is_stopping = self._is_forced = False
        self._requested = self._served = self._settled = 0
        """A waiter takes the next ticket. `_settled` also waits for clones that failed before."""
        self._checked_at = 0.0
        self._poller = Poller(self._wake, poll)
        self._begin()
        self._thread = threading.Thread(target=self._work, name="threads", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wait(self, seconds: float | None, *, is_forced: bool = False) -> bool:
        """Wait until the board shows the sessions read so far, and git as it is now.

        `is_forced` also asks GitHub again, and retries whatever failed.
        """
        with self._changed:
            ticket = self._requested = self._requested + 1
            self._is_forced |= is_forced
            self._is_woken = True
            self._changed.notify_all()

            def is_served() -> bool:
                return (self._settled if is_forced else self._served) >= ticket

            self._changed.wait_for(lambda: is_served() or self._is_stopping, seconds)
            if self._is_stopping:
                raise DaemonError("The daemon was stopped before the threads had been built.")
            return is_served()

    def is_busy(self) -> bool:
        return self._is_stopping or not self.wait(_TICK_SECONDS)

    @property
    def is_behind(self) -> bool:
        """Sessions or repos have yet to reach the board. Unlike `is_busy`, this asks nothing."""
        return not (self._arranged_with and self._arranged_with[1]) or self.progress is not None

    @property
    def progress(self) -> Progress | None:
        """Repos examined for the first time, of those to examine."""
        done, total = self._examined
        return Progress(done, total) if done < total else None

    def record(self, thread: str, entry: Entry) -> None:
        with self._working:
            self._ledger.record({thread: entry}, {})
            self._must_arrange = True

    @contextmanager
    def emptied(self) -> Iterator[None]:
        """Hold still while stored text is erased, and keep nothing from before."""
        with self._working:
            try:
                yield
            finally:
                self._desks.close()
                self._begin()

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()

    def close(self) -> None:
        self.stop()
        self._thread.join(10)
        self._desks.close()

    def _begin(self) -> None:
        redact = Redactor(self._archive.tombstones().texts).text
        self.board, self.tracker, self.context = Board(), Tracker((), ()), Context()
        self._ledger, self._stories = Ledger(self._database, redact), Stories(self._projects)
        records = (self._recorder, self._projects)
        self._desks = Desks(self._ledger, self._wake, judge_with(*records), seek_with(*records))
        self._briefs: dict[Home, Brief] = {}
        self._live: dict[str, set[str]] = {}
        self._read: object = None
        self._examined = (0, 0)
        self._followed: tuple[Settings, Sequence[Ticket]] | None = None
        self._arranged_with: tuple[set[Home], bool] | None = None
        self._must_arrange = self._must_brief = self._has_all_sessions = False

    def _wake(self) -> None:
        with self._changed:
            self._is_woken = True
            self._changed.notify_all()

    def _work(self) -> None:
        pause, board, changed_at = 0.0, self.board, time.monotonic()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_woken or self._is_stopping, pause)
                if self._is_stopping:
                    return
                ticket, is_forced = self._requested, self._is_forced
                self._is_woken = self._is_forced = False
            store, began = self._recorder.store, time.monotonic()
            if board is not self.board:
                board, changed_at = self.board, began
            is_calm = began - changed_at > _CALM_AFTER_SECONDS
            pause = _CALM_TICK_SECONDS if is_calm else _TICK_SECONDS
            try:
                with self._working:
                    is_served, is_settled = self._round(ticket, is_forced)
                self.problem = None
            except Exception as error:
                # The sessions' index may have been replaced under this round.
                self._read, self._must_arrange = None, True
                is_served = is_settled = store is self._recorder.store and store.exists()
                if is_served:
                    log.exception("Building threads failed.")
                    reason = getattr(error, "orig", type(error).__name__)
                    self.problem, pause = f"Threads could not be built: {reason}", _RETRY_SECONDS
            with self._changed:
                self._served = ticket if is_served else self._served
                self._settled = ticket if is_settled else self._settled
                self._changed.notify_all()
            if time.monotonic() - began > _LONG_SECONDS:
                return_free_memory()

    def _round(self, ticket: int, is_forced: bool) -> tuple[bool, bool]:
        desks, poller, is_asked = self._desks, self._poller, self._settled < ticket
        if check := self._served < ticket or time.monotonic() - self._checked_at > _CHECK_SECONDS:
            self._checked_at = time.monotonic()
        if is_forced:
            desks.doubt()
            poller.force(time.time())
        # During a first sync, threads that nobody asks for would only be built many times over.
        if is_asked or not self._recorder.has_long_work:
            self._read_sessions(check_folders=check)
        else:
            self._has_all_sessions = False
        # Closing is for good, and a ticket that holds a thread open may be on its way.
        self._has_all_sessions = self._has_all_sessions and not self._is_collecting()
        self._follow_settings()
        has_reports = desks.collect()
        if poller.collect() or (has_reports and self._briefs != self._with_pulls()):
            self._must_brief = True
            desks.unserve()
        if self._must_brief:
            self._must_brief, self._briefs = False, self._brief()
            self._briefs = self._with_pulls()
        desks.start(self._briefs, ticket, is_asked=is_asked, check_refs=check and not is_asked)

        self._examined = (len(desks.reports.keys() & self._briefs.keys()), len(self._briefs))
        sureness = (desks.unsettled, self._has_all_sessions)
        has_changed = has_reports or self._must_arrange or sureness != self._arranged_with
        if has_changed or (is_asked and self.board.closing) or time.time() >= self.board.until:
            self._must_arrange, self._arranged_with = False, sureness
            if self._arrange(is_asked=is_asked):
                desks.unserve()
                self._wake()
                return False, False
        poller.start_due(self._live if self._settings.current().pull_requests else {})
        if poller.is_awaited:
            return False, False
        return (
            desks.has_served(ticket, with_retries=False),
            desks.has_served(ticket, with_retries=True),
        )

    def _read_sessions(self, *, check_folders: bool) -> None:
        recorder, store = self._recorder, self._recorder.store
        # Asked before the revision, so that "all" is true of the sessions that are then read.
        self._has_all_sessions = recorder.is_resting
        mark = (store, store.revision, recorder.rounds, self._projects.revision)
        if (check_folders and self._stories.check_folders()) or mark != self._read:
            if not isinstance(self._read, tuple) or self._read[0] is not store:
                self._stories = Stories(self._projects) if self._read else self._stories
            before = self._stories.by_id
            self._stories.read(store, recorder.shelf, self._ledger, self._stopped)
            self._read = mark
            if self._stories.by_id != before or not before:
                self._must_arrange = self._must_brief = True

    def _stopped(self) -> bool:
        return self._is_stopping

    def _follow_settings(self) -> None:
        settings, tickets = self._settings.current(), self._tickets()
        if (context := self._context()) is not self.context:
            self.context, self._must_arrange = context, True
        if self._followed != (settings, tickets):
            self._followed, self.tracker = (
                (settings, tickets),
                Tracker(tickets, settings.ticket_repos),
            )
            self._desks.watch.limit = min(settings.max_watches, MOST_WATCHES)
            self._must_arrange = self._must_brief = True

    def _brief(self) -> dict[Home, Brief]:
        settings, places = self._settings.current(), Places(self._projects)
        hosts, long_lived = tuple(settings.github_hosts), tuple(settings.long_lived_branches)
        rules = Rules(long_lived, hosts, settings.pull_requests)
        todos = self.tracker if self.tracker.tickets else None
        briefs: defaultdict[Home, Brief] = defaultdict(lambda: Brief(rules, todos=todos))
        homes = {home.root: home for story in self._stories.by_id.values() for home in story.works}

        def home_at(root: str) -> Home | None:
            return homes.get(root) or places.home_at(root)

        for story in self._stories.by_id.values():
            for home, work in story.works.items():
                briefs[home].works[story.id] = work
                briefs[home].sessions[story.id] = tuple(
                    f"{story.agent}/{s}" for s in story.sessions
                )
            for findings in story.closure.findings if story.closure else ():
                if (place := home_at(findings.root)) and place.exists:
                    briefs[place].anchors[story.id] = findings.anchors
                    times = briefs[place].closed_branches
                    for branch in findings.branches:
                        closed = (story.started, branch.tip)
                        times[branch.name] = max(times.get(branch.name, closed), closed)
        for folder in settings.ticket_repos.values() if todos else ():
            if place := home_at(real(folder)):
                briefs.setdefault(place, Brief(rules, todos=todos))
        return dict(briefs)

    def _with_pulls(self) -> dict[Home, Brief]:
        """Which repo to ask GitHub about is known only once its desk has read the remotes."""
        reports = self._desks.reports
        return {
            home: replace(brief, pulls=self._poller.pulls(reports[home].github))
            if home in reports
            else brief
            for home, brief in self._briefs.items()
        }

    def _arrange(self, *, is_asked: bool) -> bool:
        """Tell whether a thread closed or opened again, which changes what the desks are asked."""
        reports, stories = self._desks.reports, self._stories
        repos = {key: real(each) for key, each in self._settings.current().ticket_repos.items()}
        inputs = Inputs(
            *(stories.by_id, reports, self._desks.unsettled, self.tracker, repos),
            *(self._has_all_sessions, stories.left_out, is_asked, self.context),
        )
        self.board, changed = arrange(inputs, self._ledger, self.board, time.time())
        self._live = {
            r.github: set() for r in reports.values() if r.github and r.brief.closed_branches
        }
        for item in self.board.items.values():
            for each in () if item.evidence.is_closed else item.evidence.findings:
                if each.github and each.pulls_status != "none":
                    names = self._live.setdefault(each.github, set())
                    if (
                        item.verdict.state in ("open", "loose_ends")
                        or each.pulls_status == "asking"
                    ):
                        names.update(each.awaited)
        if changed:
            stories.retell(changed)
            self._read = (self._recorder.store,)
        return bool(changed)
