"""Reads a command's output and exit status from the forms in which Codex shows them to a model."""

import json
import re
from typing import NamedTuple

_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Original token count|Total output lines): .*+\n"
    r"|Process (?:exited|running) with .*+\n)++Output:\n?"
)
_EXIT = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,10})")
_PROCESS = re.compile(r"running with session ID (\w++)")
_SANDBOX_EXIT = re.compile(r"failed in sandbox .*?exit code: (-?\d{1,10})")


class Output(NamedTuple):
    text: str
    exit: int | None = None
    process: str = ""
    """What the model calls a command that is still running."""
    is_framed: bool = False
    """False for bare text, such as a complaint that the command could not be started."""


def read_output(text: str) -> Output:
    if header := _HEADER.match(text):
        body = text[header.end() :]
        if process := _PROCESS.search(header[0]):
            return Output(body, None, process[1], is_framed=True)
        if status := _EXIT.search(header[0]):
            return Output(body, int(status[1]), is_framed=True)
        # A patch sent as a command has its own frame inside this one.
        return read_output(body)._replace(is_framed=True)
    if denied := _SANDBOX_EXIT.match(text):
        return Output(text, int(denied[1]), is_framed=True)
    match _as_object(text):
        case {"output": str(body), "metadata": {"exit_code": int(code)}}:
            return Output(body, code, is_framed=True)
        case {"output": str(body), "exit_code": int(code)}:
            return Output(body, code, is_framed=True)
        case {"output": str(body), "session_id": int(number)}:
            return Output(body, None, str(number), is_framed=True)
    return Output(text)


def _as_object(text: str) -> object:
    try:
        return json.loads(text) if text.startswith("{") else None
    except ValueError:
        return None
