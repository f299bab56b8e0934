"""What an agent sends to a hook, and the form in which it takes an answer."""

import ntpath
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from pensieve.agents.hooks import HOOK_FILES, HookFile
from pensieve.agents.registry import agent_named
from pensieve.core.errors import InvalidRequestError
from pensieve.core.jsonlines import parse_line
from pensieve.sources.transcripts.formats.gemini_parts import without_injected
from pensieve.sources.transcripts.turns import OWN_RUN_FOLDER, OWN_RUN_MARKER

_NOT_TYPED = (OWN_RUN_MARKER, "<task-notification>")


@dataclass(frozen=True, slots=True)
class Payload:
    hooks: HookFile
    cwd: str
    fields: Mapping[str, Any]

    @property
    def session(self) -> str:
        return text_in(self.fields, "session_id", "conversation_id", "sessionId", "transcript_path")

    @property
    def transcript(self) -> str:
        return text_in(self.fields, "transcript_path")

    @property
    def prompt(self) -> str:
        """What the person typed. Gemini CLI puts the start hook's answer before it."""
        text = without_injected(text_in(self.fields, "submitted_prompt", "prompt")).strip()
        return "" if text.startswith(_NOT_TYPED) else text

    @property
    def subject(self) -> str:
        """`agent/id`, as the archive names the session."""
        known = agent_named(self.hooks.agent)
        return f"{known.id if known else self.hooks.agent}/{self.session}"

    @property
    def is_compacted(self) -> bool:
        return self.fields.get("source") == "compact"

    @property
    def is_subagent(self) -> bool:
        """Its hooks carry its parent's session."""
        return bool(self.fields.get("agent_id"))

    @property
    def is_own_run(self) -> bool:
        return ntpath.basename(self.cwd).startswith(OWN_RUN_FOLDER)

    def reply(self, event: str, context: str) -> bytes:
        if self.hooks.agent == "cursor":
            return msgspec.json.encode({"additional_context": context})
        output = {"hookEventName": self.hooks.triggers[event].name, "additionalContext": context}
        return msgspec.json.encode({"hookSpecificOutput": output})


def read_payload(agent: str, body: bytes, cwd: str | None) -> Payload:
    """`cwd` is the hook's own, for an agent that names none."""
    known = agent_named(agent)
    if not (hooks := HOOK_FILES.get(known.short if known else agent.lower())):
        raise InvalidRequestError(f"The agent must be one of {', '.join(HOOK_FILES)}.")
    try:
        fields = parse_line(body)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise InvalidRequestError("A hook's input must be a JSON object.")
    # Cursor also runs the hooks that were installed for Claude Code.
    hooks = HOOK_FILES["cursor"] if "cursor_version" in fields else hooks
    roots = fields.get("workspace_roots")
    folders = [fields.get("cwd"), *(roots if isinstance(roots, list) else ()), cwd]
    folder = next((each for each in folders if isinstance(each, str) and os.path.isabs(each)), "")
    if not (folder and folder.isprintable()):
        raise InvalidRequestError("A hook's input must have the absolute path `cwd`.")
    return Payload(hooks, os.path.realpath(folder), fields)


def text_in(fields: Mapping[str, Any], *names: str) -> str:
    """Return the first of some fields that holds text."""
    return next((each for each in map(fields.get, names) if each and isinstance(each, str)), "")
