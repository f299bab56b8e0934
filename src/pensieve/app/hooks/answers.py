"""Answers each event from what is known already. The agent is waiting, so nothing else may be."""

import math
import os
import time
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import islice
from typing import Literal, TypeVar

from pensieve.app.commons import Commons
from pensieve.app.hooks import wording
from pensieve.app.hooks.closest import closest_to_done
from pensieve.app.hooks.colleagues import Colleagues
from pensieve.app.hooks.edits import additions
from pensieve.app.hooks.installed import holds_our_hooks, hook_files
from pensieve.app.hooks.leftovers import Leftovers
from pensieve.app.hooks.payloads import Payload, read_payload
from pensieve.app.hooks.remembering import MOST_BYTES, Remembering
from pensieve.app.hooks.said import Said
from pensieve.app.journal.journalist import Journalist
from pensieve.app.library import Library
from pensieve.app.people.knowledge import Knowledge
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.suggestions import Suggestions
from pensieve.app.threads.clashes import Clashes, Touch
from pensieve.app.threads.keeper import Keeper
from pensieve.app.threads.tidy import Tidy
from pensieve.app.tool_usage import ToolUsage
from pensieve.app.views import Caller
from pensieve.core import hook_misses
from pensieve.core.paths import DataFolder
from pensieve.search.items import Hit
from pensieve.search.outcomes import Outcomes
from pensieve.sources.git.checkout import find_root

Event = Literal["start", "prompt", "edit", "stop", "end"]
Key = TypeVar("Key", bound=Hashable)
Hint = TypeVar("Hint")

_SILENT = ("stop", "end")
_MOST_FILES, _MOST_HITS, _MOST_REPOS = 5, 3, 20
_SPARE_SECONDS = 0.025
"""How long before its deadline a start stops waiting for a repo's first stale hint."""
_LONGEST_WAIT_SECONDS = 10
_AHEAD_SECONDS, _IDLE_SECONDS, _KEPT_SECONDS = 60, 15, 12 * 3600
_MISSED_SECONDS = 900
_IS_KNOWN, _IS_OWED = "is known", "is owed"
_IS_PREPARED, _WAS_EDITED = "is prepared", "was edited"


