"""Messages in the shape of the Gemini API, as Gemini CLI and its offshoot Qwen Code keep them."""

import re
from typing import Any

from pensieve.sources.transcripts.events import Usage
from pensieve.sources.transcripts.formats.base import Record

ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
"""What the client has the model answer to a summary."""

_ATTACHMENTS = "\n--- Content from referenced files ---"
_WRAPPERS = (
    "hook_context",
    "session_context",
    "loaded_context",
    "system-reminder",
    "qwen:user-prompt-submit-context",
)
_SPACE = re.compile(r"\s*")


def parts_of(content: object) -> list[Record]:
    """A message may hold a string, a part, or a list of either."""
    parts: list[Any] = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else part for part in parts if part]


def words_of(parts: list[Record], *, thought: bool = False) -> str:
    return "".join(part.get("text") or "" for part in parts if bool(part.get("thought")) == thought)


def typed_words(parts: list[Record]) -> str:
    """Return a message in the person's role, less attached files and injected notes."""
    texts = []
    for part in parts:
        text, marker, _ = (part.get("text") or "").partition(_ATTACHMENTS)
        texts.append(without_injected(text))
        if marker:
            break
    words = "".join(texts).strip()
    return words or ("[Image]" if any("inlineData" in part for part in parts) else "")


def without_injected(text: str) -> str:
    """Take off the notes before and after a text. One in the middle is being quoted."""
    start, end = 0, len(text)
    while (after := _past_note(text, start)) is not None:
        start = after
    while (before := _start_of_last_note(text, start, end)) is not None:
        end = before
    return text if end - start == len(text) else text[start:end].strip()


def _past_note(text: str, start: int) -> int | None:
    start = space.end() if (space := _SPACE.match(text, start)) else start
    for tag in _WRAPPERS:
        if text.startswith(f"<{tag}>", start) and (at := text.find(f"</{tag}>", start)) >= 0:
            return at + len(f"</{tag}>")
    return None


def _start_of_last_note(text: str, start: int, end: int) -> int | None:
    while end > start and text[end - 1].isspace():
        end -= 1
    for tag in _WRAPPERS:
        is_closed = text.endswith(f"</{tag}>", start, end)
        if is_closed and (at := text.rfind(f"<{tag}>", start, end)) >= 0:
            return at
    return None


def usage(model: object, *counts: int | None) -> Usage:
    """Take the counts of the prompt, its cached part, the answer, the thinking, and the total."""
    prompt, cached, answer, thinking, total = (count or 0 for count in counts)
    # Google counts thinking beside the answer, and OpenAI within it. The total shows which.
    is_beside = total >= prompt + answer + thinking
    return Usage(str(model or ""), prompt - cached, answer + thinking * is_beside, cached)
