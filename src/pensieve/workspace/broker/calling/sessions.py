"""Keeps a session with an MCP server open between one caller's calls, since opening one is slow."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field

from pensieve.mcp_client.client import Line
from pensieve.mcp_client.records import Reply, ServerError
from pensieve.workspace.services import Json

IDLE_SECONDS, MOST_IDLE = 120, 16
_BROKEN = ("hung", "died", "flooded")
_FORGOTTEN = (400, 404)
"""How a server that has restarted refuses an old session's call, without running it."""

Opener = Callable[[Future[Exception]], AbstractContextManager[Line]]


@dataclass(eq=False, slots=True)
class _Session:
    tool: str
    key: Hashable
    stack: ExitStack = field(default_factory=ExitStack)
    interrupt: Future[Exception] = field(default_factory=Future)
    line: Line | None = None
    timer: threading.Timer | None = None


class Sessions:
    """A session serves one call at a time. A server's state is never shared between two keys."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Session] = []
        self._busy: set[_Session] = set()

    def call(self, tool: str, key: Hashable, opener: Opener, name: str, arguments: Json) -> Reply:
        session = self._take(tool, key)
        was_open, is_sound = session.line is not None, False
        try:
            line = session.line = session.line or session.stack.enter_context(
                opener(session.interrupt)
            )
            try:
                reply = line.call(name, arguments)
            except ServerError as error:
                if not (was_open and error.http_status in _FORGOTTEN):
                    is_sound = error.trouble not in _BROKEN and error.http_status < 300
                    raise
            else:
                is_sound = True
                return reply
        finally:
            self._put_back(session, is_sound=is_sound)
        return self.call(tool, key, opener, name, arguments)

    def close(self, tool: str | None = None) -> None:
        """End the sessions of one tool, or of all."""
        with self._lock:
            busy = {each for each in self._busy if tool in (None, each.tool)}
            self._busy -= busy
            idle = [each for each in self._idle if tool in (None, each.tool)]
        for each in busy:
            each.interrupt.set_result(
                ServerError("died", "The tool was stopped before it answered.")
            )
        for each in idle:
            self._drop(each)

    def _take(self, tool: str, key: Hashable) -> _Session:
        with self._lock:
            fitting = (
                each
                for each in reversed(self._idle)
                if (each.tool, each.key) == (tool, key) and each.line and each.line.is_open
            )
            if (session := next(fitting, None)) and session.timer:
                self._idle.remove(session)
                session.timer.cancel()
            self._busy.add(session := session or _Session(tool, key))
        return session

    def _put_back(self, session: _Session, *, is_sound: bool) -> None:
        with self._lock:
            is_kept = is_sound and session in self._busy
            self._busy.discard(session)
            if is_kept:
                session.timer = threading.Timer(IDLE_SECONDS, self._drop, [session])
                session.timer.daemon = True
                session.timer.start()
                self._idle.append(session)
            surplus = self._idle[:-MOST_IDLE]
        if not is_kept:
            session.stack.close()
        for each in surplus:
            self._drop(each)

    def _drop(self, session: _Session) -> None:
        with self._lock:
            if session not in self._idle:
                return
            self._idle.remove(session)
        if session.timer:
            session.timer.cancel()
        session.stack.close()
