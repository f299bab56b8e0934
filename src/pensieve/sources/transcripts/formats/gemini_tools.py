"""What the tool calls of Gemini CLI and Qwen Code did: edits, commands and to-dos."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pensieve.agents.hooks import AFTER_EDIT
from pensieve.sources.transcripts.events import Call, Edit, Event, Outcome, Result, Todo, Todos
from pensieve.sources.transcripts.formats.base import Record, as_json, text_of, todo_status
from pensieve.sources.transcripts.formats.gemini_parts import without_injected
from pensieve.sources.transcripts.shell import ran

_SHELL = "run_shell_command"
_EDITORS = ("write_file", "replace", "edit", "notebook_edit")
_PLANNERS = ("write_todos", "todo_write")
HAS_EFFECTS = frozenset((_SHELL, *_EDITORS, *_PLANNERS))
"""The tools whose arguments `answered` reads."""

_REFUSAL = re.compile(
    r"Tool execution (?:denied|blocked|for \".*\" (?:denied|requires))"
    r"|Qwen Code requires permission|\[Operation Cancelled\] Reason: User d"
)
_STOPPED = re.compile(r"Command (?:was (?:automatically )?cancelled|timed out)")
_UNTRUSTED = re.compile(r"<untrusted_context[^>\n]*>\n(.*)\n</untrusted_context>", re.DOTALL)
_FROM_OUR_HOOK = re.compile(rf"\n\n?{AFTER_EDIT}.*(?:\n.*? (?:>|&gt;).*)*")
_OUTPUT = re.compile(r"^Output: ", re.MULTILINE)
_FIELDS_FROM_LAST = ("Background PIDs", "Signal", "Exit Code")


class Answer(NamedTuple):
    response: Record
    """What the model was told."""
    status: object
    shown: Record
    """What the person was shown, if that was more than text."""


def answer_of(response: object, status: object, shown: object) -> Answer:
    return Answer(
        response if isinstance(response, dict) else {},
        status,
        shown if isinstance(shown, dict) else {},
    )


def called(call: str, tool: str, arguments: Record, server: str = "") -> Call:
    command = str(arguments.get("command", "")) if tool == _SHELL and not server else ""
    return Call(call, tool, as_json(arguments), server, command)


def answered(call: str, tool: str, arguments: Record, answer: Answer) -> Iterator[Event]:
    text = _text(answer.response)
    outcome = _outcome(answer, text)
    if tool == _SHELL and outcome != "refused":
        yield from _command(call, str(arguments.get("command", "")), answer, text, outcome)
        return
    yield Result(call, _FROM_OUR_HOOK.sub("", text) if tool in _EDITORS else text, outcome)
    if outcome != "ok":
        return
    if tool in _EDITORS:
        yield _edit(call, tool, arguments, answer.shown)
    # Gemini's task tracker has tools of its own, and each shows the whole list.
    elif (todos := answer.shown.get("todos")) is not None or tool in _PLANNERS:
        yield Todos(tuple(map(_todo, arguments["todos"] if todos is None else todos)))


def _text(response: Record) -> str:
    told = response.get("error") or response.get("output") or text_of(response.get("content"))
    text = without_injected(as_json(told))
    return wrapped[1] if (wrapped := _UNTRUSTED.fullmatch(text)) else text


def _outcome(answer: Answer, text: str) -> Outcome:
    if answer.status not in ("error", "cancelled") and not answer.response.get("error"):
        return "ok"
    return "refused" if _REFUSAL.match(text) else "failed"


def _command(
    call: str, command: str, answer: Answer, text: str, outcome: Outcome
) -> Iterator[Event]:
    report = _report(text)
    if answer.shown.get("type") == "shell_result" and "exitCode" in answer.shown:
        report = report[0] if report else text, answer.shown["exitCode"]
    output, status = report or (text, None)
    yield Result(call, output, "failed" if status else outcome)
    if report or outcome == "ok" or answer.status == "cancelled" or _STOPPED.match(text):
        yield from ran(call, command, status, output)


def _report(text: str) -> tuple[str, int | None] | None:
    """Read the output and the exit status from a shell tool's `Label: value` lines.

    They are read from the end, because the output may have such lines of its own.
    """
    if _STOPPED.match(text) or not (opening := _OUTPUT.search(text)):
        return None
    rest = text[opening.end() :].rsplit("\nProcess Group PGID: ", 1)[0]
    fields = {}
    for label in _FIELDS_FROM_LAST:
        before, _, last = rest.rpartition("\n")
        if before and last.startswith(f"{label}: "):
            rest, fields[label] = before, last.removeprefix(f"{label}: ")
    output = rest.removesuffix("\nError: (none)")
    # Later versions of Gemini CLI state the status only when it is not 0.
    status = fields.get("Exit Code", "" if "Signal" in fields else "0")
    return (
        "" if output == "(empty)" else output,
        int(status) if re.fullmatch(r"-?\d{1,10}", status) else None,
    )


def _edit(call: str, tool: str, arguments: Record, shown: Record) -> Edit:
    path = shown.get("filePath") or arguments.get("file_path") or arguments["notebook_path"]
    _, marker, hunks = str(shown.get("fileDiff") or "").partition("\n@@ ")
    diff = f"@@ {hunks}" if marker else ""
    if tool == "write_file":
        return Edit(call, path, "write", arguments["content"], diff=diff)
    if tool == "notebook_edit":
        return Edit(call, path, "patch", arguments.get("new_source") or "", diff=diff)
    old = arguments["old_string"]
    return Edit(call, path, "replace" if old else "write", arguments["new_string"], old, diff)


def _todo(todo: Record) -> Todo:
    return Todo((todo.get("content") or todo["description"]).strip(), todo_status(todo["status"]))
