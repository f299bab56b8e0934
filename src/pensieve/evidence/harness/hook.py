"""One of an agent's events, on its way to the spool. The agent waits, so this imports little."""

import json
import os
import re
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any

from pensieve.core.paths import DataFolder
from pensieve.evidence.collect.inbox import key_of
from pensieve.evidence.collect.owners import owner_of
from pensieve.evidence.collect.spool import Spool
from pensieve.evidence.harness.harnesses import HARNESSES, Input, command_in
from pensieve.evidence.harness.marks import mark, root_of, trails_since
from pensieve.evidence.harness.notes import Notes
from pensieve.evidence.harness.process import find_process, version_of
from pensieve.evidence.harness.scopes import Installs

MOST_INPUT_BYTES = 256 * 1024 * 1024

_SESSION = re.compile(r"[\w.:-]{1,200}", re.ASCII)
_NAMED = rb'"%b"\s*:\s*"([\w.:-]{1,200})"'
_KINDS = {
    **dict.fromkeys(("start", "end"), "session"),
    **dict.fromkeys(("prompt", "rest", "child"), "transcript"),
    "asked": "approval",
    "exchange": "model-exchange",
}
_DIFF_SECONDS = 1.0
"""Codex gives the last hook three seconds."""


def hear(content: bytes, options: Mapping[str, str], words: Sequence[str]) -> None:
    """`options` and `words` are the hook's own arguments. A failure becomes a declared gap."""
    given = _parsed(content)
    hearing = _Hearing(given or _salvaged(content), options, words)
    if hearing.installs.is_outranked(options.get("--scope", "")):
        return
    try:
        hearing.record() if given else hearing.lose()
    except Exception:
        hearing.lose()
    hearing.spool.wake()


def _parsed(content: bytes) -> Input | None:
    try:
        given: Input = json.loads(content.decode(json.detect_encoding(content), "replace"))
        # JavaScript writes half a surrogate pair when it cuts a string inside an emoji.
        if b"\\ud" in content or b"\\uD" in content:
            given = json.loads(json.dumps(given, ensure_ascii=False).encode(errors="replace"))
        is_named = _SESSION.fullmatch(given["session_id"]) and given["hook_event_name"].strip()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return given if is_named else None


def _salvaged(content: bytes) -> Input:
    """Whose event it was, and of which kind, as far as that shows."""
    keys = ("session_id", "hook_event_name")
    found = {key: re.search(_NAMED % key.encode(), content) for key in keys}
    return {key: match[1].decode() for key, match in found.items() if match}


