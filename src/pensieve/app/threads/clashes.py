"""Which live sessions are changing the same file, in the same working tree.

A hook tells of an edit before its transcript has been read, and the board tells of agents that have
no hooks. Both are in memory, so that a hook can ask within its deadline.
"""

import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from pensieve.app.threads.board import WAITING, Board, Item
from pensieve.core.paths import join

LIVE_SECONDS, RECENT_SECONDS = 15 * 60, 3600
"""How long a session is live after its last activity, and at work on a file after an edit."""
_CLOSING_SECONDS = 5
_MOST_SESSIONS, _MOST_FILES = 200, 500


class Touch(NamedTuple):
    session: str
    """As `agent/id`. A subagent's edit is its parent's."""
    path: str
    time: float

    @property
    def id(self) -> str:
        """VS Code also runs Claude Code's hooks, so one session may come under two agents."""
        return self.session.partition("/")[2]


class _Heard:
    """What one session's hooks have said."""

    def __init__(self) -> None:
        self.at, self.has_ended = 0.0, False
        self.edits: OrderedDict[str, float] = OrderedDict()


class Clashes:
    def __init__(self, board: Callable[[], Board]) -> None:
        self._board, self._lock = board, threading.Lock()
        self._heard: OrderedDict[str, _Heard] = OrderedDict()
        self._recent: tuple[Board | None, dict[str, list[Item]], dict[str, str]] = (None, {}, {})

    def hear(self, session: str, edited: Iterable[str] = (), *, has_ended: bool = False) -> None:
        with self._lock:
            heard = self._heard[session] = self._heard.pop(session, _Heard())
            heard.at, heard.has_ended = time.time(), has_ended
            for path in edited:
                heard.edits.pop(path, None)
                heard.edits[path] = heard.at
            for kept, most in ((heard.edits, _MOST_FILES), (self._heard, _MOST_SESSIONS)):
                while len(kept) > most:
                    kept.popitem(last=False)

    def at(self, session: str, paths: Collection[str]) -> list[Touch]:
        """Return the others' edits to some files, the latest first."""
        touches, own = self._touches(), self._recent[2].get(session, session).partition("/")[2]
        found = [each for each in touches if each.path in paths and each.id != own]
        return sorted(found, key=lambda each: -each.time)

    def of(self, session: str) -> list[Touch]:
        """The same for all the files that a session is at work on."""
        return self.at(session, {e.path for e in self._touches() if e.session == session})

    def _touches(self) -> list[Touch]:
        now, (threads, parents) = time.time(), self._threads()
        with self._lock:
            heard = [(name, e.at, e.has_ended, dict(e.edits)) for name, e in self._heard.items()]
        read = {name: max(each.story.updated for each in items) for name, items in threads.items()}
        active = dict(read)
        times = {(name, p): at for name, items in threads.items() for p, at in _waiting(items)}
        for name, at, has_ended, edits in heard:
            own = parents.get(name, name)
            # A session that is resumed without hooks writes to its transcript again.
            if has_ended and own == name and active.get(own, 0) < at + _CLOSING_SECONDS:
                active[own] = 0
            else:
                active[own] = max(active.get(own, 0), at)
            # Once the transcript has been read past an edit, the board knows what became of it.
            times |= {(own, path): at for path, at in edits.items() if at >= read.get(own, 0)}
        return [
            Touch(name, path, at)
            for (name, path), at in times.items()
            if now < active[name] + LIVE_SECONDS and now < at + RECENT_SECONDS
        ]

    def _threads(self) -> tuple[dict[str, list[Item]], dict[str, str]]:
        """Return the threads of each recent session, and the parent of each of its subagents."""
        if self._recent[0] is not (board := self._board()):
            threads, parents, now = defaultdict(list), dict[str, str](), time.time()
            for item in board.items.values():
                if (story := item.story).updated > now - RECENT_SECONDS:
                    threads[story.subject].append(item)
                    parents |= {f"{story.agent}/{id}": story.subject for id in story.sessions[1:]}
            self._recent = (board, dict(threads), parents)
        return self._recent[1:]


def _waiting(items: Iterable[Item]) -> Iterator[tuple[str, float]]:
    """Yield each file whose last edit is not known to be committed, with that edit's time."""
    for item in items:
        findings = item.evidence.findings
        is_unknown = any(WAITING in each.doubts for each in findings)
        folders = {folder.path: folder for each in findings for folder in each.folders}
        for work in item.story.works.values():
            for (root, path), edited in work.edits.items():
                named = folders[root].uncommitted if root in folders else ()
                has_more = bool(named) and folders[root].uncommitted_count > len(named)
                if not edited.is_before_a_commit and (path in named or has_more or is_unknown):
                    yield join(root, path), edited.time
