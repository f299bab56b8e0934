"""Tells the person's words from what Codex sends in the person's name."""

import re
from zlib import crc32

from pensieve.sources.transcripts.formats.base import Record, text_of

ENCRYPTED = "[Encrypted]"

# Injected text is one element, or one end of the element around an image.
_INJECTED = re.compile(
    r"<([\w-]++)[^>]*+>(?:.*</\1>)?\Z|</image>\Z|# AGENTS\.md instructions", re.DOTALL
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_CWD = re.compile(r"<cwd>([^<\n]++)</cwd>|Current working directory: (.++)")
_FERNET_START = "gAAAAA"


class Voice:
    """Most words are recorded twice, in either order: as written, and as shown to the person.

    What was shown is the better record, for it leaves out injected text and the summaries that
    the model writes for itself. So what was written counts only until something has been shown.
    """

    def __init__(self) -> None:
        self._has_been_shown = False
        self._written: int | None = None

    def wrote(self, text: str) -> bool:
        """Tell whether these words count."""
        if self._has_been_shown or not text.strip():
            return False
        self._written = _digest(text)
        return True

    def was_shown(self, text: str) -> bool:
        """Tell whether these words count."""
        written, self._written, self._has_been_shown = self._written, None, True
        return bool(text.strip()) and (written is None or written != _digest(text))


def _digest(text: str) -> int:
    return crc32("".join(text.split()).encode(errors="replace"))


def typed_in(message: Record) -> str:
    content = message["content"]
    blocks = content if isinstance(content, list) else [content]
    notes = message.get("internal_chat_message_metadata_passthrough") or {}
    kinds = dict(enumerate(notes.get("content_item_kinds") or ()))
    texts = (
        text_of([block])
        for number, block in enumerate(blocks)
        if kinds.get(number, "unknown").partition(".")[0] in ("user", "unknown")
    )
    return without_editor_context(
        "\n".join(text for text in texts if text and not _INJECTED.match(text.strip()))
    )


def without_editor_context(text: str) -> str:
    """The editor extension and the app put open tabs and attached files before the request."""
    if text.lstrip().startswith(("#", "<")) and (request := _REQUEST.search(text)):
        return text[request.end() :].strip()
    return text


def cwd_in(text: str) -> str:
    found = _CWD.search(text) if text.startswith("<environment_context>") else None
    return (found[1] or found[2]) if found else ""


def shell_command_in(text: str) -> tuple[str, str] | None:
    """Return a command that the person ran with `!`, and its result."""
    if not text.startswith("<user_shell_command>"):
        return None
    command, _, rest = text.partition("<command>")[2].partition("</command>")
    return command.strip(), rest.partition("<result>")[2].rpartition("</result>")[0].strip()


def brief_in(message: Record) -> str:
    """Return the task, if that is what one agent has sent another. OpenAI's API encrypts it."""
    text = text_of(message["content"])
    if not text.startswith("Message Type: NEW_TASK"):
        return ""
    sealed = "".join(block.get("encrypted_content", "") for block in message["content"])
    readable = "" if sealed.startswith(_FERNET_START) else sealed
    return text.partition("Payload:")[2].strip() or readable or ENCRYPTED
