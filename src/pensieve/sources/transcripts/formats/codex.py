"""Codex: `rollout-<time>-<id>.jsonl`, one file for each thread, subagents included.

A line is `{timestamp, type, payload}`. A `response_item` is what the model saw or wrote, and an
`event_msg` is what the person was shown. The first versions wrote a header and then bare items.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pensieve.sources.transcripts.events import (
    Compaction,
    Event,
    Identity,
    Inherited,
    Notice,
    Place,
    Prompt,
    PromptKind,
    Reply,
    Thinking,
    Title,
    Unknown,
    Usage,
)
from pensieve.sources.transcripts.formats.base import Parser, Record, text_of
from pensieve.sources.transcripts.formats.codex_messages import (
    ENCRYPTED,
    Voice,
    brief_in,
    cwd_in,
    shell_command_in,
    typed_in,
    without_editor_context,
)
from pensieve.sources.transcripts.formats.codex_tools import CALLS, OUTPUTS, Tools

_BOOKKEEPING = frozenset(
    """inter_agent_communication_metadata realtime_item retained_context security_risk_score
    world_state""".split()
)
_IDLE_ITEMS = frozenset(
    """additional_tools compaction compaction_summary configuration_update context_compaction
    ghost_snapshot image_generation_call tool_search_call tool_search_output""".split()
)
_IDLE_EVENTS = frozenset(
    """agent_reasoning agent_reasoning_raw_content collab_agent_interaction_end
    collab_agent_spawn_end collab_close_end collab_resume_end collab_waiting_end context_compacted
    dynamic_tool_call_request dynamic_tool_call_response guardian_assessment image_generation_end
    sub_agent_activity thread_goal_updated thread_settings_applied undo_completed
    view_image_tool_call web_search_end""".split()
)
_IDLE_TURN_ITEMS = frozenset(
    """CollabAgentToolCall ContextCompaction DynamicToolCall Extension FunctionCallOutput
    HookPrompt ImageGeneration ImageView Reasoning Sleep SubAgentActivity WebSearch""".split()
)
_BARE_ITEMS = frozenset(("message", "reasoning", "web_search_call", *CALLS, *OUTPUTS))
# Threads of the `paginated` kind have an item where the others have an event.
_EVENT_OF_ITEM = {
    "UserMessage": "user_message",
    "AgentMessage": "agent_message",
    "Plan": "agent_message",
    "CommandExecution": "exec_command_end",
    "FileChange": "patch_apply_end",
    "McpToolCall": "mcp_tool_call_end",
    "EnteredReviewMode": "entered_review_mode",
    "ExitedReviewMode": "exited_review_mode",
}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TIME_OF_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)")
_SESSION_FOLDERS = ("sessions", "archived_sessions")
_SCHEDULED = "<heartbeat>"
_SUMMARY_PREFACE = "Another language model started"


class CodexParser(Parser):
    def __init__(self, path: str, context: Mapping[str, str]) -> None:
        super().__init__(path, context)
        self._tools, self._person, self._agent = Tools(), Voice(), Voice()
        self._id = self._origin = self._turn = self._model = ""
        self._is_subagent = self._may_be_copy = self._is_copy = self._is_reviewing = False
        self._total: object = None
        self._has_usage_records = self._has_parents_total = False

    @staticmethod
    def is_transcript(inner: str) -> bool:
        name = inner.rpartition("/")[2]
        return name.endswith(".jsonl") or (name.startswith("rollout-") and name.endswith(".json"))

    @staticmethod
    def context_of(path: str) -> dict[str, str]:
        """A thread's name is in an index beside the session folders, where the last entry wins."""
        file = Path(path)
        thread = _UUID.search(file.name)
        folder = next((each for each in file.parents if each.name in _SESSION_FOLDERS), None)
        if not thread or not folder:
            return {}
        with folder.with_name("session_index.jsonl").open(encoding="utf-8") as index:
            entries = [json.loads(line) for line in index if thread[0] in line]
        names = [entry.get("thread_name") for entry in entries if entry.get("id") == thread[0]]
        return {"title": str(names[-1])} if names and names[-1] else {}

    @staticmethod
    def split(name: str, text: str) -> Iterable[Record]:
        match json.loads(text):
            case {"session": dict(header), "items": list(items)}:
                return [header, *items]
        raise ValueError(f"{name} is not a Codex session")

    def feed(self, record: Record) -> Iterator[Event]:
        events = list(self._record(record))
        if not self._is_copy:
            yield from events
        elif copied := [event for event in events if not isinstance(event, Place)]:
            yield from copied
            yield Inherited()

    def _record(self, record: Record) -> Iterator[Event]:
        match kind := record.get("type"):
            case "response_item":
                yield from self._item(record["payload"])
            case "event_msg":
                yield from self._event(record["payload"])
            case "token_usage_record":
                self._has_usage_records = True
                payload = record["payload"]
                yield _usage(payload.get("model") or self._model, payload["usage"])
            case "turn_context":
                yield from self._turn_context(record["payload"])
            case "session_meta":
                yield from self._header(record["payload"])
            case "compacted":
                summary = record["payload"].get("message") or ""
                has_preface = summary.startswith(_SUMMARY_PREFACE)
                yield Compaction(summary.partition("\n")[2] if has_preface else summary)
            case "inter_agent_communication":
                if record["payload"].get("trigger_turn"):
                    yield self._prompt(record["payload"]["content"] or ENCRYPTED, "brief")
            case None:
                if "record_type" not in record:
                    yield from self._header(record)
            case _ if kind in _BARE_ITEMS:
                yield from self._item(record)
            case _ if kind not in _BOOKKEEPING:
                yield Unknown(kind)

    def _header(self, header: Record) -> Iterator[Event]:
        thread = header["id"]
        if not self._id:
            yield from self._identity(header)
        elif thread != self._id:
            # A fork replays its parent, headers and all. The oldest ancestor's comes last.
            if self._origin == self._id:
                yield Identity(parent=thread, relation="subagent" if self._is_subagent else "fork")
            self._origin, self._may_be_copy = thread, True
            return
        git = header.get("git") or {}
        yield self._tools.move_to(header.get("cwd") or "")
        yield Place(branch=git.get("branch") or "", remote=git.get("repository_url") or "")

    def _identity(self, header: Record) -> Iterator[Event]:
        source, forked_from = header.get("source"), header.get("forked_from_id") or ""
        self._id = header["id"]
        self._origin = forked_from or self._id
        self._has_parents_total = bool(header.get("history_base"))
        self._may_be_copy = bool(forked_from)
        self._is_subagent = isinstance(source, dict) and bool({"subagent", "internal"} & {*source})
        parent = header.get("parent_thread_id") or forked_from
        match source:
            case {"subagent": {"thread_spawn": {"parent_thread_id": str(spawner)}}}:
                parent = spawner
        yield Identity(self._id, parent, "subagent" if self._is_subagent else "fork")
        if name := self.context.get("title"):
            yield Title(name, by_person=True)
        elif self._is_subagent and (task := header.get("agent_path")):
            yield Title(task.rpartition("/")[2].replace("_", " "))

    def _turn_context(self, context: Record) -> Iterator[Event]:
        yield from self._enter_turn(context)
        self._model = context.get("model") or self._model
        self._is_reviewing = False
        if not self._is_copy:
            yield self._tools.move_to(context.get("cwd") or "")

    def _enter_turn(self, payload: Record) -> Iterator[Inherited]:
        """A copy has fresh timestamps, but its turn's id holds a time before this thread began.

        `subagent_history_start_ordinal` is no guide: migration moves it to the end of the file.
        """
        turn = str(payload.get("turn_id"))
        began, born = _TIME_OF_UUID7.match(turn), _TIME_OF_UUID7.match(self._id)
        if began and born:
            if self._may_be_copy and self._is_subagent:
                # It may have been given only the end of a turn, without the record that dates it.
                yield Inherited()
            self._turn = turn
            self._is_copy = self._may_be_copy = self._may_be_copy and began[0] < born[0]

    def _prompt(self, text: str, kind: PromptKind = "typed") -> Prompt:
        """Before turns had ids nothing marked a copy, so `lineage` must find it by its origin."""
        is_delegated = self._is_subagent and not self._is_copy
        if kind == "typed" and (is_delegated or text.startswith(_SCHEDULED)):
            kind = "brief"
        return Prompt(text, kind, self._turn or self._origin)

    def _item(self, item: Record) -> Iterator[Event]:
        match kind := item["type"]:
            case "message" if item["role"] == "user":
                yield from self._as_the_person(item)
            case "message" if item["role"] == "assistant":
                self._has_parents_total = False
                if self._agent.wrote(text := text_of(item["content"])):
                    yield Reply(text)
            case "message":
                pass
            case "agent_message":
                if brief := brief_in(item):
                    yield self._prompt(brief, "brief")
            case "reasoning":
                if text := text_of(item.get("content")) or text_of(item.get("summary")):
                    yield Thinking(text)
            case "web_search_call":
                yield self._tools.search(item)
            case _ if kind in CALLS:
                self._has_parents_total = False
                yield self._tools.call(item)
            case _ if kind in OUTPUTS:
                yield from self._tools.output(item)
            case _ if kind not in _IDLE_ITEMS:
                yield Unknown(f"response_item/{kind}")

    def _as_the_person(self, message: Record) -> Iterator[Event]:
        text = text_of(message["content"])
        if not self._tools.cwd and (cwd := cwd_in(text)):
            yield self._tools.move_to(cwd)
        if ran := shell_command_in(text):
            yield self._prompt(ran[0], "shell")
            yield Notice(ran[1])
        elif self._person.wrote(typed := typed_in(message)):
            yield self._prompt(typed)

    def _event(self, event: Record) -> Iterator[Event]:
        match kind := event["type"]:
            case "token_count":
                yield from self._token_count(event.get("info") or {})
            case "item_completed":
                name = event["item"]["type"]
                if name in _EVENT_OF_ITEM:
                    # Items made by migration have no start time, and include no commands.
                    self._tools.hears_of_commands |= "started_at_ms" in event and name != "Plan"
                    yield from self._shown(_EVENT_OF_ITEM[name], event["item"])
                elif name not in _IDLE_TURN_ITEMS:
                    yield Unknown(f"item_completed/{name}")
            case "task_started" | "turn_started":
                self._has_usage_records = False
                yield from self._enter_turn(event)
            case "task_complete" | "turn_complete" | "error":
                if message := (event.get("error") or event).get("message"):
                    yield Notice(message)
            case "turn_aborted":
                yield Notice(f"Turn aborted: {event.get('reason') or 'interrupted'}")
            case "thread_rolled_back":
                # The model forgets those turns, but their edits stay and their tokens were spent.
                yield Notice(f"Turns rolled back: {event['num_turns']}")
            case "thread_name_updated":
                is_ours = event.get("thread_id", self._id) == self._id
                if is_ours and event.get("thread_name") and "title" not in self.context:
                    yield Title(event["thread_name"], by_person=True)
            case _ if kind in _EVENT_OF_ITEM.values():
                yield from self._shown(kind, event)
            case _ if kind not in _IDLE_EVENTS:
                yield Unknown(f"event_msg/{kind}")

    def _shown(self, kind: str, event: Record) -> Iterator[Event]:
        text = text_of(event.get("message") or event.get("content") or event.get("text"))
        match kind:
            case "entered_review_mode":
                self._is_reviewing = True
                command = f"/review {event.get('user_facing_hint') or ''}".strip()
                yield self._prompt(command, "slash")
            case "exited_review_mode":
                self._is_reviewing = False
            case _ if self._is_reviewing:
                pass  # Passed on from the reviewer, which has a file of its own.
            case "user_message":
                text = without_editor_context(text) or "[Image]"
                if event.get("kind") in (None, "plain") and self._person.was_shown(text):
                    yield self._prompt(text)
            case "agent_message":
                if self._agent.was_shown(text):
                    yield Reply(text)
            case "exec_command_end":
                yield from self._tools.command_ended(event)
            case "patch_apply_end":
                yield from self._tools.patch_ended(event)
            case "mcp_tool_call_end":
                yield from self._tools.mcp_ended(event)

    def _token_count(self, info: Record) -> Iterator[Usage]:
        """These repeat, and their total starts from the parent's, or from nothing on a resume."""
        total = info.get("total_token_usage")
        if total and total != self._total:
            self._total = total
            if not self._has_usage_records and not self._has_parents_total:
                yield _usage(self._model, info["last_token_usage"])


def _usage(model: str, counts: Record) -> Usage:
    read = counts.get("cached_input_tokens") or 0
    written = counts.get("cache_write_input_tokens") or 0
    fresh = counts["input_tokens"] - read - written
    return Usage(model, fresh, counts["output_tokens"], read, written)
