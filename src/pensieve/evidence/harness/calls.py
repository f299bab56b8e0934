"""Pairs a tool call with its approval and its result, and records them."""

import json
import os
from collections.abc import Callable
from typing import Any

from pensieve.core.paths import relative
from pensieve.evidence.collect.attempt import Attempt
from pensieve.evidence.collect.events import Event
from pensieve.evidence.format.bodies import Approval, ToolCall
from pensieve.evidence.format.records import Kind
from pensieve.evidence.harness.harnesses import Harness, command_in
from pensieve.evidence.harness.marks import Trail
from pensieve.evidence.harness.segments import seal_commits, with_reported
from pensieve.sources.transcripts.events import Commit
from pensieve.sources.transcripts.formats.codex_patches import patch_edits, patched_folder
from pensieve.sources.transcripts.shell import ran

Call = dict[str, Any]

_MOST_COMMAND_CHARS = 16_000
_MOST_PATHS, _MOST_PATH_CHARS = 60, 400
_REMEMBERED = 100
_SLACK_SECONDS = 3
"""Between a command's end and its hook's."""


class Calls:
    def __init__(self, harness: Harness, attempt: Attempt) -> None:
        self._harness, self._attempt = harness, attempt
        self._open: dict[str, Call] = attempt.state.setdefault("open", {})
        self._done: list[str] = attempt.state.setdefault("done", [])

    def begin(self, event: Event) -> None:
        call: Call = _call_of(event) | {"began_at": event.at, "commits": event.facts["commits"]}
        self.give_up(lambda each: each["id"] == call["id"])
        self._open[call["id"]] = call

    def ask(self, event: Event) -> None:
        """A request for approval does not name its call."""
        asked = _call_of(event)
        alike = [
            each
            for each in self._open.values()
            if all(each[key] == asked[key] for key in ("tool", "subagent"))
            and "asked_at" not in each
        ]
        if same := [each for each in alike if each["input"] == asked["input"]] or alike[-1:]:
            same[0]["asked_at"] = event.at
        else:
            self._add_approval(asked, "unknown")

    def finish(self, event: Event) -> None:
        facts, id = event.facts, event.facts["call"]
        # Claude Code reports a failure twice.
        if id and id in self._done and id not in self._open:
            return
        self._done[:] = [*self._done[-_REMEMBERED:], id]
        call = self._open.pop(id, {}) | {"output": event.data["output"], "ended_at": event.at}
        # Another hook may have rewritten the input since, and Pi does not repeat it.
        call = _call_of(event) | call | {"input": event.data["input"] or call.get("input")}
        # An edit takes no time, so one that began before this call and is still open has failed.
        self.give_up(
            lambda each: (
                each["subagent"] == call["subagent"]
                and each["tool"] == "apply_patch" != call["tool"]
                and each["began_at"] < call.get("began_at", 0)
            )
        )
        self._add(call, facts, "refused" if facts.get("is_refused") else "allowed")
        if facts.get("trails"):
            self._seal(call, facts)

    def give_up(self, is_over: Callable[[Call], bool] = lambda _: True) -> None:
        """Record the calls whose result will not come. Nothing says what they committed."""
        for call in list(filter(is_over, self._open.values())):
            self._add(self._open.pop(call["id"]), {}, "unknown")

    def _add(self, call: Call, facts: dict[str, Any], decision: Any) -> None:
        if "asked_at" in call:
            self._add_approval(call, decision)
        command = command_in(self._harness, call["tool"], call["input"])
        paths = self._edited(call, command)
        is_edit = bool(paths) or call["tool"] in self._harness.edit_tools
        body = ToolCall(
            tool=call["tool"][:300],
            action="edit" if is_edit else "other" if command is None else "command",
            command=command and _clipped(command),
            paths=tuple(path[-_MOST_PATH_CHARS:] for path in paths[:_MOST_PATHS]),
            succeeded=facts.get("succeeded"),
            exit_status=facts.get("exit_status"),
            finished="ended_at" in call,
            call=call["id"][:300] or None,
            subagent=call["subagent"],
        )
        shown = ("tool", "cwd", "input", "output", "began_at", "ended_at")
        self._record(Kind.TOOL_CALL, body, call, shown)

    def _add_approval(self, call: Call, decision: Any) -> None:
        body = Approval(tool=call["tool"][:300], call=call["id"][:300] or None, decision=decision)
        self._record(Kind.APPROVAL, body, call, ("tool", "input", "asked_at"))

    def _record(self, kind: Kind, body: object, call: Call, shown: tuple[str, ...]) -> None:
        fields = {key: call.get(key) for key in shown}
        if "cwd" in fields:
            fields["cwd"] = self._attempt.mask(call["cwd"])
        payload = json.dumps(fields, ensure_ascii=False).encode()
        self._attempt.add(kind, body, payload, masked_by=tuple(call["redactions"]))

    def _edited(self, call: Call, command: str | None) -> list[str]:
        """From the repo's root, where they lie within it."""
        given = call["input"] if isinstance(call["input"], dict) else {}
        folder = patched_folder(command) if command else None
        if folder is None and call["tool"] not in self._harness.edit_tools:
            return []
        names = [value for key, value in given.items() if key.endswith("path")]
        for edit in patch_edits("", str(given.get("command", "")), folder or ""):
            names += filter(None, (edit.path, edit.moved_to))
        paths = (os.path.normpath(os.path.join(call["cwd"], str(name))) for name in names)
        return [relative(path, call["root"] or "\0") or path for path in paths]

    def _seal(self, call: Call, facts: dict[str, Any]) -> None:
        trails: list[Trail] = facts["trails"]
        ended: float = call["ended_at"]
        began: float = call.get("began_at", ended)
        if "asked_at" in call and isinstance(facts.get("milliseconds"), int | float):
            # A person may commit while the agent waits for their answer.
            ran_from = ended - facts["milliseconds"] / 1000 - _SLACK_SECONDS
            for trail in trails:
                trail["moves"] = [m for m in trail["moves"] if not began - 1 <= m[2] < ran_from]
            began = max(began, ran_from)
        command = command_in(self._harness, call["tool"], call["input"]) or ""
        events = ran("", command, None, _text_in(call["output"]))
        reported = [each.sha for each in events if isinstance(each, Commit) and each.sha]
        trails = with_reported(trails, reported, range(int(began), int(ended) + 1))
        is_blind = call.get("commits") and not any(trail["has_log"] for trail in trails)
        if not seal_commits(trails, self._attempt) and is_blind and facts["succeeded"]:
            reason = f"{trails[0]['root']} keeps no reflog, so a commit may have gone unseen."
            self._attempt.gap(Kind.COMMIT_EVIDENCE, reason)


def _call_of(event: Event) -> Call:
    facts = {key: event.facts[key] for key in ("cwd", "root", "subagent")}
    return event.data | facts | {"id": event.facts["call"], "redactions": [*event.redactions]}


def _clipped(command: str) -> str:
    """What is run after a long here-document is at the end."""
    half = _MOST_COMMAND_CHARS // 2
    return command if len(command) <= 2 * half else f"{command[:half]}\n…\n{command[-half:]}"


def _text_in(value: object) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_text_in, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""
