"""What Claude Code's tool calls did: edits, commands and to-dos."""

import re
from collections.abc import Iterator
from typing import Any

from pensieve.sources.transcripts.events import (
    Call,
    Commit,
    Edit,
    Event,
    Outcome,
    Result,
    Todo,
    Todos,
)
from pensieve.sources.transcripts.formats.base import (
    Record,
    as_json,
    remember,
    text_of,
    todo_status,
)
from pensieve.sources.transcripts.shell import ran

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_FOLLOWED = frozenset((*_SHELLS, *_EDITORS, "TodoWrite", "TaskCreate", "TaskUpdate"))
_REFUSAL = re.compile(
    r"The user doesn't want to (?:proceed|take this action)|Permission (?:to use|for this) "
    r"|Claude requested permissions|This command requires approval|PreToolUse:\S* hook"
    r"|Hook PreToolUse|\[Request interrupted by user for tool use"
)
_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})")
_TASK_NUMBER = re.compile(r"Task #(\w+) created")
_REMINDER_START, _REMINDER_END = "<system-reminder>", "</system-reminder>"


def without_reminders(text: str) -> str:
    """Take off the notes that the client puts before and after a text."""
    if _REMINDER_START not in text:
        return text
    text = text.strip()
    start, end = 0, len(text)
    while text.startswith(_REMINDER_START, start) and (at := text.find(_REMINDER_END, start)) >= 0:
        start = at + len(_REMINDER_END)
        while text[start : start + 1].isspace():
            start += 1
    while text.endswith(_REMINDER_END, start, end) and (
        (at := text.rfind(_REMINDER_START, start, end)) >= 0
    ):
        end = at
        while end > start and text[end - 1].isspace():
            end -= 1
    return text[start:end]


class Tools:
    def __init__(self) -> None:
        self._awaited: dict[str, tuple[str, Record]] = {}
        self._tasks: dict[str, Todo] = {}

    def call(self, block: Record) -> Call:
        name, arguments = block["name"], block.get("input") or {}
        if name in _FOLLOWED and isinstance(arguments, dict):
            remember(self._awaited, block["id"], (name, arguments))
        server = block.get("server_name", "")
        if name.startswith("mcp__"):
            server, _, name = name.removeprefix("mcp__").partition("__")
        is_shell = not server and name in _SHELLS and isinstance(arguments, dict)
        command = str(arguments.get("command", "")) if is_shell else ""
        return Call(block["id"], name, as_json(arguments), server, command)

    def result(self, block: Record, record: Record) -> Iterator[Event]:
        call, text = block["tool_use_id"], without_reminders(text_of(block.get("content")))
        outcome: Outcome = "ok"
        if block.get("is_error"):
            outcome = "refused" if "toolDenialKind" in record or _REFUSAL.match(text) else "failed"
        yield Result(call, text, outcome)

        name, arguments = self._awaited.pop(call, ("", {}))
        details = record.get("toolUseResult")
        details = details if isinstance(details, dict) else {}
        if name in _SHELLS:
            if outcome != "refused" and not text.startswith("<tool_use_error>"):
                yield from _command(call, arguments, details, text, outcome)
        elif outcome == "ok" and name in _EDITORS:
            yield from _edits(call, name, arguments, details)
        elif outcome == "ok" and name and details.get("success", True):
            yield self._todos(name, arguments, details, text)

    def _todos(self, name: str, arguments: Record, details: Record, text: str) -> Todos:
        if name == "TodoWrite":
            return Todos(
                tuple(
                    Todo(each["content"], todo_status(each.get("status")))
                    for each in arguments["todos"]
                )
            )
        if name == "TaskCreate":
            named = _TASK_NUMBER.match(text)
            number = details.get("task", {}).get("id") or (named[1] if named else text)
            remember(self._tasks, str(number), Todo(str(arguments["subject"]), "pending"))
        elif task := self._tasks.get(number := str(arguments.get("taskId"))):
            status = arguments.get("status") or task.status
            self._tasks[number] = Todo(
                str(arguments.get("subject") or task.text), todo_status(status)
            )
            if status == "deleted":
                del self._tasks[number]
        return Todos(tuple(self._tasks.values()))


def _command(
    call: str, arguments: Record, details: Record, text: str, outcome: Outcome
) -> Iterator[Event]:
    status = None
    if outcome == "failed":
        status = int(stated[1]) if (stated := _EXIT.match(text)) else None
    elif not (
        arguments.get("run_in_background")
        or details.get("backgroundTaskId")
        or details.get("interrupted")
        # Such as grep finding nothing: not an error, and not 0 either.
        or details.get("returnCodeInterpretation")
    ):
        status = 0
    events = list(ran(call, str(arguments.get("command", "")), status, text))
    noted = details.get("gitOperation", {}).get("commit", {})
    commits = [event for event in events if isinstance(event, Commit)]
    if (sha := noted.get("sha")) and not any(commit.sha for commit in commits):
        if not commits:
            events.append(commit := Commit("", ""))
            commits.append(commit)
        commits[-1].sha, commits[-1].branch = sha, noted.get("branch") or ""
    yield from events


def _edits(call: str, name: str, arguments: Record, details: Record) -> Iterator[Edit]:
    path = details.get("filePath") or arguments.get("file_path") or arguments["notebook_path"]
    diff = _diff(details.get("structuredPatch") or [])
    if name == "Write":
        # The result has what reached the disk, which the person or the client may have changed.
        yield Edit(call, path, "write", details.get("content") or arguments["content"], diff=diff)
    elif name == "NotebookEdit":
        yield Edit(call, path, "patch", arguments.get("new_source", ""))
    elif name == "Edit":
        old = details.get("oldString") or arguments["old_string"]
        new = details.get("newString") or arguments["new_string"]
        yield Edit(call, path, "replace" if old else "write", new, old, diff)
    else:
        for each in arguments["edits"]:
            yield Edit(call, path, "replace", each["new_string"], each["old_string"], diff)
            diff = ""


def _diff(hunks: list[Any]) -> str:
    return "".join(
        f"@@ -{hunk['oldStart']},{hunk['oldLines']} +{hunk['newStart']},{hunk['newLines']} @@\n"
        + "".join(f"{line}\n" for line in hunk["lines"])
        for hunk in hunks
    )
