"""The text that a tool call added to each file.

Tools are known by their arguments and not by the agent, since one agent may run another's hooks.
"""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from pensieve.app.hooks.payloads import Payload, text_in
from pensieve.core.sequences import shared_start
from pensieve.sources.transcripts.formats.codex_patches import patch_edits, patched_folder

_EDITORS = frozenset(
    "Edit MultiEdit Write write_file replace edit "
    "create_file replace_string_in_file multi_replace_string_in_file insert_edit_into_file".split()
)
_Pieces = Iterator[tuple[str, str]]


def additions(payload: Payload) -> dict[str, str]:
    """Paths are absolute. A call that failed gives none. A file that only lost lines is empty."""
    tool, given = text_in(payload.fields, "tool_name"), payload.fields.get("tool_input")
    result = payload.fields.get("tool_response")
    if not isinstance(given, dict) or (isinstance(result, dict) and result.get("error")):
        return {}
    if tool == "apply_patch":
        pieces = _patched(text_in(given, "command", "input"))
    else:
        pieces = _replaced(given, "", _overwritten(result)) if tool in _EDITORS else iter(())
    added: dict[str, list[str]] = {}
    for path, text in pieces:
        if path and path.isprintable():
            texts = added.setdefault(os.path.realpath(os.path.join(payload.cwd, path)), [])
            texts += [text] * bool(text.strip())
    return {path: "\n".join(texts) for path, texts in added.items()}


def _patched(patch: str) -> _Pieces:
    for edit in patch_edits("", patch, patched_folder(patch) or ""):
        yield edit.moved_to or edit.path, edit.new


def _overwritten(result: object) -> str:
    """The file as it was, from Claude Code, Gemini CLI or Qwen Code."""
    if not isinstance(result, dict):
        return ""
    return text_in(result, "originalFile", "originalContent") or _overwritten(
        result.get("returnDisplay")
    )


def _replaced(given: Mapping[str, Any], path: str, whole: str = "") -> _Pieces:
    path = text_in(given, "file_path", "filePath", "path") or path
    new = text_in(given, "content", "contents", "code", "new_string", "newString")
    old = whole if "content" in given else text_in(given, "old_string", "oldString")
    yield path, _without_context(old, new)
    several = given.get("edits") or given.get("replacements")
    for each in several if isinstance(several, list) else ():
        if isinstance(each, dict):
            yield from _replaced(each, path)


def _without_context(old: str, new: str) -> str:
    """A replacement repeats the lines around it, and a definition among those is not new."""
    before, after = old.splitlines(), new.splitlines()
    start = shared_start(before, after)
    end = shared_start(before[start:][::-1], after[start:][::-1])
    return "".join(f"{line}\n" for line in after[start : len(after) - end])
