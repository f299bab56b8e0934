"""Who knows the files that an agent edits. Blame may outlast a hook, so answers can come later."""

import logging
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from functools import partial

from pensieve.app.people.knowledge import Knowledge
from pensieve.core.errors import PensieveError
from pensieve.people.answers import Owned

log = logging.getLogger(__name__)

_MOST_WAITING, _MOST_SESSIONS = 50, 100


class Colleagues:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self._changed = knowledge, threading.Condition()
        self._waiting: deque[tuple[str, Callable[[], Owned | None]]] = deque(maxlen=_MOST_WAITING)
        self._found: OrderedDict[str, list[Owned]] = OrderedDict()
        self._at_work_for: str | None = None

    def prepare(self, cwd: str) -> None:
        """Have a repo's history read before its first edit."""
        self._add("", [partial(self._knowledge.prepare, cwd)])

    def want(self, session: str, paths: Iterable[str], cwd: str) -> None:
        self._add(session, [partial(self._knowledge.others_in, path, cwd) for path in paths])

    def take(self, session: str, seconds: float = 0) -> list[Owned]:
        """Return what has been found for a session since it last asked."""

        def is_served() -> bool:
            return self._at_work_for != session and all(s != session for s, _ in self._waiting)

        with self._changed:
            self._changed.wait_for(is_served, max(seconds, 0))
            return self._found.pop(session, [])

    def give_back(self, session: str, found: list[Owned]) -> None:
        with self._changed:
            self._found.setdefault(session, []).extend(found)
            if len(self._found) > _MOST_SESSIONS:
                self._found.popitem(last=False)

    def _add(self, session: str, jobs: list[Callable[[], Owned | None]]) -> None:
        with self._changed:
            self._waiting.extend((session, job) for job in jobs)
            if jobs and self._at_work_for is None:
                self._at_work_for = session
                threading.Thread(target=self._work, name="colleagues", daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._changed:
                session, job = self._waiting.popleft() if self._waiting else (None, None)
                self._at_work_for = session
                self._changed.notify_all()
            if session is None or job is None:
                return
            try:
                if owned := job():
                    self.give_back(session, [owned])
            except PensieveError:
                pass  # A hint is not worth an error.
            except Exception:
                log.exception("Finding who knows a file failed.")
