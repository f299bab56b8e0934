"""The command by which an agent starts this install of Pensieve."""

import os
import re
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pensieve.core.paths import DEFAULT_PORT, DataFolder

_PROGRAM = re.compile(r"(?:^|[/\\])pensieve(?:\.exe)?$")
_MODULE = ("-P", "-m", "pensieve")


@dataclass(frozen=True, slots=True)
class Command:
    program: tuple[str, ...]
    options: tuple[str, ...]

    @property
    def words(self) -> tuple[str, ...]:
        return (*self.program, *self.options)

    def server(self) -> dict[str, Any]:
        return {"command": self.program[0], "args": [*self.program[1:], "mcp", *self.options]}


def command_for(data: DataFolder, port: int, home: Path) -> Command:
    """A desktop app has neither the user's PATH nor their variables, so it is all spelt out."""
    is_usual = data.path == os.path.realpath(home / ".pensieve")
    options = [] if is_usual else ["--data", data.path]
    options += [] if port == DEFAULT_PORT else ["--port", str(port)]
    return Command(_program(home), tuple(options))


def _program(home: Path) -> tuple[str, ...]:
    name = "pensieve.exe" if sys.platform == "win32" else "pensieve"
    script = Path(os.path.abspath(sysconfig.get_path("scripts")), name)
    if not script.exists():
        return (os.path.abspath(sys.executable), *_MODULE)
    # The installer's link outlives the environment that it leads to.
    link = home / ".local" / "bin" / name
    return (str(link if os.path.realpath(link) == os.path.realpath(script) else script),)


def is_plain_server(entry: object) -> bool:
    """Tell whether an entry runs some install's `pensieve mcp`, and holds no other choice."""
    if not isinstance(entry, dict) or entry.keys() - {"type", "command", "args", "toolExposure"}:
        return False
    if not isinstance(words := entry.get("args"), list):
        return False
    if tuple(words[: len(_MODULE)]) == _MODULE:
        words = words[len(_MODULE) :]
    elif not _PROGRAM.search(str(entry.get("command"))):
        return False
    return words[:1] == ["mcp"] and all(flag in ("--data", "--port") for flag in words[1::2])
