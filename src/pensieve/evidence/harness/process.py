"""The agent's own process: the hook's parent, past the shell that started the hook."""

import json
import os
import re
import sys
from collections.abc import Mapping
from typing import NamedTuple

from pensieve.core.lossless import as_text
from pensieve.core.paths import ancestors
from pensieve.evidence.harness.harnesses import Harness

_BETWEEN = re.compile(r"(?:(?:ba|da|a|z|k|fi)?sh|busybox|cmd|powershell|pwsh|pensieve)(?:\.exe)?")
_INTERPRETER = re.compile(r"(?:node|bun|python[\d.]*)(?:\.exe)?")
_VERSION = re.compile(r"\d+\.\d+\.\d+[\w.+-]{0,40}")
_MOST_HOPS = 7 if sys.platform == "win32" else 4
"""There Python, `pensieve.exe` and Git's bash each start through a launcher."""


class Process(NamedTuple):
    pid: int
    program: str
    """Its file, or its script's."""
    arguments: list[str]


def find_process(harness: Harness) -> Process | None:
    """None if something else has run the hook."""
    pid = os.getppid()
    for _ in range(_MOST_HOPS):
        try:
            parent, file, words = _describe(pid)
        except Exception:
            return None
        name, *arguments = words or [""]
        if _INTERPRETER.fullmatch(os.path.basename(name)) and arguments:
            name, *arguments = arguments
            file = os.path.realpath(name)
        if os.path.basename(name).startswith(harness.program) or _is_within(file, harness):
            return Process(pid, file, arguments)
        if not _BETWEEN.fullmatch(os.path.basename(file).lower()):
            return None
        pid = parent
    return None


def _is_within(file: str, harness: Harness) -> bool:
    """As `claude/versions/2.1.0` or `claude-code/cli.js` are."""
    return not {harness.name, harness.program}.isdisjoint(file.split(os.sep)[-3:])


def _describe(pid: int) -> tuple[int, str, list[str]]:
    if sys.platform != "linux":
        import psutil

        process = psutil.Process(pid)
        return process.ppid(), process.exe(), process.cmdline()
    with open(f"/proc/{pid}/stat", "rb") as file:
        parent = int(file.read().rpartition(b")")[2].split()[1])
    with open(f"/proc/{pid}/cmdline", "rb") as file:
        words = as_text(file.read()).removesuffix("\0").split("\0")
    try:
        return parent, os.readlink(f"/proc/{pid}/exe").removesuffix(" (deleted)"), words
    except PermissionError:
        # Codex shields its process from others of the same user.
        return parent, words[0], words


def version_of(harness: Harness, process: Process, environ: Mapping[str, str]) -> str | None:
    """From what it says and from its files, since running it would take too long."""
    if said := re.match(rf"{harness.name}_(\d+-\d+-\d+)_", environ.get("AI_AGENT", "")):
        return said[1].replace("-", ".")
    for path in ancestors(process.program)[:4]:
        if _VERSION.fullmatch(name := os.path.basename(path)):
            return name
        for manifest in (f"{harness.name}-package.json", "package.json"):
            try:
                with open(os.path.join(path, manifest), "rb") as file:
                    package = json.load(file)
                if harness.program in package.get("name", manifest):
                    return str(package["version"])[:60]
            except (OSError, ValueError, LookupError, TypeError, AttributeError):
                continue
    return None
