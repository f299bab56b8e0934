"""Gemini CLI: `<project>/chats/session-*.jsonl`, with subagents in `chats/<parent's id>/`.

The file is a log of changes to a list of messages. A message is written again, whole, as each of
its calls progresses, and `$set`, `$patch` and `$rewindTo` change what the model will be sent.
What happened is therefore the first sight of each message, call and result. Older versions kept
the list itself, in one `.json` file.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple
from zlib import crc32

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
)
from pensieve.sources.transcripts.formats.base import Parser, Record, as_json, moment, remember
from pensieve.sources.transcripts.formats.gemini_parts import (
    ACKNOWLEDGEMENT,
    parts_of,
    typed_words,
    usage,
    words_of,
)
from pensieve.sources.transcripts.formats.gemini_projects import folder_in, folder_on_disk
from pensieve.sources.transcripts.formats.gemini_tools import answer_of, answered, called
from pensieve.sources.transcripts.formats.headers import first_record

_TRANSCRIPT = re.compile(r"[^/]+/chats/(?:session-[^/]*|[^/]+/[^/]+)\.jsonl?")
_IMPORTED_FILE = re.compile(r"session-\d{13}-")
_IMPORTED_FROM = "Imported session from "
_FROM_THE_CLIENT = re.compile(
    r"Please continue\.$|System: P(?:lease continue|otential loop)|\[System: You previously"
    r"|\[Function Response: |Here is (?:a summary of changes in )?the user's editor context"
    r"|User has manually exited Plan Mode|Background execution update:|- \*\*Workspace Directories"
)
_INTERRUPTED = "[The previous response was interrupted"
_SUMMARY = re.compile(r"(?:```\w*\s*)?(?:<scratchpad>.*?)?<state_snapshot>", re.DOTALL)
_OWN_COMMAND = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced [^\n]*\n```\n(.*)```",
    re.DOTALL,
)
_STEERING = re.compile(r"User steering update:\n<user_input>\n(.*)\n</user_input>", re.DOTALL)
_SLASH = re.compile(r"/[\w:-]+(?:\s|$)")
_MCP_LABEL = re.compile(r"(.+) \((.+) MCP Server\)")
_ENDED = ("success", "error", "cancelled")


class _Progress(NamedTuple):
    """How much of a message has been yielded."""

    is_prompt: bool = False
    calls: int = 0
    unanswered: tuple[int, ...] = ()


class GeminiParser(Parser):
    def __init__(self, path: str, context: Mapping[str, str]) -> None:
        super().__init__(path, context)
        self._seen: dict[str, _Progress] = {}
        self._project_hash = ""
        self._last_request = (0, 0)
        self._last_summary = 0
        self._is_placed = self._is_subagent = self._is_briefed = self._has_preamble = False
        self._is_importing = False
        self._is_replaying = False
        """After a summary, the messages that are kept are written again under new ids."""

    @staticmethod
    def is_transcript(inner: str) -> bool:
        return bool(_TRANSCRIPT.fullmatch(inner))

    @staticmethod
    def may_hold_transcripts(inner: str) -> bool:
        folders = inner.split("/")
        return len(folders) == 1 or (folders[1] == "chats" and len(folders) <= 3)

    @staticmethod
    def context_of(path: str) -> dict[str, str]:
        file = Path(path)
        chats = file.parent if file.parent.name == "chats" else file.parent.parent
        context = {"cwd": folder_on_disk(chats.parent)}
        if _IMPORTED_FILE.match(file.name):
            with suppress(OSError, ValueError, KeyError):
                note = str(first_record(file, skipping=1)["content"])
                source = PureWindowsPath(note.removeprefix(_IMPORTED_FROM)).name
                context["parent"] = str(first_record(chats / source)["sessionId"])
        return {key: value for key, value in context.items() if value}

    @staticmethod
    def split(name: str, text: str) -> Iterable[Record]:
        session = json.loads(text)
        if not isinstance(session, dict) or not isinstance(session.get("messages"), list):
            raise ValueError(f"{name} is not a session")
        messages = session.pop("messages")
        # What changes goes last, so that the records of a session that grew start the same.
        changing = {key: session.pop(key) for key in ("summary", "lastUpdated") if key in session}
        return [session, *messages, {"$set": changing}]

    def feed(self, record: Record) -> Iterator[Event]:
        if "id" in record:
            yield from self._message(record)
            if self._is_importing:
                yield Inherited()
        elif "sessionId" in record:
            yield from self._header(record)
        elif "$set" in record:
            yield from self._set(record["$set"])
        elif "$patch" in record:
            self._is_replaying = False
        elif "$rewindTo" in record:
            self._is_replaying = False
            # The client also rewinds its own notes and failed requests.
            if self._seen.get(record["$rewindTo"], _Progress()).is_prompt:
                yield Notice("Went back to before an earlier prompt.")
        else:
            yield Unknown(next(iter(record)))

    def _header(self, record: Record) -> Iterator[Event]:
        self._project_hash = record.get("projectHash") or ""
        self._is_subagent = record.get("kind") == "subagent"
        folder = PurePosixPath(self.path).parent.name
        parent = folder if self._is_subagent and folder != "chats" else ""
        yield Identity(record["sessionId"], parent, "subagent" if parent else None)
        if cwd := self.context.get("cwd"):
            self._is_placed = True
            yield Place(cwd)
        yield from self._locate(record.get("directories") or [])
        yield from self._titled(record)

    def _set(self, changes: Record) -> Iterator[Event]:
        if "sessionId" in changes:
            self._is_importing = False
        yield from self._titled(changes)
        # Some versions write the model's whole history here. Only a summary in it is new.
        if (messages := changes.get("messages")) is not None:
            for message in messages[:2]:
                text = words_of(parts_of(message.get("content")))
                yield from self._locate([text])
                if message.get("type") == "user" and _SUMMARY.match(text):
                    yield from self._summarised(text)
            self._is_replaying, self._has_preamble = False, True

    def _titled(self, fields: Record) -> Iterator[Title]:
        # A subagent's summary is its result.
        if fields.get("summary") and not self._is_subagent:
            yield Title(fields["summary"])

    def _locate(self, texts: Iterable[object]) -> Iterator[Place]:
        for text in () if self._is_placed else texts:
            if isinstance(text, str) and (cwd := folder_in(text, self._project_hash)):
                self._is_placed = True
                yield Place(cwd)
                return

    def _message(self, record: Record) -> Iterator[Event]:
        kind, key = record["type"], record["id"]
        if kind == "gemini":
            yield from self._from_the_model(record)
        elif key not in self._seen:
            events = list(self._from_the_user(record) if kind == "user" else self._note(record))
            remember(self._seen, key, _Progress(any(type(event) is Prompt for event in events)))
            yield from events

    def _note(self, record: Record) -> Iterator[Event]:
        if record["type"] not in ("info", "warning", "error"):
            yield Unknown(record["type"])
        elif record["id"].startswith("import-"):
            self._is_importing = True
            yield Identity(parent=self.context.get("parent", ""), relation="fork")
        elif text := words_of(parts_of(record.get("content"))).strip():
            yield Notice(text)

    def _from_the_user(self, record: Record) -> Iterator[Event]:
        parts = parts_of(record["content"])
        text = words_of(parts).strip()
        yield from self._locate([text])
        if text.startswith("<session_context>"):
            # A second one opens a history that was loaded, as by `/chat resume`.
            self._is_replaying = self._has_preamble and not self._is_importing
            self._has_preamble = True
        if _SUMMARY.match(text) and not self._is_subagent:
            yield from self._summarised(text)
            self._is_replaying = not self._is_importing
        elif self._is_replaying:
            return
        elif steering := _STEERING.match(text):
            yield Prompt(steering[1], "typed", record["id"])
        elif own := _OWN_COMMAND.match(text):
            command, output = (re.sub(r"\\([\\`])", r"\1", each) for each in own.groups())
            yield Prompt(command, "shell", record["id"])
            yield Notice(output.strip())
        elif not any("functionResponse" in part for part in parts):
            yield from self._request(record, typed_words(parts))

    def _summarised(self, text: str) -> Iterator[Compaction]:
        if (mark := _mark(text)) != self._last_summary:
            self._last_summary = mark
            yield Compaction(text)

    def _request(self, record: Record, sent: str) -> Iterator[Prompt]:
        if not sent or _FROM_THE_CLIENT.match(sent):
            return
        if self._is_subagent:
            # All that follows the brief is the client urging the subagent to finish.
            if not self._is_briefed:
                self._is_briefed = True
                yield Prompt(sent, "brief", record["id"])
            return
        shown = typed_words(parts_of(record.get("displayContent"))) or sent
        # A hook that sends the model back to work does so under the last prompt's display text.
        if _mark(shown) == self._last_request[0] and _mark(sent) != self._last_request[1]:
            return
        self._last_request = _mark(shown), _mark(sent)
        yield Prompt(shown, "slash" if _SLASH.match(shown) else "typed", record["id"])

    def _from_the_model(self, record: Record) -> Iterator[Event]:
        # Copies, and words that the client puts in the model's mouth, name no model.
        if record.get("model"):
            self._is_replaying = False
        elif self._is_replaying:
            return
        key, calls = record["id"], record.get("toolCalls") or []
        if (progress := self._seen.get(key)) is None:
            progress = _Progress()
            yield from _said(record)
        unanswered = []
        for index in (*progress.unanswered, *range(progress.calls, len(calls))):
            call = calls[index]
            has_ended = call.get("status") in _ENDED
            if not has_ended:
                unanswered.append(index)
            for event in self._call(call, is_new=index >= progress.calls, has_ended=has_ended):
                event.time = moment(call.get("timestamp")) or 0.0
                yield event
        remember(self._seen, key, _Progress(False, len(calls), tuple(unanswered)))
        if tokens := record.get("tokens"):
            prompt = (tokens.get("input") or 0) + (tokens.get("tool") or 0)
            counts = map(tokens.get, ("cached", "output", "thoughts", "total"))
            spent = usage(record.get("model"), prompt, *counts)
            spent.id = key
            yield spent

    def _call(self, call: Record, *, is_new: bool, has_ended: bool) -> Iterator[Event]:
        key, tool, arguments = call["id"], call["name"], call.get("args") or {}
        # The name is no guide: it may lack the server, or join the two with a bare `_`.
        label = _MCP_LABEL.fullmatch(call.get("displayName") or "")
        if tool == "complete_task":
            if is_new:
                yield Reply(_sole_text(arguments))
            return
        if is_new:
            yield from self._locate(arguments.values())
            yield called(key, label[1] if label else tool, arguments, label[2] if label else "")
        if has_ended:
            answer = answer_of(_response(call), call["status"], call.get("resultDisplay"))
            yield from self._locate(answer.response.values())
            yield from answered(key, "" if label else tool, arguments, answer)


def _said(record: Record) -> Iterator[Event]:
    for thought in record.get("thoughts") or []:
        yield Thinking("\n".join(filter(None, map(thought.get, ("subject", "description")))))
    text = words_of(parts_of(record.get("content"))).strip()
    if text and text != ACKNOWLEDGEMENT:
        yield (Notice if text.startswith(_INTERRUPTED) else Reply)(text)


def _response(call: Record) -> object:
    """The parts may be those of a whole batch of calls, or plain text."""
    parts = parts_of(call.get("result"))
    responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
    own = [each for each in responses if each.get("id") == call["id"]] or responses
    if text := words_of(parts) if len(responses) < 2 else "":
        told = (own[0].get("response") or {}) if own else {}
        return told | {"output": f"{told.get('output', '')}\n{text}".strip()}
    return own[0].get("response") if own else None


def _sole_text(result: object) -> str:
    """Each kind of subagent nests its answer under names of its own."""
    while isinstance(result, dict) and len(result) == 1:
        (result,) = result.values()
    return as_json(result)


def _mark(text: str) -> int:
    return crc32(text.encode(errors="replace"))
