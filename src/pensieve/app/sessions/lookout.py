"""Notices the transcripts that are new, changed, moved or gone."""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping

from pensieve.agents.registry import AGENTS, agent_named
from pensieve.core.paths import real, relative
from pensieve.core.settings import Settings
from pensieve.sources.files.watching import Watcher, start_watcher
from pensieve.sources.transcripts.formats import PARSERS
from pensieve.sources.transcripts.listing import Found, is_transcript, look_at, transcripts_in

Folders = Mapping[str, tuple[str, ...]]
"""The session folders of each agent that is on."""

_MOST_WATCHES = 10_000
_MOST_PATHS = 5000
_POLL_SECONDS = 5
_SHARE_OF_TIME_POLLING = 0.02


def usual_and_added_folders(agent: str, settings: Settings) -> tuple[list[str], list[str]]:
    added = (
        real(folder)
        for name, folders in settings.session_folders.items()
        if agent_named(name) is AGENTS[agent]
        for folder in folders
    )
    return AGENTS[agent].session_folders(os.environ), list(added)


def _is_among(agent: str, names: list[str]) -> bool:
    return any(name == "agents" or agent_named(name) is AGENTS[agent] for name in names)


def is_disabled_agent(agent: str, settings: Settings) -> bool:
    return _is_among(agent, settings.disabled)


def is_switched_off(agent: str, settings: Settings) -> bool:
    return is_disabled_agent(agent, settings) or not _is_among(agent, settings.setup_agents)


def folders_to_read(settings: Settings) -> Folders:
    """Before setup, only the folders that the user has named are read."""
    folders = {}
    for agent in AGENTS:
        usual, added = usual_and_added_folders(agent, settings)
        wanted = dict.fromkeys([*usual, *added] if settings.mode else added)
        if wanted and not is_switched_off(agent, settings):
            folders[agent] = tuple(
                each for each in wanted if not any(relative(each, other) for other in wanted)
            )
    return folders


class Lookout:
    """Any thread may mark paths. The recorder's thread looks at them."""

    def __init__(self) -> None:
        self.folders: Folders = {}
        self.is_watched = True
        self.unreadable: set[str] = set()
        """Folders that may not be listed."""
        self._watcher: Watcher | None = None
        self._lock = threading.Lock()
        self._marked: set[str] = set()
        self._existing: set[str] = set()
        self._next_poll = 0.0

    def follow(self, folders: Folders, most_watches: int) -> None:
        if folders and not self._watcher:
            self._watcher = start_watcher(self.mark)
        if self._watcher:
            self._watcher.limit = min(most_watches, _MOST_WATCHES)
        self.folders = folders
        self.mark(None)

    def mark(self, paths: Iterable[str] | None) -> None:
        """None is everything."""
        with self._lock:
            self._marked.update(map(os.path.normpath, paths or ()))
            if paths is None or len(self._marked) > _MOST_PATHS:
                self._marked = set(self._roots())

    @property
    def has_marks(self) -> bool:
        return bool(self._marked)

    def catch_up(self) -> None:
        """Mark what the watcher has yet to report, and what it cannot see."""
        if self._watcher:
            self._watcher.flush()
        # A folder that exists is watched, and the watcher reports its removal.
        if arrived := set(filter(os.path.isdir, set(self._roots()) - self._existing)):
            self.mark(arrived)
        if not self.is_watched and time.monotonic() > self._next_poll:
            self._next_poll = time.monotonic() + _POLL_SECONDS
            self.mark(None)

    def look(self) -> Iterator[tuple[str, str, list[Found]]]:
        """For each marked path, yield its agent and the transcripts that are at or below it now."""
        with self._lock:
            marked, self._marked = self._marked, set()
        started = time.monotonic()
        if is_everything := marked.issuperset(self._roots()):
            self.is_watched, marked, self.unreadable = True, set(self._roots()), set()
        for root in marked.intersection(self._roots()):
            (self._existing.add if os.path.isdir(root) else self._existing.discard)(root)
        for agent, roots in self.folders.items():
            for root in roots:
                for path in marked:
                    if (inner := relative(path, root)) is not None:
                        yield from self._look_at(agent, path, inner)
        if is_everything:
            pause = (time.monotonic() - started) / _SHARE_OF_TIME_POLLING
            self._next_poll = time.monotonic() + max(pause, _POLL_SECONDS)

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def _roots(self) -> list[str]:
        return [root for roots in self.folders.values() for root in roots]

    def _look_at(self, agent: str, path: str, inner: str) -> Iterator[tuple[str, str, list[Found]]]:
        if inner and is_transcript(agent, inner):
            yield agent, path, list(filter(None, [look_at(path)]))
        elif not inner or (
            PARSERS[agent].may_hold_transcripts(inner)
            and not ("/" in inner and os.path.islink(path))
        ):
            yield agent, path, list(transcripts_in(agent, path, inner, self._watch))

    def _watch(self, folder: str) -> None:
        if os.access(folder, os.R_OK | os.X_OK) or not os.path.exists(folder):
            self.unreadable.discard(folder)
        else:
            self.unreadable.add(folder)
        if not (self._watcher and self._watcher.add(folder)):
            self.is_watched = False
