"""What Codex's tool calls did: edits, commands and to-dos.

Depending on its version, Codex reports the end of a command, a patch or an MCP call in a record
of its own, before or after the call's output, or not at all. Whichever tells of it first counts.
"""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from pensieve.sources.transcripts.events import (
    Call,
    Commit,
    Event,
    Outcome,
    Place,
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
from pensieve.sources.transcripts.formats.codex_outputs import Output, read_output
from pensieve.sources.transcripts.formats.codex_patches import (
    patch_edits,
    patched_folder,
    reported_edits,
    within,
)
from pensieve.sources.transcripts.formats.codex_scripts import tool_calls
from pensieve.sources.transcripts.shell import ran

CALLS = ("function_call", "custom_tool_call", "local_shell_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output")

_SHELLS = ("exec_command", "shell_command", "shell", "container.exec", "local_shell")
_SCRIPT_FLAGS = ("-c", "-lc", "-command", "/c")
_REFUSAL = re.compile(
    r"[^\n]{0,300}?(?:rejected by user|patch rejected|Rejected\(|blocked by (?:policy|PreToolUse))"
)
_NOT_STARTED = re.compile(r"failed to parse function|unsupported (?:custom tool )?call|\w+ failed")
_PATCHED = ("Success", "Done!")
_YIELDED = re.compile(r"Script running with cell ID (\S+)")
_SWITCHED = re.compile(
    r"^Switched to (?:a new |and reset )?branch '(.+)'|^Reset branch '(.+)'", re.MULTILINE
)
_ELSEWHERE = re.compile(r"\b(?:cd|pushd|ssh)\s|\s-C\s")
_MOST_KEPT_OUTPUT = 8_000


@dataclass(slots=True)
class _Asked:
    call: str
    tool: str
    arguments: Any
    command: str = ""
    folder: str = ""
    output: str = ""
    """The end of what a running command has printed."""


class Tools:
    def __init__(self) -> None:
        self.cwd = ""
        self.hears_of_commands = False
        """Whether Codex reports every command, so that none need be read out of a script."""
        self._awaited: dict[str, _Asked] = {}
        self._processes: dict[str, _Asked] = {}
        self._cells: dict[str, _Asked] = {}
        self._ended: dict[str, Outcome] = {}

    def move_to(self, cwd: str) -> Place:
        self.cwd = cwd or self.cwd
        return Place(cwd)

    def search(self, item: Record) -> Call:
        return Call(item.get("id") or "", "web_search", as_json(item.get("action") or {}))

    def call(self, item: Record) -> Call:
        call = item.get("call_id") or item["id"]
        given = item.get("arguments") or item.get("input") or item.get("action") or ""
        server, tool = _server_and_tool(item)
        arguments = _parsed(given) if item["type"] == "function_call" else given
        asked = _Asked(call, "", None) if server else _asked(call, tool, arguments)
        remember(self._awaited, call, asked)
        self._ended.pop(call, None)
        return Call(call, tool, as_json(given), server, asked.command)

    def output(self, item: Record) -> Iterator[Event]:
        call, given = item["call_id"], item["output"]
        given = given.get("content") if isinstance(given, dict) else given
        text = text_of(given)
        output = read_output(text)
        asked = self._awaited.pop(call, None) or _Asked(call, "", None)
        is_told = call in self._ended
        outcome = self._ended.get(call) or _outcome(asked.tool, output)
        if asked.command and output.process and not is_told:
            # A result under the call's own id would say that the command is over.
            yield Result(f"{call}/running", output.text)
        else:
            yield Result(call, output.text, outcome)

        match asked.tool:
            case "exec":
                yield from self._script(asked, given)
            case "wait":
                if script := self._cells.pop(_argument(asked, "cell_id"), None):
                    yield from self._script(script, given)
            case "update_plan" if outcome == "ok":
                yield from _todos(asked.arguments)
            case _ if outcome != "refused" and not is_told:
                if asked.tool == "apply_patch" and output.text.startswith(_PATCHED):
                    self._end(call, outcome)
                    yield from patch_edits(call, asked.arguments, asked.folder)
                if output.is_framed or not _NOT_STARTED.match(text):
                    yield from self._printed(asked, output)

    def command_ended(self, event: Record) -> Iterator[Event]:
        call = event.get("call_id") or event["id"]
        started = self._processes.pop(str(event.get("process_id")), None)
        if call in self._ended or event.get("source") in ("user_shell", "unified_exec_interaction"):
            return
        command = _command_line(event["command"])
        if event.get("status") == "declined":
            self._end(call, "refused")
            if call not in self._awaited:
                yield Call(call, "exec_command", as_json({"cmd": command}), command=command)
                yield Result(call, "", "refused")
            return
        folder = unquote(re.sub(r"^file://(?:/(?=[A-Za-z]:))?", "", event.get("cwd") or ""))
        asked = started or self._awaited.get(call) or _Asked(call, "", None, command, folder)
        text = event.get("aggregated_output") or event.get("stdout") or ""
        if asked.command:
            yield from self._printed(asked, Output(text, event.get("exit_code")))

    def patch_ended(self, event: Record) -> Iterator[Event]:
        call = event.get("call_id") or event["id"]
        if call not in self._ended and event.get("changes"):
            self._end(call, outcome := _stated(event))
            if outcome == "ok":
                yield from reported_edits(call, event["changes"])

    def mcp_ended(self, event: Record) -> Iterator[Event]:
        call = event.get("call_id") or event["id"]
        result: Record = event.get("result") or {}
        answer = result.get("Ok") or result
        error = result.get("Err") or (event.get("error") or {}).get("message")
        outcome: Outcome = "failed" if error or answer.get("isError") else _stated(event)
        self._end(call, outcome)
        # Codex makes up ids like this one for what a script calls.
        if call.startswith("exec-"):
            asked = event.get("invocation") or event
            yield Call(call, asked["tool"], as_json(asked.get("arguments") or {}), asked["server"])
            yield Result(call, error or text_of(answer.get("content")), outcome)

    def _end(self, call: str, outcome: Outcome) -> None:
        remember(self._ended, call, outcome)

    def _printed(self, asked: _Asked, output: Output) -> Iterator[Event]:
        """Take what a command printed, when it was started or when the model looked again."""
        if asked.tool == "write_stdin":
            process = _argument(asked, "session_id")
            if process not in self._processes:
                return
            asked = self._processes.pop(process)
        if not asked.command:
            return
        text = output.text if asked.output in output.text else asked.output + output.text
        if output.process:
            asked.output = text[-_MOST_KEPT_OUTPUT:]
            remember(self._processes, output.process, asked)
            return
        self._end(asked.call, "failed" if output.exit else "ok")
        events = list(ran(asked.call, asked.command, output.exit, text))
        yield from events
        # Codex notes the branch only when a thread starts. After that, git's words are all we have.
        is_here = asked.folder.replace("\\", "/") in ("", ".", self.cwd.replace("\\", "/"))
        if is_here and "git " in asked.command and not _ELSEWHERE.search(asked.command):
            branches = ["".join(names) for names in _SWITCHED.findall(text)]
            branches = branches or [each.branch for each in events if isinstance(each, Commit)]
            if branches:
                yield Place(branch=branches[-1])

    def _script(self, script: _Asked, given: object) -> Iterator[Event]:
        blocks = [text_of([block]) for block in (given if isinstance(given, list) else [given])]
        if cell := _YIELDED.match(blocks[0]):
            remember(self._cells, cell[1], script)
            return
        if self.hears_of_commands and "update_plan" not in script.arguments:
            return
        has_finished = blocks[0].startswith("Script completed")
        blocks[0] = blocks[0].partition("Output:\n")[2]
        steps = [
            _asked(f"{script.call}/{number}", tool, arguments)
            for number, (tool, arguments) in enumerate(tool_calls(script.arguments))
        ]
        for step in steps:
            if step.tool == "update_plan" and has_finished:
                yield from _todos(step.arguments)
        if not self.hears_of_commands:
            shells = [step for step in steps if step.tool in (*_SHELLS, "write_stdin")]
            yield from self._script_commands(shells, blocks, has_finished=has_finished)

    def _script_commands(
        self, steps: list[_Asked], blocks: list[str], *, has_finished: bool
    ) -> Iterator[Event]:
        """A script prints what it likes, so statuses are known only if it printed every result."""
        outputs = [output for output in map(read_output, blocks) if output.is_framed]
        if len(outputs) != len(steps):
            if not has_finished:
                return
            # Given to one command only, or each would claim the same commits.
            reader = next((step for step in steps if "commit" in step.command), None)
            reader = reader or next((step for step in steps if "git " in step.command), None)
            printed = "\n".join(read_output(block).text for block in blocks)
            outputs = [Output(printed if step is reader else "") for step in steps]
        for step, output in zip(steps, outputs, strict=True):
            if step.command and output.process:
                yield Call(step.call, step.tool, as_json(step.arguments), command=step.command)
            yield from self._printed(step, output)


def _server_and_tool(item: Record) -> tuple[str, str]:
    name, namespace = item.get("name", "local_shell"), item.get("namespace") or ""
    if namespace.startswith("mcp__"):
        return namespace.removeprefix("mcp__").removesuffix("__"), name
    # Before there were namespaces, and earlier still without the prefix.
    server, separator, tool = name.removeprefix("mcp__").partition("__")
    return (server, tool) if separator else ("", name)


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except (ValueError, TypeError):
        return arguments


def _asked(call: str, tool: str, arguments: Any) -> _Asked:
    fields = arguments if isinstance(arguments, dict) else {}
    if tool in _SHELLS:
        command = _command_line(fields.get("cmd") or fields.get("command"))
        folder = str(fields.get("workdir") or fields.get("working_directory") or "")
        if (inner := patched_folder(command)) is not None:
            # Past the end of the patch and of its here-document, there may be real commands.
            goes_on = len(command.rpartition("*** End Patch")[2].split()) > 1
            folder = within(folder, inner)
            return _Asked(call, "apply_patch", command, command if goes_on else "", folder)
        return _Asked(call, tool, arguments, command, folder)
    if tool in ("apply_patch", "exec"):
        return _Asked(call, tool, text_of(fields.get("input", arguments)))
    return _Asked(call, tool, arguments if tool in ("update_plan", "write_stdin", "wait") else None)


def _argument(asked: _Asked, name: str) -> str:
    return str(asked.arguments.get(name)) if isinstance(asked.arguments, dict) else ""


def _command_line(command: object) -> str:
    match command:
        case str():
            return command
        case ["apply_patch" | "applypatch", str(patch)]:
            return f"apply_patch {patch}"
        case [str(shell), *_, str(flag), str(script)] if flag.lower() in _SCRIPT_FLAGS and (
            re.search(r"(?:sh|shell|cmd)(?:\.exe)?$", shell)
        ):
            return script
        case list():
            return shlex.join(map(str, command))
    return ""


def _outcome(tool: str, output: Output) -> Outcome:
    if output.is_framed and output.exit is not None:
        return "failed" if output.exit else "ok"
    if _REFUSAL.match(output.text) and not output.is_framed:
        return "refused"
    if tool == "apply_patch":
        return "ok" if output.text.startswith(_PATCHED) else "failed"
    return "failed" if _NOT_STARTED.match(output.text) and not output.is_framed else "ok"


def _stated(event: Record) -> Outcome:
    if event.get("status") == "declined":
        return "refused"
    return "failed" if event.get("status") == "failed" or event.get("success") is False else "ok"


def _todos(arguments: object) -> Iterator[Todos]:
    plan = arguments.get("plan") if isinstance(arguments, dict) else None
    if isinstance(plan, list) and all(isinstance(each, dict) and each.get("step") for each in plan):
        yield Todos(
            tuple(Todo(str(each["step"]), todo_status(each.get("status"))) for each in plan)
        )
