"""What sets each agent apart. Pi's extension sends its events in the shape of the others' hooks."""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

Input = dict[str, Any]
Step = Literal[
    "start", "prompt", "call", "asked", "result", "batch", "exchange", "rest", "child", "end"
]
"""`rest` is the end of a turn, and `child` that of a subagent."""

_TAIL_BYTES = 4 * 1024 * 1024
_OBSERVED = ("session", "transcript", "tool-call", "patch", "commit-evidence", "derivation")
_EXIT = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,9})\b")


class Outcome(NamedTuple):
    succeeded: bool | None
    exit_status: int | None = None


class Harness(NamedTuple):
    name: str
    label: str
    program: str
    events: Mapping[str, Step]
    observes: tuple[str, ...]
    command_tools: tuple[str, ...]
    edit_tools: tuple[str, ...]
    outcome: Callable[[Input], Outcome]
    folder: str
    """Its settings, within a home or a project."""
    folder_variable: str
    file: str
    """What runs the hook, within that folder."""
    home_folder: str = ""
    """Where it differs from `folder`."""


def _stated(text: object) -> int | None:
    found = _EXIT.match(text) if isinstance(text, str) else None
    return int(found[1]) if found else None


def _of_claude(given: Input) -> Outcome:
    response = given.get("tool_response")
    if "error" in given or (isinstance(response, str) and response.startswith("Error: ")):
        return Outcome(False, _stated(given.get("error", response)))
    if not isinstance(response, dict):
        return Outcome(True)
    # A command that was sent to the background has only begun.
    return Outcome(None if response.get("backgroundTaskId") else not response.get("interrupted"))


def _of_codex(given: Input) -> Outcome:
    response = given.get("tool_response")
    if isinstance(response, dict):
        return Outcome(not response.get("isError"))
    status = _logged_status(given) if given.get("tool_name") == "Bash" else _stated(response)
    return Outcome(None if status is None else status == 0, status)


def _logged_status(given: Input) -> int | None:
    """Codex tells a hook a command's output, and only its transcript how the command ended."""
    try:
        with open(given["transcript_path"], "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
            tail = file.read(_TAIL_BYTES)
        # Within a command's output these quotes would be escaped, so it cannot pose as this line.
        at = tail.rindex(b'"id":%b' % json.dumps(given["tool_use_id"]).encode())
        line = tail[tail.rfind(b"\n", 0, at) + 1 : tail.index(b"\n", at)]
        status = json.loads(line)["payload"]["item"]["exit_code"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return status if isinstance(status, int) else None


def _of_pi(given: Input) -> Outcome:
    return Outcome(not given.get("is_error"))


_HOOKS: dict[str, Step] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "call",
    "PermissionRequest": "asked",
    "PostToolUse": "result",
    "SubagentStop": "child",
    "Stop": "rest",
    "SessionEnd": "end",
}

HARNESSES = {
    harness.name: harness
    for harness in (
        Harness(
            "claude-code",
            "Claude Code",
            "claude",
            # Only the batch tells of a call that was refused.
            _HOOKS | {"PostToolUseFailure": "result", "PostToolBatch": "batch"},
            (*_OBSERVED, "approval"),
            command_tools=("Bash", "PowerShell"),
            edit_tools=("Edit", "MultiEdit", "Write", "NotebookEdit"),
            outcome=_of_claude,
            folder=".claude",
            folder_variable="CLAUDE_CONFIG_DIR",
            file="settings.json",
        ),
        Harness(
            "codex",
            "Codex",
            "codex",
            _HOOKS,
            (*_OBSERVED, "approval"),
            command_tools=("Bash",),
            edit_tools=("apply_patch",),
            outcome=_of_codex,
            folder=".codex",
            folder_variable="CODEX_HOME",
            file="hooks.json",
        ),
        Harness(
            "pi",
            "Pi",
            "pi",
            {
                "session_start": "start",
                "input": "prompt",
                "tool_execution_start": "call",
                "tool_execution_end": "result",
                "before_provider_request": "exchange",
                "agent_end": "rest",
                "session_shutdown": "end",
            },
            (*_OBSERVED, "model-exchange"),
            command_tools=("bash", "powershell"),
            edit_tools=("edit", "write"),
            outcome=_of_pi,
            folder=".pi",
            folder_variable="PI_CODING_AGENT_DIR",
            file="extensions/pensieve-evidence/command.json",
            home_folder=".pi/agent",
        ),
    )
}


def command_in(harness: Harness, tool: str, given: object) -> str | None:
    """None for a tool that is no shell."""
    command = given.get("command") if isinstance(given, dict) else None
    return command if tool in harness.command_tools and isinstance(command, str) else None
