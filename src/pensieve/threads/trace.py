"""Boils a session's events down to what a thread needs. New turns are added without the old."""

import os
import re
from array import array
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from pensieve.core.paths import relative
from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.turns import one_line
from pensieve.threads.commands import Act, acts_of
from pensieve.threads.edits import Edit
from pensieve.threads.handoff.opening import request_in
from pensieve.threads.lines import NONE, Lines, Marks, ends_of, marks, negated
from pensieve.threads.links import Link, links_in_call, links_in_prompt, may_link
from pensieve.threads.shell.writes import edits_by
from pensieve.threads.trials import Trial, note_edit, note_run

_WORDS_CHARS, _REQUEST_CHARS, _QUESTION_CHARS = 1500, 500, 400
_MOST_TODOS = 20
_OF_NO_USE = (ev.Usage, ev.Thinking)
ASKING_TOOLS = ("askuserquestion", "request_user_input", "ask_user", "ask_user_question")
_QUESTION_ARGUMENT = re.compile(r'"question":\s*"((?:[^"\\]|\\.){1,400})"')
_WORKDIR = re.compile(r'"(?:workdir|dir_path|directory)":\s*"([^"\\]+)"')
_CREATED = re.compile(r"File created successfully|Successfully created and wrote")
_EVERYWHERE = re.compile(r'"(?:replace_all|allow_multiple)":\s*true|"expected_replacements"')
_SENTENCE_END = re.compile(r"(?<=[.!:?])\s+|(?<=[。？])|\n")
_OPTION = re.compile(r"\s*(?:[-*•]|\d+[.)]|[A-Da-d][.)])\s")
_CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*\?[^`\n]*`", re.DOTALL)


class Write(Struct, array_like=True, frozen=True, gc=False):
    time: float
    path: str
    cwd: str
    branch: str
    """That of `cwd`, which need not be the file's repo."""
    how: Literal["whole", "part", "delete", "undo"]
    """`undo` is a command that removed or restored the file."""
    added: bytes = b""
    removed: bytes = b""
    """The marks of earlier edits that this one undoes."""
    pieces: tuple[bytes, ...] = ()
    is_removal: bool = False


class Deed(Struct, array_like=True, frozen=True, gc=False):
    time: float
    kind: Literal["commit", "amend", "create", "push", "pull"]
    folder: str
    """Empty if the command went somewhere that cannot be told."""
    cwd: str
    branch: str
    name: str = ""
    """A commit's id as git printed it, or a pull request's URL."""
    subject: str = ""


class Ask(Struct, array_like=True, frozen=True, gc=False):
    time: float
    turn: int
    text: str


class Standing(Struct, array_like=True, gc=False):
    """Where a session stands after some turn."""

    cwd: str = ""
    branch: str = ""
    request: str = ""
    words: str = ""
    question: str = ""
    todos: tuple[str, ...] = ()
    is_mid_turn: bool = False


class Trace(Struct, gc=False):
    writes: list[Write] = field(default_factory=list)
    deeds: list[Deed] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    asks: list[Ask] = field(default_factory=list)
    standing: Standing = field(default_factory=Standing)
    turn: int = 1
    """The last one, which may yet grow, and is read again with the next events."""
    before: tuple[Standing, int, int, int, int] | None = None
    """The standing and the four lists' lengths as that turn began."""
    trials: list[Trial] = field(default_factory=list)


def _pack(found: Marks) -> bytes:
    return array("I", found).tobytes()


def unpack(packed: bytes) -> Marks:
    return frozenset(array("I", packed))


def extended(
    trace: Trace,
    events: Iterable[tuple[int, ev.Event]],
    inherited: int,
    on_edit: Callable[[Edit], object] = lambda _: None,
) -> Trace:
    """`events` start with turn `trace.turn`. Of inherited turns only the place counts."""
    standing, writes, deeds, links, asks = trace.before or (Standing(), 0, 0, 0, 0)
    kept = (trace.writes[:writes], trace.deeds[:deeds], trace.links[:links], trace.asks[:asks])
    trials = [each for each in trace.trials if each.turn < trace.turn]
    tracer = _Tracer(Trace(*kept, replace(standing), trace.turn, trace.before, trials), on_edit)
    for turn, event in events:
        tracer.reach(turn)
        if (turn > inherited and type(event) not in _OF_NO_USE) or type(event) is ev.Place:
            tracer.take(event)
    return tracer.finish()


def question_in(words: str) -> str:
    """Return the question that a reply ends on. Options may follow it, but no more prose."""
    paragraphs = _CODE.sub(" ", words[-_WORDS_CHARS:]).strip().split("\n\n")
    for paragraph in reversed(paragraphs):
        sentences = (
            each.strip(" *_#>-") for each in _SENTENCE_END.split(paragraph.replace("**", ""))
        )
        if asked := [each for each in sentences if each.rstrip(')"”').endswith(("?", "？"))]:
            return " ".join(asked)[-_QUESTION_CHARS:]
        if not _OPTION.match(paragraph):
            break
    return ""


class _Tracer:
    def __init__(self, trace: Trace, on_edit: Callable[[Edit], object]) -> None:
        self._trace, self._now, self._on_edit = trace, trace.standing, on_edit
        self._files: dict[str, str] = {}
        """What this turn wrote whole, which may be a script or a patch that it goes on to run."""
        self._calls: dict[str, ev.Call] = {}
        self._result = ev.Result("", "")
        self._commits: list[tuple[Literal["commit", "amend"], str]] = []
        self._reply: str | None = None
        self._diffed: str | None = None

    def reach(self, turn: int) -> None:
        if turn != (trace := self._trace).turn:
            self.finish()
            lengths = len(trace.writes), len(trace.deeds), len(trace.links), len(trace.asks)
            trace.turn, trace.before = turn, (replace(self._now), *lengths)
            self._calls.clear()
            self._files.clear()

    def finish(self) -> Trace:
        if self._reply is not None:
            self._now.question, self._reply = question_in(self._reply), None
        return self._trace

    def take(self, event: ev.Event) -> None:
        now = self._now
        match event:
            case ev.Call():
                now.is_mid_turn, now.question, self._reply = True, "", None
                self._calls[event.id] = event
                if event.tool.lower() in ASKING_TOOLS:
                    now.question = " ".join(_QUESTION_ARGUMENT.findall(event.input))
            case ev.Result():
                self._result = event
                if (call := self._calls.get(event.call)) and event.outcome == "ok":
                    if call.tool.lower() in ASKING_TOOLS:
                        now.question = ""
                    elif may_link(call) and not event.is_recall:
                        self._trace.links += links_in_call(call, event)
            case ev.Reply():
                cut = "…" if len(event.text) > _WORDS_CHARS else ""
                now.words, now.is_mid_turn = cut + event.text[-_WORDS_CHARS:], False
                self._reply = event.text
            case ev.Prompt(kind="typed" | "brief"):
                now.is_mid_turn, now.question = True, ""
                now.request = now.request or request_in(event.text)[:_REQUEST_CHARS]
                self._trace.asks.append(Ask(event.time, self._trace.turn, one_line(event.text)))
                self._trace.links += links_in_prompt(event)
            case ev.Edit():
                self._edit(event)
            case ev.Command():
                self._command(event)
            case ev.Commit():
                kind, folder = self._commits[0] if self._commits else ("commit", now.cwd)
                self._commits = self._commits[1:] or self._commits
                branch = event.branch or (now.branch if folder == now.cwd else "")
                deed = Deed(event.time, kind, folder, now.cwd, branch, event.sha, event.subject)
                self._trace.deeds.append(deed)
            case ev.Place():
                now.cwd, now.branch = event.cwd or now.cwd, event.branch or now.branch
            case ev.Todos():
                left = (t.text for t in event.items if t.status in ("pending", "in_progress"))
                now.todos = tuple(map(one_line, left))[:_MOST_TODOS]
            case ev.Notice():
                now.is_mid_turn = False

    def _edit(self, event: ev.Edit) -> None:
        if event.call == self._diffed and event.kind == "replace" and not event.diff:
            return  # The first of a call's edits had the diff of them all.
        self._diffed = event.call if event.diff else self._diffed
        call, result = self._calls.get(event.call), self._result
        edit = Edit(
            *(event.path, event.kind, event.new, event.old, event.diff, event.moved_to),
            is_everywhere=event.kind == "replace" and bool(call and _EVERYWHERE.search(call.input)),
            is_creation=result.call == event.call and bool(_CREATED.match(result.text)),
        )
        self._tell(edit, event)
        self._mark(edit, event.time)

    def _tell(self, edit: Edit, event: ev.Edit | ev.Command) -> None:
        if edit.kind == "write":
            self._files[edit.path] = edit.new
        note_edit(self._trace.trials, edit, event.time, self._trace.turn)
        now, asked = self._now, self._calls.get(event.call, event)
        where = {"turn": self._trace.turn, "call": event.call, "cwd": now.cwd, "branch": now.branch}
        self._on_edit(replace(edit, time=asked.time, **where))

    def _mark(self, edit: Edit, time: float) -> None:
        writes, place = self._trace.writes, (self._now.cwd, self._now.branch)
        if edit.kind == "delete" or edit.moved_to:
            writes.append(Write(time, edit.path, *place, "delete"))
        if edit.kind == "delete":
            return
        hunks = edit.hunks()
        added = [line for hunk in hunks for line in hunk.added]
        removed = [line for hunk in hunks for line in hunk.removed]
        new, old = marks(added), marks(removed)
        written, pieces = new - old, ends_of(edit.new)
        if is_removal := not written:
            # Taking lines out is all that there is to know this edit by.
            written = Lines.of((), removed).marks - Lines.of((), added).marks
            pieces = tuple(map(negated, ends_of(edit.old)))
        is_whole = edit.is_blind
        write = Write(
            *(time, edit.target, *place),
            how="whole" if is_whole else "part",
            added=_pack(written),
            removed=_pack((old - new) | Lines.of((), added).marks if not is_whole else NONE),
            pieces=pieces if edit.kind == "replace" and not edit.diff else (),
            is_removal=is_removal,
        )
        writes.append(write)

    def _command(self, command: ev.Command) -> None:
        output = self._result.text if self._result.call == command.call else ""
        now, self._commits = self._now, []
        call = self._calls.get(command.call)
        start = workdir_of(call, now.cwd)
        for edit in edits_by(command.text, start, command.exit, output, self._files):
            self._tell(edit, command)
            # Away from its folder, what a session writes by shell is nearly always scratch.
            if edit.kind != "substitute" and relative(edit.path, now.cwd):
                self._mark(edit, command.time)
        run = Trial(command.time, self._trace.turn, "unknown", start)
        note_run(self._trace.trials, command.text, command.exit, output, run)
        for act in acts_of(command.text, output, has_succeeded=command.exit == 0):
            folder = _folder_of(act, start)
            if act.kind == "commit" or act.kind == "amend":
                self._commits.append((act.kind, folder))
            elif act.kind == "switch":
                now.branch = act.name if folder == now.cwd else now.branch
            elif act.kind == "remove":
                path = os.path.normpath(os.path.join(folder, act.name))
                self._trace.writes.append(Write(command.time, path, now.cwd, now.branch, "undo"))
                self._tell(Edit(path, "undo", by_shell=True), command)
            else:
                here = now.branch if folder == now.cwd else ""
                branch, url = (here, act.name) if act.kind == "pull" else (act.name or here, "")
                self._trace.deeds.append(Deed(command.time, act.kind, folder, now.cwd, branch, url))


def workdir_of(call: ev.Call | None, cwd: str) -> str:
    return os.path.join(cwd, *(_WORKDIR.findall(call.input)[:1] if call else ()))


def _folder_of(act: Act, start: str) -> str:
    steps = [os.path.expanduser(each) if each[:2] == "~/" else each for each in act.folders]
    if any(set(each) & set("$`*") for each in steps):
        return ""
    return os.path.normpath(os.path.join(start, *steps))
