"""Claude Code: `<project>/<id>.jsonl`, with subagents in files of their own, and memory notes."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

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
from pensieve.sources.transcripts.formats.base import Parser, Record, remember, text_of
from pensieve.sources.transcripts.formats.claude_tools import Tools, without_reminders

MEMORY = "memory-file"
"""The type of the one record that a memory note is kept as."""

_BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting api-request api-request-blob api-request-route
    api-request-shape atis-latch attribution-snapshot bridge-session call-started
    content-replacement cost-state declined-call file-history-delta file-history-snapshot
    last-prompt mode permission-mode pr-link progress queue-operation saved_hook_context tag
    tools-used worktree-state""".split()
)
_CONVERSATION = frozenset(("user", "assistant", "attachment", "system"))
_FROM_THE_CLIENT = re.compile(
    r"<(?:local-command-\w+|task-notification|user-prompt-submit-hook|ide_\w+|teammate-message)[ >]"
    r"|Caveat: The messages below were generated|Stop hook feedback:"
)
_SLASH = re.compile(r"<command-(?:name|message)>")
_COMMAND_IN_HISTORY = re.compile(rb'\{"display": ?"(/(?:exit|quit|branch|fork|resume))[" ]')
_CWD = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.)+")')
_HEAD_BYTES = 200_000
_NOT_TRANSCRIPTS = frozenset(("tool-results", "model-calls"))
_FILLER = ("No response requested.", "(no content)")


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


