"""Where each agent keeps its hooks, and the entries that make it run `pensieve hook`.

An event is left out where the agent is not documented to take context from it. `stop` is only for
agents whose sessions are kept, and `end` for those whose sessions are journaled. Windsurf is
missing because its hooks can block, but add nothing.
"""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pensieve.agents.hosts import HOSTS, Machine
from pensieve.core.quoting import shell_line

AFTER_EDIT = "Pensieve found existing code"
"""How the `edit` hook's text begins. Qwen Code stores it unmarked, as part of the tool's result."""

_SECONDS = 10
"""When the agent gives up on a hook that has not even started. Ours has a far shorter deadline."""

_HOOK = r"hook +(?:start|prompt|edit|stop|end) +--agent[ =]+\w+"
_OURS = re.compile(rf"""(?<![\w.-])pensieve(?:\.exe)?['"]? (?:.* )?{_HOOK}""")
_WORD = r"""(?:[^\s'"`;&|<>()]|'[^']*'|"[^"`()]*")+"""
_PLAIN = re.compile(
    rf"(?:& )?(?P<program>{_WORD})(?P<module>(?: -P)? -m pensieve)?"
    rf"(?: +--(?:data|port)[ =]{_WORD})* +{_HOOK}(?: *\|\| *true)?"
)
_PROGRAM = re.compile(r"""(?:^|[/\\'"])pensieve(?:\.exe)?['"]?$""")


@dataclass(frozen=True, slots=True)
class Trigger:
    name: str
    """What the agent calls the event."""
    matcher: str = ""
    handler: Mapping[str, Any] = field(default_factory=dict)
    """What differs from the agent's other handlers."""


@dataclass(frozen=True, slots=True)
class Entry:
    event: str
    """`start`, `prompt`, `edit`, `stop` or `end`."""
    path: tuple[str, ...]
    """The keys that lead to a list."""
    value: dict[str, Any]
    """What to append to that list."""


@dataclass(frozen=True, slots=True)
class HookFile:
    agent: str
    """Its name after `--agent`."""
    file: str
    """Within the agent's config folder, unless it starts with `~/`."""
    triggers: Mapping[str, Trigger]
    handler: Mapping[str, Any]
    """What goes beside the command."""
    is_grouped: bool = True
    """Whether commands are in a list of their own, beside the matcher."""
    windows_shell: str = "powershell"
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Keys that the file needs at its top, to be added if it lacks them."""
    note: str = ""
    """What the user must do before the hooks run."""

    def path(self, machine: Machine) -> Path:
        if self.file.startswith("~/"):
            return machine.home / self.file[2:]
        return HOSTS[self.agent].places(machine).folder / self.file

    def entries(self, words: Sequence[str], platform: str = sys.platform) -> list[Entry]:
        """`words` run Pensieve, as `/bin/pensieve` or `python -m pensieve --data D` do."""
        if platform != "win32" or self.windows_shell == "bash":
            return self.entries_for_line(shlex.join(words))
        line = shell_line(words, platform=platform)
        # PowerShell takes a quoted program for a string, unless it is told to call it.
        program = f"& {line}" if line.startswith("'") else line
        # Qwen Code would choose cmd, which quotes in another way.
        shell = {"shell": "powershell"} if self.windows_shell == "cmd" else {}
        return [self._entry(event, program, "", shell) for event in self.triggers]

    def entries_for_line(self, line: str) -> list[Entry]:
        """The same from a line for a POSIX shell, which may hold variables."""
        # Status 2 blocks the agent, and a broken or older install might exit with it.
        return [self._entry(event, line, " || true", {}) for event in self.triggers]

    def _entry(self, event: str, program: str, ending: str, more: Mapping[str, str]) -> Entry:
        trigger = self.triggers[event]
        command = f"{program} hook {event} --agent {self.agent}{ending}"
        handler = {"type": "command", "command": command, **self.handler, **more}
        handler |= trigger.handler
        matcher = {"matcher": trigger.matcher} if trigger.matcher else {}
        value = matcher | ({"hooks": [handler]} if self.is_grouped else handler)
        return Entry(event, ("hooks", trigger.name), value)


def _like_claude(edit_tools: str) -> dict[str, Trigger]:
    return {
        "start": Trigger("SessionStart"),
        "prompt": Trigger("UserPromptSubmit"),
        "edit": Trigger("PostToolUse", edit_tools),
        "stop": Trigger("Stop"),
    }


_ENDING = {"end": Trigger("SessionEnd", handler={"timeout": 3})}
"""The agent is on its way out, and Codex allows no longer."""

HOOK_FILES = {
    hooks.agent: hooks
    for hooks in (
        HookFile(
            "claude",
            "settings.json",
            _like_claude("Edit|MultiEdit|Write") | _ENDING,
            {"timeout": _SECONDS},
            windows_shell="bash",
        ),
        HookFile(
            "codex",
            "hooks.json",
            _like_claude("apply_patch") | _ENDING,
            {"timeout": _SECONDS},
            note="Codex runs new hooks only once you trust them: type /hooks in Codex.",
        ),
        HookFile(
            "gemini",
            "settings.json",
            {
                "start": Trigger("SessionStart"),
                "prompt": Trigger("BeforeAgent"),
                "edit": Trigger("AfterTool", "^(write_file|replace)$"),
                "stop": Trigger("AfterAgent"),
            },
            {"name": "pensieve", "timeout": _SECONDS * 1000},
        ),
        HookFile(
            "qwen",
            "settings.json",
            _like_claude("^(write_file|edit)$"),
            # Older versions count milliseconds, and newer ones still do so from 1,000 up.
            {"name": "pensieve", "timeout": _SECONDS * 1000},
            windows_shell="cmd",
        ),
        HookFile(
            "cursor",
            "hooks.json",
            {"start": Trigger("sessionStart"), "edit": Trigger("postToolUse", "Write")},
            {"timeout": _SECONDS},
            is_grouped=False,
            extras={"version": 1},
        ),
        HookFile(
            "vscode",
            "~/.copilot/hooks/pensieve.json",
            # It has no matchers, so `edit` hears of every tool.
            {"start": Trigger("SessionStart"), "edit": Trigger("PostToolUse")},
            {"timeout": _SECONDS},
            is_grouped=False,
        ),
    )
}


def is_ours(value: object, *, plainly: bool = False) -> bool:
    """Tell whether each command in an item of an event's list runs `pensieve hook`.

    With `plainly` it must do nothing else: only such a command can be replaced without loss.
    """
    if not isinstance(value, Mapping):
        return False
    if isinstance(handlers := value.get("hooks"), list):
        return bool(handlers) and all(is_ours(each, plainly=plainly) for each in handlers)
    if not isinstance(command := value.get("command"), str):
        return False
    if not plainly:
        return bool(_OURS.search(command))
    match = _PLAIN.fullmatch(command.strip())
    return bool(match and (match["module"] or _PROGRAM.search(match["program"])))


def ours_in(values: Sequence[object], *, plainly: bool = False) -> list[tuple[int | str, ...]]:
    """Return where our entries are in an event's list: `(2,)`, or `(2, "hooks", 0)` for a command
    in a group to which the user has added another."""
    found: list[tuple[int | str, ...]] = []
    for index, value in enumerate(values):
        if is_ours(value, plainly=plainly):
            found.append((index,))
        elif isinstance(value, Mapping) and isinstance(handlers := value.get("hooks"), list):
            found += [(index, "hooks", *inner) for inner in ours_in(handlers, plainly=plainly)]
    return found
