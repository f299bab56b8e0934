"""Qwen Code: `<project>/chats/<id>.jsonl`, with subagents in `<project>/subagents/<id>/`."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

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
from pensieve.sources.transcripts.formats.base import Parser, Record, remember
from pensieve.sources.transcripts.formats.gemini_parts import (
    ACKNOWLEDGEMENT,
    parts_of,
    typed_words,
    usage,
    words_of,
)
from pensieve.sources.transcripts.formats.gemini_tools import (
    HAS_EFFECTS,
    Answer,
    answer_of,
    answered,
    called,
)

# Side files such as `<id>.ledger.jsonl` have a second dot.
_TRANSCRIPT = re.compile(r"[^/]+/(?:chats/(?:archive/)?|subagents/[^/]+/agent-)[^/.]+\.jsonl")
_BOOKKEEPING = frozenset(
    """agent_bootstrap agent_launch_prompt agent_retry agent_session_ready at_command
    attribution_snapshot background_task_completed branch_checkpoint file_history_snapshot
    goal_state goal_turn_end managed_session_commit_v1 managed_session_event_v1
    managed_session_header_v1 omni_recall session_artifact_event session_artifact_snapshot
    session_model session_source session_sources_snapshot turn_result user_text_elements""".split()
)
_FROM_THE_PERSON = (None, "mid_turn_user_message", "realtime_message")
_AFTER_SUMMARY = "\n\nResume the prior task using the summary above."
_USAGE_IN_MESSAGE = """promptTokenCount cachedContentTokenCount candidatesTokenCount
    thoughtsTokenCount totalTokenCount""".split()
_USAGE_IN_TELEMETRY = """input_token_count cached_content_token_count output_token_count
    thoughts_token_count total_token_count""".split()


def subagent_id(agent: str, session: str) -> str:
    """The client's id is made from the call's, which some model servers number from 0."""
    return f"{agent}-{session[:8]}"


class QwenParser(Parser):
    def __init__(self, path: str, context: Mapping[str, str]) -> None:
        super().__init__(path, context)
        self._awaited: dict[str, tuple[str, Record]] = {}
        self._counted: dict[str, None] = {}
        self._place: tuple[object, object] | None = None
        self._has_begun = self._expects_brief = self._expects_expansion = False

    @staticmethod
    def is_transcript(inner: str) -> bool:
        return bool(_TRANSCRIPT.fullmatch(inner))

    @staticmethod
    def may_hold_transcripts(inner: str) -> bool:
        folders = inner.split("/")
        return len(folders) == 1 or (folders[1] in ("chats", "subagents") and len(folders) <= 3)

    @staticmethod
    def context_of(path: str) -> dict[str, str]:
        if not Path(path).name.startswith("agent-"):
            return {}
        described = json.loads(Path(path).with_suffix(".meta.json").read_bytes())
        wanted = ("description", "parentAgentId")
        return {key: str(described[key]) for key in wanted if described.get(key)}

    def feed(self, record: Record) -> Iterator[Event]:
        kind = record["type"]
        if not self._has_begun:
            yield from self._identity(record)
            self._has_begun = True
        if (place := (record.get("cwd"), record.get("gitBranch"))) != self._place:
            self._place = place
            yield Place(place[0] or "", place[1] or "")

        if kind == "user":
            yield from self._user(record)
        elif kind == "assistant":
            yield from self._assistant(record)
        elif kind == "tool_result":
            yield from self._results(record)
        elif kind != "system":
            yield Unknown(kind)
        elif record["subtype"] not in _BOOKKEEPING:
            yield from self._system(record, record.get("systemPayload") or {})

        if origin := record.get("forkedFrom"):
            yield Identity(parent=origin["sessionId"], relation="fork")
            yield Inherited()

    def _identity(self, record: Record) -> Iterator[Event]:
        session = record["sessionId"]
        if not record.get("isSidechain"):
            yield Identity(session)
            return
        starter = self.context.get("parentAgentId")
        parent = subagent_id(starter, session) if starter else session
        yield Identity(subagent_id(record["agentId"], session), parent, "subagent")
        if title := self.context.get("description"):
            yield Title(title)

    def _user(self, record: Record) -> Iterator[Event]:
        sent = typed_words(parts_of(record["message"]["parts"]))
        shown = (record.get("systemPayload") or {}).get("displayText")
        is_expansion, self._expects_expansion = self._expects_expansion, False
        if record.get("subtype") not in _FROM_THE_PERSON:
            # A background task's report, a timer, or a goal that keeps the agent going.
            if shown:
                yield Notice(shown)
        elif (text := shown or sent) and not is_expansion:
            is_brief, self._expects_brief = record.get("isSidechain") or self._expects_brief, False
            yield Prompt(text, "brief" if is_brief else "typed", record["uuid"])

    def _assistant(self, record: Record) -> Iterator[Event]:
        self._expects_expansion = False
        parts = parts_of((record.get("message") or {}).get("parts"))
        if thinking := words_of(parts, thought=True).strip():
            yield Thinking(thinking)
        if reply := words_of(parts).strip():
            yield Reply(reply)
        for part in parts:
            if call := part.get("functionCall"):
                yield self._call(call)
        if counts := record.get("usageMetadata"):
            spent = usage(record.get("model"), *map(counts.get, _USAGE_IN_MESSAGE))
            if (figures := _figures(spent)) in self._counted:
                del self._counted[figures]
            else:
                yield spent

    def _call(self, call: Record) -> Event:
        tool, arguments = call["name"], call.get("args") or {}
        key = call.get("id") or tool
        # Tools that were not declared to the model, as MCP tools are not, go through this one.
        if tool == "tool_call" and isinstance(inner := arguments.get("arguments", {}), dict):
            tool, arguments = str(arguments.get("name") or tool), inner
        if tool in HAS_EFFECTS:
            remember(self._awaited, key, (tool, arguments))
        server = ""
        if tool.startswith("mcp__"):
            server, _, tool = tool.removeprefix("mcp__").partition("__")
        return called(key, tool, arguments, server)

    def _results(self, record: Record) -> Iterator[Event]:
        parts = parts_of(record["message"]["parts"])
        responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
        noted = (record.get("toolCallResult") or {}) if len(responses) == 1 else {}
        for each in responses:
            key = each.get("id") or each["name"]
            # A call that the model gave no id is answered under one that the client made.
            if key not in self._awaited and each.get("name") in self._awaited:
                key = each["name"]
            status, shown = noted.get("status"), noted.get("resultDisplay")
            yield from self._answered(key, answer_of(each.get("response"), status, shown))

    def _answered(self, call: str, answer: Answer) -> Iterator[Event]:
        tool, arguments = self._awaited.pop(call, ("", {}))
        return answered(call, tool, arguments, answer)

    def _system(self, record: Record, payload: Record) -> Iterator[Event]:
        match record["subtype"]:
            case "ui_telemetry":
                yield from self._telemetry(payload["uiEvent"])
            case "slash_command":
                if payload["phase"] == "invocation" and not payload.get("hiddenInvocation"):
                    self._expects_expansion = bool(payload.get("sentToModel"))
                    yield Prompt(payload["rawCommand"], "slash", record["uuid"])
            case "chat_compression":
                yield Compaction(_summary(payload.get("compressedHistory") or []))
            case "custom_title":
                yield Title(payload["customTitle"], by_person=payload.get("titleSource") != "auto")
            case "parent_session":
                self._expects_brief = True
                yield Identity(parent=payload["parentSessionId"], relation="subagent")
            case "rewind":
                yield Notice("Went back to before an earlier prompt.")
            case subtype:
                yield Unknown(f"system/{subtype}")

    def _telemetry(self, event: Record) -> Iterator[Event]:
        """Only this has the requests that leave no message, and the calls that a script made."""
        # A subagent's requests belong to its own transcript. The client's memory agents have none.
        subagent = event.get("subagent_name") or event.get("subagent_id")
        if subagent and not subagent.startswith("managed-"):
            return
        name, error = event.get("event.name"), event.get("error_message") or event.get("error")
        if name == "qwen-code.api_response":
            spent = usage(event.get("model"), *map(event.get, _USAGE_IN_TELEMETRY))
            remember(self._counted, _figures(spent), None)
            yield spent
        elif name == "qwen-code.api_error" and error:
            yield Notice(str(error))
        elif name == "qwen-code.tool_call" and event.get("source") == "code_mode":
            key, arguments = event["call_id"], event.get("function_args")
            yield self._call({"id": key, "name": event["function_name"], "args": arguments})
            yield from self._answered(key, answer_of({"error": error}, event["status"], None))


def _figures(spent: Usage) -> str:
    """A response's message and its telemetry share no id."""
    return f"{spent.input} {spent.output} {spent.cache_read}"


def _summary(history: list[Record]) -> str:
    """There is none if the history was only trimmed."""
    texts = [words_of(parts_of(content.get("parts"))) for content in history[:4]]
    for text, answer in zip(texts, [*texts[1:], ""], strict=False):
        if answer.startswith(ACKNOWLEDGEMENT) or _AFTER_SUMMARY in text:
            return text.partition(_AFTER_SUMMARY)[0]
    return ""
