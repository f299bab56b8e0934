"""What each session has been told, so that it is told nothing twice."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable

_MOST_SESSIONS = 500


class Said:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sessions: OrderedDict[int, set[int]] = OrderedDict()

    def claim(self, session: str, hints: Iterable[Hashable]) -> set[Hashable]:
        """Return the hints that are new to a session, and count them as told.

        An agent that has our hooks from two places runs them at once, and only one gets each.
        """
        if not session:
            return set(hints)
        with self._lock:
            told = self._sessions[hash(session)] = self._sessions.pop(hash(session), set())
            if len(self._sessions) > _MOST_SESSIONS:
                self._sessions.popitem(last=False)
            new = {each for each in hints if hash(each) not in told}
            told.update(map(hash, new))
        return new

    def has(self, session: str, hint: Hashable) -> bool:
        return hash(hint) in self._sessions.get(hash(session), ())
