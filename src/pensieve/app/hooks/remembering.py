"""The wiki's part in a session: a snapshot at its start, and recall for its first prompt.

The wiki may be on a slow server or an absent one. So each is fetched on a thread of its own, and
what has not come by the hook's deadline comes with the session's next hook.
"""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from typing import Any, TypeVar

from pensieve.app.commons import Commons
from pensieve.app.hooks.payloads import Payload
from pensieve.app.journal.outcomes import labelled
from pensieve.app.journal.pages import text_of
from pensieve.core.access import OWNER
from pensieve.core.errors import PensieveError
from pensieve.core.redaction.redactor import Redactor
from pensieve.memory.journal.entries import page_title, project_of
from pensieve.memory.journal.snapshot import SCRATCHPAD, Material, snapshot
from pensieve.memory.recall.framing import framed, stale_warnings
from pensieve.memory.recall.guide import instructions
from pensieve.memory.recall.records import Question
from pensieve.search.outcomes import Outcomes

log = logging.getLogger(__name__)

T = TypeVar("T")

MOST_BYTES = 9500
"""Past 10,000, Claude Code and Codex put a hook's text in a file and show only some of it."""

_AGENTS = ("claude", "codex")
_QUESTION_CHARS, _BUDGET = 500, 800
_LEAST_SNAPSHOT_BYTES = 2500
_MOST_SESSIONS = 500
_RETRY_SECONDS, _SAME_EVENT_SECONDS = 60, 2
_SPARE_SECONDS, _LONGEST_WAIT_SECONDS = 0.012, 3
_CHECKING_SECONDS = 1
_AWAY = "Pensieve's memory cannot be reached, so this session goes on without it for now."


@dataclass(slots=True)
class _Session:
    """Since its start, or its last compaction."""

    began: float = field(default_factory=time.monotonic)
    told_on: date | None = None
    material: Future[Material] | None = None
    recall: Future[str] | None = None
    warnings: Future[str] | None = None
    has_asked: bool = False
    retry_at: float = 0
    has_failed: bool = False


