"""What a file holds, going by its name and its first bytes, and how it may be sent."""

import codecs
import re
from functools import cache
from mimetypes import MimeTypes
from urllib.parse import quote

from pensieve.blobs.store import Presentation
from pensieve.sources.files.filetypes import file_type

HEAD_BYTES = 8192
MOST_SEARCHED_BYTES = 4 * 1024 * 1024
NOT_TEXT = "not text"
TOO_LONG = "over 4 MiB"
PRIVATE_KEY = "a private key"

_BYTES = "application/octet-stream"
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x19]")
WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_TEXTUAL = re.compile(
    r"text/.+|message/rfc822|.+[/+-](?:json|ndjson|xml|yaml|toml|javascript|typescript|sql|sh)"
)
_HARMLESS = re.compile(
    r"text/(?:plain|csv|markdown|tab-separated-values)|application/(?:json|pdf|zip)"
    r"|(?:image|audio|video)/[\w.-]+|image/svg\+xml"
)
# Python's own table has these only in its later releases.
_NEWER_TYPES = {"md": "text/markdown", "markdown": "text/markdown", "webp": "image/webp"}


def guess_type(path: str, head: bytes) -> str:
    kind = file_type(path)
    named = _NEWER_TYPES.get(kind.extension) or _known_types().get(f".{kind.extension}")
    if (kind.language or not named) and _looks_like_text(head):
        return named if named and is_textual(named) else "text/plain"
    return named or _BYTES


def is_textual(content_type: str) -> bool:
    return _TEXTUAL.fullmatch(essence(content_type)) is not None


def essence(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def why_unsearched(path: str, content_type: str, size: int, head: bytes) -> str | None:
    from pensieve.sources.files.reading import starts_with_private_key

    is_named_as_text = is_textual(content_type) or is_textual(guess_type(path, head))
    # Exports from fixed-width fields leave a NUL here and there.
    cleaned = head.replace(b"\0", b"") if head.count(0) <= len(head) / 20 else head
    if not (is_named_as_text and _looks_like_text(cleaned)):
        return NOT_TEXT
    if starts_with_private_key(head.decode("utf-8-sig", errors="replace")):
        return PRIVATE_KEY
    return TOO_LONG if size > MOST_SEARCHED_BYTES else None


def presentation(name: str, content_type: str) -> Presentation:
    """Always an attachment, and never of a type that a page could load as code or as a page."""
    kind = essence(content_type)
    return Presentation(
        kind if _HARMLESS.fullmatch(kind) else _BYTES,
        f"attachment; filename*=UTF-8''{quote(name, safe='')}",
    )


def _looks_like_text(head: bytes) -> bool:
    return head.startswith(WIDE_MARKS) or not _CONTROL.search(head)


@cache
def _known_types() -> dict[str, str]:
    """Not the system's table, so that every replica gives the same answer."""
    return MimeTypes().types_map[True]
