"""What Pi's tool calls did: edits, commands and to-dos."""

import json
import re
from collections.abc import Iterator

from pensieve.sources.transcripts.events import Call, Commit, Edit, Event, Result, Todo, Todos
from pensieve.sources.transcripts.formats.base import (
    Record,
    as_json,
    remember,
    text_of,
    todo_status,
)
from pensieve.sources.transcripts.shell import ran

_SHELLS = ("bash", "powershell")
_EDITORS = ("write", "edit")
_EXIT = re.compile(r"Command exited with code (-?\d{1,10})")
_STOPPED = ("Command aborted", "Command timed out", "Command terminated", "Command failed")
# Pi asks for no permission. Extensions that do so choose their own words.
_REFUSAL = re.compile(r"[^\n]{0,80}\bblocked\b|Skipped due to queued", re.IGNORECASE)


class Tools:
    def __init__(self, home: str) -> None:
        self._home = home
        self._awaited: dict[str, Record] = {}

    def call(self, block: Record) -> Call:
        key, tool, arguments = block["id"], block["name"], block.get("arguments") or {}
        command = server = ""
        if tool in (*_SHELLS, *_EDITORS) and isinstance(arguments, dict):
            remember(self._awaited, key, arguments)
            command = str(arguments.get("command", "")) if tool in _SHELLS else ""
        elif tool.startswith("mcp__"):
            server, _, tool = tool.removeprefix("mcp__").partition("__")
        return Call(key, tool, as_json(arguments), server, command)

    def result(self, message: Record) -> Iterator[Event]:
        text, details = text_of(message.get("content")), message.get("details")
        yield from self._scripted((message.get("nestedCalls") or {}).get("calls", []), text)
        yield from self._ended(
            message["toolCallId"],
            message["toolName"],
            text,
            details if isinstance(details, dict) else {},
            has_failed=bool(message.get("isError")),
        )

    def _scripted(self, calls: list[Record], printed: str) -> Iterator[Event]:
        """Of the calls that a script made, only errors are kept, and what the script printed."""
        commits = set()
        for call in calls:
            yield self.call(call)
            if call["status"] == "unfinished":
                continue
            has_failed = call["status"] != "ok"
            text = call.get("error") or (printed if len(calls) == 1 else "")
            for event in self._ended(call["id"], call["name"], text, {}, has_failed, printed):
                if isinstance(event, Commit):
                    if (event.sha, event.subject) in commits:
                        continue
                    commits.add((event.sha, event.subject))
                yield event

    def _ended(
        self, call: str, tool: str, text: str, details: Record, has_failed: bool, printed: str = ""
    ) -> Iterator[Event]:
        arguments = self._awaited.pop(call, None)
        last_line = text.rpartition("\n")[2]
        stated = _EXIT.match(last_line) if has_failed else None
        has_run = not has_failed or stated or last_line.startswith(_STOPPED)
        is_refused = not has_run and _REFUSAL.match(text)
        yield Result(call, text, "refused" if is_refused else "failed" if has_failed else "ok")
        if arguments and tool in _SHELLS:
            # A script's error is cut short, which can take the status off its end.
            if has_run or (printed and not is_refused):
                status = int(stated[1]) if stated else None if has_failed else 0
                yield from ran(call, str(arguments.get("command", "")), status, text or printed)
        elif has_failed:
            return
        elif arguments:
            yield from self._edits(call, tool, arguments, details)
        # Pi has no to-dos of its own. The extension that it ships returns the whole list.
        elif "todo" in tool and isinstance(todos := details.get("todos"), list):
            yield Todos(tuple(map(_todo, todos)))

    def _edits(self, call: str, tool: str, arguments: Record, details: Record) -> Iterator[Edit]:
        path = (arguments.get("path") or arguments["file_path"]).removeprefix("@")
        path = self._home + path[1:] if path.startswith("~/") else path
        if tool == "write":
            yield Edit(call, path, "write", arguments["content"])
            return
        _, marker, hunks = (details.get("patch") or "").partition("\n@@ ")
        diff = f"@@ {hunks}" if marker else ""
        for change in _changes(arguments):
            yield Edit(call, path, "replace", change["newText"], change["oldText"], diff)
            diff = ""


def _changes(arguments: Record) -> list[Record]:
    """Pi takes a list, one change, either as a string of JSON, and the older flat form."""
    edits = arguments.get("edits") or []
    edits = json.loads(edits) if isinstance(edits, str) else edits
    changes = edits if isinstance(edits, list) else [edits]
    return [*changes, arguments] if "oldText" in arguments else changes


def _todo(todo: Record) -> Todo:
    status = "completed" if todo.get("done") else todo.get("status")
    return Todo(todo.get("text") or todo["content"], todo_status(status))