class Remembering:
    def __init__(self, commons: Commons, outcomes: Outcomes) -> None:
        self._commons, self._outcomes, self._lock = commons, outcomes, threading.Lock()
        self._sessions: OrderedDict[int, _Session] = OrderedDict()

    def begin(self, event: str, payload: Payload, until: float) -> None:
        """Start to fetch what a session is owed, to go on beside the hook's other work."""
        settings = self._commons.settings.current()
        if not (settings.memory and _is_served(payload)):
            return
        with self._lock:
            session = self._session(payload, is_afresh=event == "start" and _has_lost_it(payload))
            if time.monotonic() < session.retry_at:
                return
            if session.told_on != date.today() and not session.material:
                session.material = _in_background(self._material)
                if event == "start" and settings.recall_on_first_prompt:
                    session.material.add_done_callback(lambda _: _in_background(self._warm_up))
            if event == "prompt" and (prompt := payload.prompt) and not session.has_asked:
                session.has_asked = True
                if settings.recall_on_first_prompt:
                    session.recall = _in_background(
                        partial(self._recall, session, prompt, payload.cwd, until)
                    )

    def take(self, event: str, payload: Payload, until: float, room: int) -> list[str]:
        """Return what has come in time and fits in `room` bytes. Each is given once."""
        session = self._sessions.get(hash(payload.session)) if _is_served(payload) else None
        if not (session and self._commons.settings.current().memory):
            return []
        # An edit does not wait, or a slow server would cost each one its whole deadline.
        seconds = min(until - time.time() - _SPARE_SECONDS, _LONGEST_WAIT_SECONDS)
        awaited: list[Future[Any]] = list(filter(None, [session.material, session.recall]))
        wait(awaited, 0 if event == "edit" else max(seconds, 0))
        with self._lock:
            if time.time() >= until:
                return []
            recalled = self._recalled(session, room) or _warnings(session, room)
            room -= len(recalled.encode())
            return list(filter(None, [self._snapshot(session, payload.cwd, room), recalled]))

    def _session(self, payload: Payload, *, is_afresh: bool) -> _Session:
        session = self._sessions.pop(hash(payload.session), None)
        # An agent that has our hooks from two places reports one compaction twice.
        if not session or (is_afresh and not _is_just_begun(session)):
            session = _Session()
        self._sessions[hash(payload.session)] = session
        if len(self._sessions) > _MOST_SESSIONS:
            self._sessions.popitem(last=False)
        return session

    def _snapshot(self, session: _Session, cwd: str, room: int) -> str:
        if not ((fetched := session.material) and fetched.done()) or room < _LEAST_SNAPSHOT_BYTES:
            return ""
        session.material = None
        if fetched.exception():
            session.retry_at = time.monotonic() + _RETRY_SECONDS
            has_warned, session.has_failed = session.has_failed, True
            return "" if has_warned else _AWAY
        session.told_on = date.today()
        return snapshot(fetched.result(), project_of(cwd), room, self._outcomes)

    def _recalled(self, session: _Session, room: int) -> str:
        if not ((fetched := session.recall) and fetched.done()):
            return ""
        if fetched.exception():
            session.recall, session.has_asked = None, False
            session.retry_at = time.monotonic() + _RETRY_SECONDS
            return ""
        session.recall = None
        return _within(fetched.result(), room)

    def _material(self) -> Material:
        reader, today, mask = self._commons.memory.reader(OWNER), date.today(), Redactor().text
        titles = [SCRATCHPAD, page_title(today), page_title(today - timedelta(1))]
        reads = {title: _in_background(partial(text_of, reader, title)) for title in titles}
        guide = instructions(reader.overview())
        texts = {title: mask(each.result()[0]) for title, each in reads.items()}
        return Material(guide, texts.pop(SCRATCHPAD), texts)

    def _warm_up(self) -> None:
        """While the user types: opening the index and the model takes longer than a hook may."""
        if not self._commons.memory.is_remote:
            self._commons.recaller.recall(Question("What was decided last?"))

    def _recall(self, session: _Session, prompt: str, cwd: str, until: float) -> str:
        """A prompt may go to a team's server, and no tool call stands before the model."""
        mask = Redactor().text
        question = Question(mask(prompt[: 20 * _QUESTION_CHARS])[:_QUESTION_CHARS], budget=_BUDGET)
        recalled = self._commons.memory.reader(OWNER).recall(question)
        if not recalled.passages:
            return ""
        marked = partial(self._commons.citations.marked, recalled, OWNER, "auto", cwd)
        if not 0 < until - time.time() < _CHECKING_SECONDS:
            return mask(framed(marked()))

        def warn() -> str:
            time.sleep(max(until - time.time(), 0))
            return mask(stale_warnings(marked()))

        # Asking git would make the passages late, so its marks follow with the next hook.
        session.warnings = _in_background(warn)
        return mask(framed(labelled(recalled, self._outcomes)))


def _warnings(session: _Session, room: int) -> str:
    if session.recall or not ((checked := session.warnings) and checked.done()):
        return ""
    session.warnings = None
    return "" if checked.exception() else _within(checked.result(), room)


def _within(text: str, room: int) -> str:
    encoded = text.encode()
    return text if len(encoded) <= room else encoded[:room].rpartition(b"\n")[0].decode()


def _is_served(payload: Payload) -> bool:
    return payload.hooks.agent in _AGENTS and bool(payload.session) and not payload.is_subagent


def _has_lost_it(payload: Payload) -> bool:
    """Codex reports a compaction at the next turn, and not at all if it was closed in between."""
    is_resumed = payload.fields.get("source") == "resume"
    return payload.is_compacted or (is_resumed and payload.hooks.agent == "codex")


def _is_just_begun(session: _Session) -> bool:
    return not session.has_asked and time.monotonic() - session.began < _SAME_EVENT_SECONDS


def _in_background(work: Callable[[], T]) -> Future[T]:
    """A pool would keep the daemon from exiting while a server does not answer."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            if not isinstance(error, PensieveError):
                log.exception("The wiki could not be read for a hook.")
            future.set_exception(error)

    threading.Thread(target=run, name="remembering", daemon=True).start()
    return future