class ClaudeCodeParser(Parser):
    def __init__(self, path: str, context: Mapping[str, str]) -> None:
        super().__init__(path, context)
        name = PurePosixPath(path).stem
        self._is_subagent = name.startswith("agent-")
        self._id = name.removeprefix("agent-")
        self._tools = Tools()
        self._seen: dict[str, None] = {}
        self._place: tuple[object, object] | None = None
        self._has_begun = self._is_compacting = False

    @staticmethod
    def is_transcript(inner: str) -> bool:
        folders = inner.split("/")[:-1]
        if inner.endswith(".md"):
            return "memory" in folders[:2]
        is_subagent = inner.rpartition("/")[2].startswith("agent-")
        return inner.endswith(".jsonl") and (is_subagent or "subagents" not in folders)

    @staticmethod
    def may_hold_transcripts(inner: str) -> bool:
        return inner.rpartition("/")[2] not in _NOT_TRANSCRIPTS

    @staticmethod
    def context_of(path: str) -> dict[str, str]:
        if path.endswith(".md"):
            return _folder_of_notes(Path(path))
        if not Path(path).name.startswith("agent-"):
            return {}
        described = json.loads(Path(path).with_suffix(".meta.json").read_bytes())
        return {"title": str(described["description"])} if "description" in described else {}

    @staticmethod
    def commands_elsewhere(path: str, session: str) -> list[str]:
        """One that leaves the session, such as `/exit`, is only in the history of typed lines."""
        typed = []
        with suppress(OSError), Path(path, "../../../history.jsonl").resolve().open("rb") as file:
            for line in file:
                if session.encode() in line and (command := _COMMAND_IN_HISTORY.match(line)):
                    typed.append(command[1].decode())
        return typed

    @staticmethod
    def split(name: str, text: str) -> Iterable[Record]:
        return [{"type": MEMORY, "text": text}]

    def feed(self, record: Record) -> Iterator[Event]:
        kind = record["type"]
        if kind in _BOOKKEEPING:
            return
        if kind in _CONVERSATION:
            yield from self._conversation(kind, record)
        elif kind == "custom-title":
            # `/clear` carries the old session's title into the new, empty one.
            yield Title(record["customTitle"], by_person=self._has_begun)
        elif kind == "ai-title":
            yield Title(record["aiTitle"])
        elif kind == "summary":
            # At the top of a file these describe other sessions.
            if record.get("leafUuid") in self._seen:
                yield Title(record["summary"])
        elif kind == MEMORY:
            yield Place(self.context.get("cwd", ""))
            yield Title(PurePosixPath(self.path).name)
            yield Reply(record["text"])
        else:
            yield Unknown(kind)

    def _conversation(self, kind: str, record: Record) -> Iterator[Event]:
        if uuid := record.get("uuid"):
            if uuid in self._seen:
                return
            remember(self._seen, uuid, None)
        if not self._has_begun:
            self._has_begun = True
            yield from self._identity(record)
        if (place := (record.get("cwd"), record.get("gitBranch"))) != self._place:
            self._place = place
            yield Place(place[0] or "", place[1] or "")

        if kind == "assistant":
            yield from self._assistant(record)
        elif kind == "user":
            yield from self._user(record)
        elif kind == "system":
            yield from self._system(record)
        elif (attached := record["attachment"]).get("type") == "queued_command":
            is_prompt = attached.get("commandMode", "prompt") == "prompt"
            if is_prompt and not attached.get("isMeta") and _is_human(attached):
                yield from self._said(attached["prompt"], record)

        if not self._is_subagent and (parent := self._copied_from(record)):
            yield Identity(parent=parent, relation="fork")
            yield Inherited()

    def _identity(self, record: Record) -> Iterator[Event]:
        if self._is_subagent:
            yield Identity(record.get("agentId") or self._id, record["sessionId"], "subagent")
            if title := self.context.get("title"):
                yield Title(title)
            return
        # Older versions resume into a new file, whose copied records keep the old id. So a file
        # named by an id is that session, and only one that was renamed needs its records' word.
        if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", self._id):
            self._id = record.get("sessionId") or self._id
        yield Identity(self._id)

    def _copied_from(self, record: Record) -> str | None:
        if origin := record.get("forkedFrom"):
            return str(origin["sessionId"])
        asker = record.get("requestSessionId")
        return str(asker) if asker and asker != record.get("sessionId") else None

    def _assistant(self, record: Record) -> Iterator[Event]:
        message = record["message"]
        content, model = message["content"], message.get("model") or ""
        if model == "<synthetic>" or record.get("isApiErrorMessage"):
            if (text := text_of(content)) and text not in _FILLER:
                yield Notice(text)
            return
        is_aside = record.get("isSidechain") and not self._is_subagent
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            match block["type"]:
                case "text" if block["text"].strip() and block["text"] not in _FILLER:
                    # Early versions wrote subagents into the parent's file.
                    yield (Thinking if is_aside else Reply)(block["text"])
                case "thinking" if block.get("thinking"):
                    yield Thinking(block["thinking"])
                case "tool_use" | "server_tool_use" | "mcp_tool_use":
                    yield self._tools.call(block)
        if usage := message.get("usage"):
            yield Usage(
                model,
                usage.get("input_tokens") or 0,
                usage.get("output_tokens") or 0,
                usage.get("cache_read_input_tokens") or 0,
                usage.get("cache_creation_input_tokens") or 0,
                message.get("id") or "",
            )

    def _user(self, record: Record) -> Iterator[Event]:
        content = record["message"]["content"]
        blocks = content if isinstance(content, list) else []
        if results := [block for block in blocks if block["type"] == "tool_result"]:
            for block in results:
                yield from self._tools.result(block, record)
        elif record.get("isCompactSummary"):
            yield (Notice if self._is_compacting else Compaction)(
                without_reminders(text_of(content))
            )
            self._is_compacting = False
        elif not record.get("isMeta") and (self._is_subagent or _is_human(record)):
            yield from self._said(content, record)

    def _said(self, content: object, record: Record) -> Iterator[Event]:
        blocks = content if isinstance(content, list) else [content]
        texts = (without_reminders(text_of([block])) for block in blocks)
        text = "\n".join(each for each in texts if each and not _FROM_THE_CLIENT.match(each))
        uuid = record.get("uuid") or ""
        if _SLASH.match(text):
            words = (_tagged(text, "command-name"), _tagged(text, "command-args"))
            yield Prompt(" ".join(words).strip(), "slash", uuid)
        elif text.startswith("<bash-input>"):
            yield Prompt(_tagged(text, "bash-input"), "shell", uuid)
        elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
            if output := f"{_tagged(text, 'bash-stdout')}\n{_tagged(text, 'bash-stderr')}".strip():
                yield Notice(output)
        elif text.startswith("[Request interrupted"):
            yield Notice(text)
        elif self._is_subagent:
            if text.strip():
                yield Prompt(text, "brief", uuid)
        elif not record.get("isSidechain"):
            has_image = any(isinstance(b, dict) and b.get("type") == "image" for b in blocks)
            if text.strip() or has_image:
                yield Prompt(text if text.strip() else "[Image]", "typed", uuid)

    def _system(self, record: Record) -> Iterator[Event]:
        match record.get("subtype"):
            case "compact_boundary":
                self._is_compacting = True
                yield Compaction()
            case "local_command" if _SLASH.match(content := record.get("content") or ""):
                yield from self._said(content, record)


def _folder_of_notes(note: Path) -> dict[str, str]:
    """The name of a project's folder has lost its slashes, but its sessions know the path."""
    project = next(folder.parent for folder in note.parents if folder.name == "memory")
    for transcript in project.glob("*.jsonl"):
        with transcript.open("rb") as file:
            if found := _CWD.search(file.read(_HEAD_BYTES)):
                return {"cwd": json.loads(found[1])}
    return {}


def _is_human(record: Record) -> bool:
    origin = record.get("origin")
    kind = origin.get("kind", "human") if isinstance(origin, dict) else "human"
    return kind == "human" and record.get("promptSource") != "system"
