"""What a server and the commands that read and write a folder of pages must agree on."""

import re
from hashlib import sha256

from pensieve.core.errors import InvalidRequestError

MOST_PAGE_BYTES = 1_000_000
MARKED = "-sig"
"""Ends the name of an encoding whose file began with a byte order mark."""
SUFFIXES = (".md", ".markdown")
_LONGEST_PATH = 2000
_PART = re.compile(r"[^./\\\x00-\x1f\ud800-\udfff][^/\\\x00-\x1f\ud800-\udfff]*")
_ENCODING = re.compile(r"[\w-]{1,40}", re.A)


def digest_of(content: str) -> str:
    return sha256(content.encode()).hexdigest()[:24]


def is_plain_path(path: str) -> bool:
    """A teammate's import must not make an export write outside its folder, or in a hidden one."""
    is_markdown = len(path) <= _LONGEST_PATH and path.lower().endswith(SUFFIXES)
    return is_markdown and all(map(_PART.fullmatch, path.split("/")))


def check_file(path: str | None, encoding: str | None) -> None:
    if path is not None and not is_plain_path(path):
        raise InvalidRequestError(f"{path!r:.200} is not a plain path to a Markdown file.")
    if encoding is not None and not _ENCODING.fullmatch(encoding):
        raise InvalidRequestError(f"{encoding!r:.60} is not an encoding.")


def path_after_rename(path: str | None, title: str) -> str | None:
    """The file stays in its folder."""
    folder = (path or "").rpartition("/")[0]
    return f"{folder}/{title}.md" if folder else None
