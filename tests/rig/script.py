"""What a person and a model do, in words that no client owns. Paths are relative to the repo."""

import shlex
from dataclasses import dataclass


@dataclass(frozen=True)
class Say:
    """The model's words. They end the turn if last, and otherwise go with the next tool call."""

    text: str


@dataclass(frozen=True)
class Write:
    path: str
    content: str


@dataclass(frozen=True)
class Edit:
    """Replaces whole lines, given without the final newline. It `fails` if `old` is not there."""

    path: str
    old: str
    new: str
    fails: bool = False


@dataclass(frozen=True)
class Run:
    command: str
    exit_code: int = 0
    # The subject of the commit that the command makes.
    commits: str | None = None


@dataclass(frozen=True)
class Todos:
    done: tuple[str, ...]
    open: tuple[str, ...]


@dataclass(frozen=True)
class Mcp:
    server: str
    tool: str
    arguments: dict


@dataclass(frozen=True)
class Delegate:
    """Starts a subagent and waits for it."""

    brief: str
    steps: tuple


def commit(subject):
    return Run(f"git add -A && git commit -m {shlex.quote(subject)}", commits=subject)


@dataclass(frozen=True)
class Start:
    """The first turn of a new session. `session` is a label for later scenes to refer to."""

    session: str
    prompt: str
    steps: tuple


@dataclass(frozen=True)
class Resume:
    session: str
    prompt: str
    steps: tuple


@dataclass(frozen=True)
class Fork:
    session: str
    parent: str
    prompt: str
    steps: tuple


@dataclass(frozen=True)
class Compact:
    session: str
    summary: str
