"""Pi: `--<folder>--/<time>_<id>.jsonl`, a header and then a tree of entries in the order written.

Version 1 has no ids, and gets random ones when Pi next opens it, so nothing here rests on them.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath

from pensieve.sources.transcripts.events import (
    Compaction,
    Event,
    Identity,
    Inherited,
    Notice,
    Place,
    Prompt,
    Reply,
    Thinking,
    Title,
    Unknown,
    Usage,
)
from pensieve.sources.transcripts.formats.base import Parser, Record, moment, text_of
from pensieve.sources.transcripts.formats.headers import first_record
from pensieve.sources.transcripts.formats.pi_tools import Tools

_BOOKKEEPING = frozenset(
    "context_edit custom custom_message label model_change thinking_level_change".split()
)
_INJECTED_ROLES = frozenset("system custom hookMessage branchSummary compactionSummary".split())
_SKILL = re.compile(r'<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>(?:\n\n|$)', re.DOTALL)
_ATTACHED = re.compile(r'<file name="[^"\n]*">(?:[^\n]*|\n.*?\n)</file>(?:\n|$)', re.DOTALL)


class PiParser(Parser):
    def __init__(self, path: str, context: Mapping[str, str]) -> None:
        super().__init__(path, context)
        home, marker, _ = path.partition("/.pi/agent/")
        self._tools = Tools(home if marker else "~")
        self._forked_at = 0.0
        self._last_entry: str | None = None
        self._model = ""

    @staticmethod
    def context_of(path: str) -> dict[str, str]:
        """Early versions put another id in a file's name than in its header."""
        file = Path(path)
        if named := _parent_file(first_record(file)):
            for folder in (file.parent, file.parent.parent / named.parent.name):
                if (folder / named.name).exists():
                    return {"parent": str(first_record(folder / named.name).get("id", ""))}
            raise FileNotFoundError(named)
        return {}

    def feed(self, record: Record) -> Iterator[Event]:
        kind = record["type"]
        if kind == "session":
            yield from self._header(record)
            return
        has_gone_back = self._last_entry and record.get("parentId") != self._last_entry
        self._last_entry = record.get("id")
        if has_gone_back:
            yield Notice("Went back to an earlier point of the session.")
        if kind not in _BOOKKEEPING:
            yield from self._entry(kind, record)
        # Copies are not marked, but are older than the fork. Version 1 restamps only the entry.
        written = moment(record.get("message", record).get("timestamp"))
        if written and written < self._forked_at:
            yield Inherited()
        else:
            self._forked_at = 0.0

    def _header(self, record: Record) -> Iterator[Event]:
        yield Identity(record["id"])
        yield Place(record.get("cwd") or "")
        if named := _parent_file(record):
            self._forked_at = moment(record.get("timestamp")) or 0.0
            parent = self.context.get("parent") or named.stem.partition("_")[2]
            yield Identity(parent=parent, relation="fork")

    def _entry(self, kind: str, record: Record) -> Iterator[Event]:
        match kind:
            case "message":
                yield from self._message(record["message"])
            case "compaction":
                yield Compaction(record["summary"])
            case "branch_summary":
                yield Notice(record["summary"])
            case "session_info" if record.get("name"):
                yield Title(record["name"], by_person=True)
            case "session_info" | "usage":
                pass
            case _:
                yield Unknown(kind)
        yield from self._usage(record)

    def _message(self, message: Record) -> Iterator[Event]:
        stamp = str(message.get("timestamp", ""))
        match message["role"]:
            case "user":
                yield from _typed(message["content"], stamp)
            case "assistant":
                self._model = message.get("model") or self._model
                yield from self._assistant(message, Reply)
            case "toolResult":
                yield from self._result(message)
            case "bashExecution":
                yield Prompt(message["command"], "shell", stamp)
                if output := (message.get("output") or "").strip():
                    yield Notice(output)
            case role if role not in _INJECTED_ROLES:
                yield Unknown(f"message/{role}")

    def _assistant(self, message: Record, words: type[Reply | Thinking]) -> Iterator[Event]:
        # Pi runs none of the calls of a response that broke off.
        broke_off = message.get("stopReason") in ("error", "aborted")
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            match block["type"]:
                case "text" if block["text"].strip():
                    yield words(block["text"])
                case "thinking" if block.get("thinking"):
                    yield Thinking(block["thinking"])
                case "toolCall" if not broke_off:
                    yield self._tools.call(block)
        if broke_off:
            yield Notice(message.get("errorMessage") or "The response broke off.")
        yield from self._usage(message)

    def _result(self, message: Record) -> Iterator[Event]:
        # Subagents are an extension. The one that Pi ships keeps their messages only here.
        for inner in _delegated(message):
            if inner.get("role") == "assistant":
                uncounted = inner | {"usage": None} if message.get("usage") else inner
                yield from self._assistant(uncounted, Thinking)
            elif inner.get("role") == "toolResult":
                yield from self._result(inner)
        yield from self._tools.result(message)
        yield from self._usage(message)

    def _usage(self, holder: Record) -> Iterator[Usage]:
        if counts := holder.get("usage"):
            spent = (counts.get(key) or 0 for key in ("input", "output", "cacheRead", "cacheWrite"))
            yield Usage(holder.get("model") or self._model, *spent)  # type: ignore[arg-type]


def _parent_file(header: Record) -> PureWindowsPath | None:
    """A Windows path takes either kind of slash."""
    named = header.get("parentSession") or header.get("branchedFrom")
    return PureWindowsPath(named) if isinstance(named, str) else None


def _typed(content: object, stamp: str) -> Iterator[Prompt]:
    text, start = text_of(content), 0
    if skill := _SKILL.match(text):
        yield Prompt(f"/skill:{skill[1]} {text[skill.end() :]}".strip(), "slash", stamp)
        return
    while attached := _ATTACHED.match(text, start):
        start = attached.end()
    yield Prompt(text[start:].strip() or ("[File]" if start else "[Image]"), "typed", stamp)


def _delegated(message: Record) -> Iterator[Record]:
    details = message.get("details")
    if message.get("toolName") == "subagent" and isinstance(details, dict):
        for run in details.get("results") or []:
            yield from run.get("messages") or []