class _Hearing:
    def __init__(self, given: Input, options: Mapping[str, str], words: Sequence[str]) -> None:
        self._given, self._claim, self._words = given, options.get("--scope", ""), words
        self._harness = harness = HARNESSES[options["--agent"]]
        self._step = harness.events.get(given.get("hook_event_name", ""))
        self._cwd = os.path.realpath(str(given.get("cwd") or os.sep).replace("\0", ""))
        self._process = process = find_process(harness)
        # Pi writes its name over its arguments, so its extension sends them.
        self._arguments = process and given.get("arguments", process.arguments)
        self._owner = process and owner_of(process.pid)
        self.installs = Installs(harness, os.environ, self._cwd, self._arguments)
        data = DataFolder(options.get("--data"))
        # A session must not be able to send a managed collector's records elsewhere.
        environ = {} if self._claim == "managed" else os.environ
        self.spool = Spool.find(data, options.get("--profile"), environ=environ)
        self._run = f"{harness.name}-{given.get('session_id') or f'unread-{time.time_ns()}'}"
        # One session may be open in two processes at once, and each makes its own attempt.
        self._stream = f"{self._run} {self._owner}"
        folder = os.path.join(data.path, "evidence", "notes")
        self._notes = Notes(os.path.join(folder, key_of(self._stream)))
        self._sealed = os.path.join(folder, f"{key_of(self._run)}.sealed")
        self._is_declared = False

    def lose(self) -> None:
        if "session_id" not in self._given:
            self._append("unread", {})
        elif not self._is_declared:
            self._lose(_KINDS.get(self._step or "", "tool-call"))

    def record(self) -> None:
        given, step = self._given, self._step
        if not step:
            return
        self.spool.data.create()
        self._notes.begin()
        for event in given.get("lost", ()):
            self._lose(_KINDS.get(self._harness.events.get(event, ""), "tool-call"))
        match step:
            case "start":
                self._introduce(step, {"source": given.get("source")})
            case "prompt":
                self._introduce(step, {"text": given.get("prompt"), "images": given.get("images")})
            case "call":
                self._call()
            case "asked":
                self._append(step, _call_in(given))
            case "result":
                self._result()
            case "batch":
                self._refusals()
            case "exchange":
                self._append(step, {"exchange": given["exchange"]})
            case "rest":
                self._append(step, {"text": given.get("last_assistant_message")})
            case "child":
                self._append(step, {}, transcript=_extent(given.get("agent_transcript_path")))
            case "end":
                self._end()

    def _introduce(self, step: str, data: dict[str, Any]) -> None:
        """A prompt does so too, for the session that was open when the collector was installed."""
        version = self._process and version_of(self._harness, self._process, os.environ)
        scope = self.installs.true_scope(self._claim, self._words)
        self._append(
            step,
            data | {"arguments": self._arguments},
            version=self._given.get("version", version),
            scope=scope,
            managed_only=self.installs.is_managed_only(self._claim, scope),
            privileged=_is_privileged(),
            transcript=_extent(self._given.get("transcript_path")),
        )

    def _call(self) -> None:
        call, marks, commits, reached = _call_in(self._given), None, False, []
        if (command := command_in(self._harness, call["tool"], call["input"])) is not None:
            from pensieve.evidence.harness.reach import reach_of

            reach = reach_of(command, self._cwd, os.environ)
            marks = None if reach.is_idle else mark(reach.folders, reach.picked, reach.squashed)
            commits, reached = reach.commits, [self._cwd]
        elif "commit" in call["tool"].lower():
            marks = mark([self._cwd, *_paths_in(call["input"], self._cwd)])
        elif call["tool"] in self._harness.edit_tools:
            reached = _paths_in(call["input"], self._cwd) or [self._cwd]
        for root in filter(None, map(root_of, reached)):
            self._notes.add_root(root)
        self._notes.open_call(self._id(), marks)
        self._append("call", call, commits=commits)

    def _result(self) -> None:
        given, marks = self._given, self._notes.close_call(self._id())
        trails = trails_since(marks, [self._cwd]) if marks else []
        for trail in trails:
            self._notes.add_root(trail["root"])
        self._append(
            "result",
            _call_in(given) | {"output": given.get("error", given.get("tool_response"))},
            trails=trails,
            milliseconds=given.get("duration_ms"),
            **self._harness.outcome(given)._asdict(),
        )

    def _refusals(self) -> None:
        for each in self._given["tool_calls"]:
            if self._notes.is_open(call := str(each.get("tool_use_id"))):
                self._notes.close_call(call)
                data = _call_in(each) | {"output": each.get("tool_response")}
                self._append("result", data, call=call, succeeded=False, is_refused=True)

    def _end(self) -> None:
        """The tree is read now, since a person may commit or discard its changes at once."""
        from pensieve.evidence.harness.uncommitted import uncommitted

        since, later = self._notes.began_at(), []
        deadline = time.monotonic() + _DIFF_SECONDS
        for root in self._notes.roots():
            try:
                patch = uncommitted(root, since, max(deadline - time.monotonic(), 0.001))
            except Exception:
                later.append(root)
                continue
            if patch:
                self._append("uncommitted", {}, patch, root=root)
        transcript = _extent(self._given.get("transcript_path"))
        data = {"reason": self._given.get("reason")}
        self._append("end", data, later=later, since=since, transcript=transcript)
        self._notes.clear()

    def _id(self) -> str:
        return str(self._given.get("tool_use_id") or "")

    def _lose(self, kind: str) -> None:
        self.spool.lose(self._harness.name, self._run, kind, stream=self._stream)

    def _append(
        self, step: str, data: dict[str, Any], payload: bytes | None = None, **facts: object
    ) -> None:
        common = {
            "step": step,
            "session": self._given.get("session_id"),
            "subagent": self._given.get("agent_id"),
            "call": self._id(),
            "cwd": self._cwd,
            "root": root_of(self._cwd),
            "owner": self._owner,
            "notes": self._notes.folder,
            "sealed": self._sealed,
        }
        kind = "patch" if payload else _KINDS.get(step, "tool-call")
        # The spool declares what fails within it.
        self._is_declared = True
        name, stream = self._harness.name, self._stream
        self.spool.append(name, self._run, kind, data, common | facts, payload, stream=stream)
        self._is_declared = False


def _call_in(given: Input) -> dict[str, Any]:
    return {"tool": str(given.get("tool_name")), "input": given.get("tool_input")}


def _paths_in(given: object, cwd: str) -> list[str]:
    fields = given.items() if isinstance(given, dict) else ()
    paths = (value for key, value in fields if key.endswith("path") and isinstance(value, str))
    return [os.path.normpath(os.path.join(cwd, path)) for path in paths if "\0" not in path]


def _extent(path: object) -> tuple[str, int] | None:
    """A resumed session adds to the same file, and that belongs to the next attempt."""
    if not isinstance(path, str) or not path:
        return None
    return path, os.path.getsize(path) if os.path.isfile(path) else 0


def _is_privileged() -> bool | None:
    if sys.platform == "win32":
        return None
    return os.geteuid() == 0
