"""The facts of a session, gathered from its events."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pensieve.sources.transcripts import events as ev


@dataclass(slots=True)
class Tokens:
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def add(self, other: "Tokens | ev.Usage") -> None:
        self.input += other.input
        self.output += other.output
        self.cache_read += other.cache_read
        self.cache_write += other.cache_write


@dataclass(frozen=True, slots=True)
class Run:
    command: str
    exit: int | None
    """None if the transcript does not say, as for a command that was left running."""
    turn: int


@dataclass(frozen=True, slots=True)
class CommitMade:
    sha: str
    subject: str
    branch: str | None
    turn: int


@dataclass(frozen=True, slots=True)
class TodoItem:
    text: str
    status: ev.TodoStatus


@dataclass(frozen=True, slots=True)
class Visit:
    cwd: str | None
    branch: str | None
    turn: int


@dataclass
class Facts:
    """What a session did itself. The turns that it inherited add only to `inherited_prompts`."""

    prompts: list[str] = field(default_factory=list)
    inherited_prompts: list[str] = field(default_factory=list)
    task_prompt: str | None = None
    """For a subagent, what its parent asked."""
    last_words: str | None = None
    files_edited: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    """The same commands, each with its exit status."""
    rejected_commands: list[str] = field(default_factory=list)
    user_shell_commands: list[str] = field(default_factory=list)
    slash_commands: list[str] = field(default_factory=list)
    commits: list[CommitMade] = field(default_factory=list)
    todos: list[TodoItem] = field(default_factory=list)
    open_todos: list[str] = field(default_factory=list)
    mcp_calls: list[str] = field(default_factory=list)
    places: list[Visit] = field(default_factory=list)
    compactions: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    models: list[str] = field(default_factory=list)


def gather(
    events: Iterable[tuple[int, ev.Event]], inherited: int, commands_elsewhere: Iterable[str] = ()
) -> Facts:
    """Go through the events of each turn once, of which the first `inherited` turns are copies."""
    facts = Facts()
    files: dict[str, None] = {}
    # By call, in the order asked: results come back in any order, and some never do.
    runs: dict[str, list[Run]] = {}
    unanswered: dict[str, str] = {}
    for turn, event in events:
        if isinstance(event, ev.Place):
            visit = Visit(event.cwd or None, event.branch or None, max(turn, inherited + 1))
            if turn <= inherited:
                facts.places.clear()
            facts.places.append(visit)
        elif turn <= inherited:
            if isinstance(event, ev.Prompt) and event.kind == "typed":
                facts.inherited_prompts.append(event.text)
        elif isinstance(event, ev.Call):
            if event.server:
                facts.mcp_calls.append(f"{event.server}/{event.tool}")
            if event.command:
                runs[event.id], unanswered[event.id] = (
                    [Run(event.command, None, turn)],
                    event.command,
                )
        elif isinstance(event, ev.Result | ev.Command):
            call = event.call
            if command := unanswered.pop(call, None):
                runs[call] = []
                if isinstance(event, ev.Result) and event.outcome == "refused":
                    facts.rejected_commands.append(command)
            if isinstance(event, ev.Command):
                runs.setdefault(call, []).append(Run(event.text, event.exit, turn))
        elif isinstance(event, ev.Edit):
            files |= dict.fromkeys(filter(None, (event.path, event.moved_to)))
        else:
            _take(facts, turn, event)
    recorded = {command.partition(" ")[0] for command in facts.slash_commands}
    facts.slash_commands += [each for each in commands_elsewhere if each not in recorded]
    facts.files_edited = list(files)
    facts.runs = [run for each in runs.values() for run in each]
    facts.commands = [run.command for run in facts.runs]
    facts.open_todos = [t.text for t in facts.todos if t.status in ("pending", "in_progress")]
    return facts


def _take(facts: Facts, turn: int, event: ev.Event) -> None:
    match event:
        case ev.Prompt(kind="typed"):
            facts.prompts.append(event.text)
        case ev.Prompt(kind="slash"):
            facts.slash_commands.append(event.text)
        case ev.Prompt(kind="shell"):
            facts.user_shell_commands.append(event.text)
        case ev.Prompt(kind="brief"):
            facts.task_prompt = facts.task_prompt or event.text
        case ev.Reply():
            facts.last_words = event.text
        case ev.Commit():
            facts.commits.append(CommitMade(event.sha, event.subject, event.branch or None, turn))
        case ev.Todos():
            facts.todos = [TodoItem(todo.text, todo.status) for todo in event.items]
        case ev.Compaction():
            facts.compactions += 1
        case ev.Usage():
            facts.tokens.add(event)
            if event.model and event.model not in facts.models:
                facts.models.append(event.model)
