"""What happens in a generated session, in words that every agent's writer understands."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Read(NamedTuple):
    path: str
    content: str


class Hunk(NamedTuple):
    old_start: int
    new_start: int
    lines: list[str]
    """Each begins with its sign."""

    def count(self, sign: str) -> int:
        return sum(line[0] in (" ", sign) for line in self.lines)

    def __str__(self) -> str:
        sides = f"-{self.old_start},{self.count('-')} +{self.new_start},{self.count('+')}"
        return "\n".join([f"@@ {sides} @@", *self.lines, ""])


class Write(NamedTuple):
    path: str
    content: str
    original: str | None = None
    """What it is written over, which `hunks` turn into it."""
    hunks: tuple[Hunk, ...] = ()


class Edit(NamedTuple):
    path: str
    old: str
    new: str
    line: int
    original: str
    diff: tuple[Hunk, ...] = ()
    """Needed unless `old` is one whole line."""

    @property
    def hunks(self) -> tuple[Hunk, ...]:
        lines = [f"-{self.old}", *(f"+{line}" for line in self.new.split("\n"))]
        return self.diff or (Hunk(self.line, self.line, lines),)

    @property
    def hunk(self) -> str:
        return "".join(map(str, self.hunks))


class Shell(NamedTuple):
    command: str
    output: str
    exit: int = 0
    commit: str = ""


class Todos(NamedTuple):
    items: list[tuple[str, str]]
    """Each text with its status."""


class Mcp(NamedTuple):
    server: str
    tool: str
    arguments: dict[str, str]
    output: str


class Delegate(NamedTuple):
    agent_id: str
    title: str
    brief: str
    report: str


Action = Read | Write | Edit | Shell | Todos | Mcp | Delegate


@dataclass
class Tokens:
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def add(self, other: "Tokens") -> None:
        self.input += other.input
        self.output += other.output
        self.cache_read += other.cache_read
        self.cache_write += other.cache_write

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


class Response(NamedTuple):
    thinking: str
    words: str
    action: Action | None
    tokens: Tokens


class Commit(NamedTuple):
    sha: str
    subject: str
    is_in_history: bool
    """Otherwise it stands for one that was amended or rebased away."""


@dataclass
class SessionFacts:
    """What a session did itself: a fork's facts leave out what it inherited."""

    agent: str
    id: str
    path: str
    cwd: str
    subject: str
    question: str
    rare_word: str
    """In this session's first prompt, and elsewhere only in a fork's copy or a parent's brief."""
    parent: str | None = None
    relation: str | None = None
    task_prompt: str | None = None
    prompts: list[str] = field(default_factory=list)
    last_words: str = ""
    files_edited: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    exits: list[int] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    open_todos: list[str] = field(default_factory=list)
    mcp_calls: list[str] = field(default_factory=list)
    compactions: int = 0
    tokens: Tokens = field(default_factory=Tokens)

    def note(self, response: Response) -> None:
        self.tokens.add(response.tokens)
        self.last_words = response.words or self.last_words
        match action := response.action:
            case Write() | Edit() if action.path not in self.files_edited:
                self.files_edited.append(action.path)
            case Shell():
                self.commands.append(action.command)
                self.exits.append(action.exit)
            case Todos():
                self.open_todos = [text for text, status in action.items if status != "completed"]
            case Mcp():
                self.mcp_calls.append(f"{action.server}/{action.tool}")
