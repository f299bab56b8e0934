"""What happens in a session, in the same words for every agent.

A parser yields these in order. It leaves out `time`, which is the record's, and it leaves out
whatever the client injected: instructions, reminders, hook output and attached files.
"""

from typing import Literal

from msgspec import Struct

Relation = Literal["fork", "subagent"]
PromptKind = Literal["typed", "slash", "shell", "brief"]
Outcome = Literal["ok", "failed", "refused"]
TodoStatus = Literal["pending", "in_progress", "completed", "cancelled"]


class _Event(Struct, tag=True, array_like=True, kw_only=True, gc=False):
    time: float = 0.0


class Identity(_Event):
    """Whose transcript this is. The first `id` wins, and the last `parent`."""

    id: str = ""
    parent: str = ""
    relation: Relation | None = None


class Inherited(_Event):
    """Every turn so far was copied from the parent. Yield it after each copy, or after the last."""


class Place(_Event):
    """Where the agent works from here on. An empty field has not changed."""

    cwd: str = ""
    branch: str = ""
    remote: str = ""


class Title(_Event):
    text: str
    by_person: bool = False


class Prompt(_Event):
    """Opens a turn.

    `typed` is the person's words, `slash` their `/command args`, `shell` a command that they ran
    themselves, and `brief` what another agent asked of this one.
    """

    text: str
    kind: PromptKind = "typed"
    id: str = ""
    """The record's own id, if a fork's copy keeps it. Copies are then recognised unmarked."""


class Reply(_Event):
    text: str


class Thinking(_Event):
    text: str


class Call(_Event):
    id: str
    tool: str
    input: str
    """The arguments as JSON, or as they are if the tool takes free text."""
    server: str = ""
    """The MCP server. `tool` is then the name that the server knows."""
    command: str = ""
    """For a shell tool, what it was asked to run."""


class Result(_Event):
    call: str
    text: str
    outcome: Outcome = "ok"
    is_recall: bool = False
    """It came from Pensieve, so it repeats what is known. Parsers leave this alone."""


class Edit(_Event):
    """A change that was really made. One that failed or was refused is only a call."""

    call: str
    path: str
    """A relative one is completed from the current `Place`."""
    kind: Literal["write", "replace", "patch", "delete"]
    new: str = ""
    """The whole file for `write`, what took the place of `old` for `replace`, else added lines."""
    old: str = ""
    diff: str = ""
    """Hunks of a unified diff, where the transcript has them."""
    moved_to: str = ""


class Command(_Event):
    """A command that the agent ran. Make these with `shell.ran`, which also finds the commits."""

    call: str
    text: str
    exit: int | None = None


class Commit(_Event):
    sha: str
    """As git printed it, so usually short. Empty if git was told to be quiet."""
    subject: str
    branch: str = ""


class Todo(Struct, array_like=True, frozen=True):
    text: str
    status: TodoStatus


class Todos(_Event):
    """The whole list, each time that it changes."""

    items: tuple[Todo, ...]


class Usage(_Event):
    """The tokens of one model response. `input` leaves out what the two cache counts hold."""

    model: str
    input: int = 0
    output: int = 0
    """With reasoning."""
    cache_read: int = 0
    cache_write: int = 0
    id: str = ""
    """The response's id. When one comes again soon, its highest figures count, once."""


class Compaction(_Event):
    summary: str = ""


class Notice(_Event):
    """What the client said, not the model: an interruption, an API error, a rewind."""

    text: str


class Unknown(_Event):
    """A record of a type that the parser does not know. These are counted."""

    name: str


Event = (
    Identity
    | Inherited
    | Place
    | Title
    | Prompt
    | Reply
    | Thinking
    | Call
    | Result
    | Edit
    | Command
    | Commit
    | Todos
    | Usage
    | Compaction
    | Notice
    | Unknown
)