class Hooks:
    def __init__(
        self,
        data: DataFolder,
        suggestions: Suggestions,
        tidy: Tidy,
        recorder: Recorder,
        keeper: Keeper,
        library: Library,
        usage: ToolUsage,
        knowledge: Knowledge,
        commons: Commons,
        journalist: Journalist,
        outcomes: Outcomes,
        clashes: Clashes,
    ) -> None:
        self._outcomes, self._clashes = outcomes, clashes
        self._remembering, self._journalist = Remembering(commons, outcomes), journalist
        self._data, self._suggestions, self._usage = data, suggestions, usage
        self._recorder, self._keeper, self._library = recorder, keeper, library
        self._leftovers, self._said = Leftovers(tidy), Said()
        self._colleagues = Colleagues(knowledge)
        self._files, self._is_in_use = hook_files(), False
        self._next_look = -math.inf

    def tick(self) -> None:
        """The schedule calls this every second. It must not block."""
        if time.monotonic() < self._next_look or self._keeper.is_behind:
            return
        self._is_in_use = self._is_in_use or any(map(holds_our_hooks, self._files))
        repos = self._likely_repos() if self._is_in_use else []
        self._next_look = time.monotonic() + (_AHEAD_SECONDS if repos else _IDLE_SECONDS)
        self._leftovers.want(repos, _KEPT_SECONDS)

    def answer(
        self, event: Event, agent: str, body: bytes, cwd: str | None, until: float | None
    ) -> bytes:
        """Return what the hook is to print. It stops listening at `until`, by the wall clock."""
        began, reply, failed = time.monotonic(), b"", True
        payload = read_payload(agent, body, cwd)
        if payload.is_own_run or event not in payload.hooks.triggers:
            return b""
        self._is_in_use = True
        try:
            if payload.session:
                self._clashes.hear(payload.subject, has_ended=event == "end")
            if event in _SILENT or payload.is_compacted:
                self._stop(payload)
            if event == "end" or payload.is_compacted:
                self._journalist.hurry(payload.subject)
            if context := self._context(event, payload, math.inf if until is None else until):
                reply = payload.reply(event, context)
            failed = until is not None and time.time() > until
        finally:
            self._usage.count(
                f"hook:{event}",
                time.monotonic() - began,
                failed=failed,
                empty=not reply and event not in _SILENT,
                reply_bytes=len(reply),
            )
        return reply

    def _context(self, event: Event, payload: Payload, until: float) -> str:
        if event in _SILENT:
            return ""
        self._remembering.begin(event, payload, until)
        handlers = {"start": self._start, "prompt": self._prompt, "edit": self._edit}
        hints = handlers[event](payload, until)
        room = MOST_BYTES - len(hints.encode())
        remembered = self._remembering.take(event, payload, until, room)
        return "\n\n".join(filter(None, [*remembered, hints]))

    def _start(self, payload: Payload, until: float) -> str:
        self._said.claim(payload.session, [_IS_KNOWN])
        seconds = min(until - time.time() - _SPARE_SECONDS, _LONGEST_WAIT_SECONDS)
        opening = self._opening(payload, seconds, until)
        # Otherwise that comes after the first prompt's search, which it would slow down.
        if "prompt" not in payload.hooks.triggers:
            self._colleagues.prepare(payload.cwd)
        return "\n".join(opening)

    def _opening(self, payload: Payload, seconds: float, until: float) -> list[str]:
        """What is not known in time is owed, and comes with a prompt."""
        if not (root := find_root(payload.cwd)):
            return []
        closest = closest_to_done(self._keeper.board, root, payload.session)
        hints = {}
        if closest:
            outcome = self._outcomes.of(closest.story.subject)
            hints["thread"] = wording.closest_thread(closest.thread(), outcome)
        if items := self._leftovers.of(root, seconds):
            hints["stale"] = wording.stale_hint(items)
        if items is None or (not closest and self._keeper.is_behind) or time.time() >= until:
            self._said.claim(payload.session, [_IS_OWED])
        return self._new(payload, hints, until)

    def _prompt(self, payload: Payload, until: float) -> str:
        if not (prompt := payload.prompt):
            return ""
        # The start of the session that woke the daemon never reached it.
        is_new = payload.session and self._said.claim(payload.session, [_IS_KNOWN])
        if is_new and hook_misses.since(self._data, time.time() - _MISSED_SECONDS, "start"):
            self._said.claim(payload.session, [_IS_OWED])
        hits = self._suggestions.for_prompt(prompt, Caller("auto", payload.cwd))
        found = self._hits(wording.FOR_PROMPT, hits, payload, until)
        is_owed = self._said.has(payload.session, _IS_OWED)
        opening = self._opening(payload, 0, until) if is_owed else ()
        if self._said.claim(payload.session, [_IS_PREPARED]):
            self._colleagues.prepare(payload.cwd)
        return "\n".join(filter(None, [found, *opening, self._owners(payload, 0, until)]))

    def _edit(self, payload: Payload, until: float) -> str:
        hits: list[Hit] = []
        slowest = 0.0
        changed = additions(payload)
        edited = dict(islice(((path, text) for path, text in changed.items() if text), _MOST_FILES))
        clashes = self._unheard_clashes(payload, changed)
        for path, added in edited.items():
            # Some hits in time are worth more than all of them too late.
            if (began := time.time()) + 2 * slowest < until:
                hits += self._suggestions.for_edit(path, added, Caller("auto", payload.cwd))
                slowest = max(slowest, time.time() - began)
        found = self._hits(wording.FOR_EDIT, hits, payload, until)
        new = self._said.claim(payload.session, [(_WAS_EDITED, path) for path in edited])
        paths = [path for path in edited if (_WAS_EDITED, path) in new]
        self._colleagues.want(payload.session, paths, payload.cwd)
        seconds = min(until - time.time() - _SPARE_SECONDS, _LONGEST_WAIT_SECONDS) * bool(paths)
        # A warning does not wait for blame, and counts as told only if all this was in time.
        owners = self._owners(payload, 0 if clashes else seconds, until)
        touches = self._new(payload, clashes, until)
        warning = wording.clash_list(touches, payload.cwd) if touches else ""
        return "\n".join(filter(None, [warning, found, owners]))

    def _unheard_clashes(self, payload: Payload, paths: Collection[str]) -> dict[object, Touch]:
        """Note a session's edits, and return the other live sessions' to the same files."""
        if not (payload.session and paths):
            return {}
        self._clashes.hear(payload.subject, paths)
        keyed = {(each.id, each.path): each for each in self._clashes.at(payload.subject, paths)}
        unheard = (each for each in keyed.items() if not self._said.has(payload.session, each[0]))
        return dict(islice(unheard, _MOST_FILES))

    def _owners(self, payload: Payload, seconds: float, until: float) -> str:
        """A session hears of a folder's main author once, however many of their files it edits."""
        files = self._colleagues.take(payload.session, seconds)
        if files and time.time() >= until:
            self._colleagues.give_back(payload.session, files)
        keyed = {(os.path.dirname(each.path), each.people[0].id): each for each in files[::-1]}
        new = self._new(payload, keyed, until)[:_MOST_HITS]
        return wording.owner_list(new, payload.cwd) if new else ""

    def _stop(self, payload: Payload) -> None:
        if (path := payload.transcript).isprintable() and os.path.isabs(path):
            self._recorder.lookout.mark([os.path.realpath(path)])
        # This only ends the recorder's pause. The keeper follows whatever is recorded.
        self._recorder.wait(0, for_long_work=False)

    def _hits(self, heading: str, hits: Sequence[Hit], payload: Payload, until: float) -> str:
        # By their text, since an edit above a hit changes its line.
        keyed = {(heading, hit.path, hit.snippet): hit for hit in hits[:_MOST_HITS]}
        new = self._new(payload, keyed, until)
        return wording.hit_list(heading, new, payload.cwd) if new else ""

    def _new(self, payload: Payload, hints: Mapping[Key, Hint], until: float) -> list[Hint]:
        """What comes too late does not count as told, so the session may yet hear it."""
        new = self._said.claim(payload.session, hints) if time.time() < until else set()
        return [hint for key, hint in hints.items() if key in new]

    def _likely_repos(self) -> list[str]:
        """Those that agents were last in, then the indexed ones."""
        items = sorted(self._keeper.board.items.values(), key=lambda each: -each.story.updated)
        folders = [item.story.cwd for item in items]
        folders += [each.root for each in self._library.sources if each.state == "on"]
        usable = (each for each in dict.fromkeys(folders) if os.path.isabs(each))
        latest = islice(filter(str.isprintable, usable), _MOST_REPOS * 10)
        return list(dict.fromkeys(filter(None, map(find_root, latest))))[:_MOST_REPOS]
