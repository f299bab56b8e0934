"""Reads one file's text, or says why not."""

import codecs
import os
import re
import stat
from dataclasses import dataclass
from hashlib import file_digest, sha1

from bs4.dammit import UnicodeDammit

from pensieve.core.paths import is_link
from pensieve.sources.files.opening import open_plain
from pensieve.sources.files.rules import Skip

MOST_FILE_BYTES = 10 * 1024 * 1024
_MINIFIED_LINE_CHARS = 500
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# A wrong guess at one of these would garble the ASCII in a file too.
_NOT_ASCII = "cp037 cp273 cp424 cp500 cp875 cp1026 cp1140 utf-7".split()
_CONTROL = re.compile(rb"[\x01-\x08]")
_PRIVATE_KEY = re.compile(
    r'\s*(?:-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File|\{\s*"type":\s*"service_account")'
)


@dataclass(frozen=True, slots=True)
class Content:
    stamp: str = ""
    modified: float = 0.0
    text: str = ""
    skip: Skip | None = None


def stamp_of(status: os.stat_result) -> str:
    """Return a value that differs after any write, even one that restores the file's time."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def read_file(path: str, *, name_only: bool = False, long_lines: bool = False) -> Content:
    """Read a file whose path has no link in it."""
    try:
        status = os.lstat(path)
    except OSError as error:
        return Content(skip=reason_for(error))
    stamp, modified = stamp_of(status), status.st_mtime
    if not stat.S_ISREG(status.st_mode):
        return Content(stamp, skip=Skip.LINK if is_link(status) else Skip.SPECIAL)
    if name_only or status.st_size > MOST_FILE_BYTES:
        return Content(stamp, modified, skip=Skip.NAME_ONLY if name_only else Skip.HUGE)
    try:
        with open_plain(path) as file:
            data = file.read(status.st_size)
    except OSError as error:
        return Content(stamp, skip=reason_for(error))

    if not data:
        return Content(stamp, modified)
    if _is_binary(data[:8192], is_prose=long_lines):
        return Content(stamp, modified, skip=Skip.BINARY)
    text = decode_text(data)
    if starts_with_private_key(text):
        return Content(stamp, skip=Skip.SECRET)
    if not long_lines and _is_minified(path, text):
        return Content(stamp, modified, skip=Skip.MINIFIED)
    return Content(stamp, modified, text)


def starts_with_private_key(text: str) -> bool:
    return _PRIVATE_KEY.match(text) is not None


def digest_of_bytes(path: str) -> str:
    with open_plain(path) as file:
        return file_digest(file, lambda: sha1(usedforsecurity=False)).hexdigest()


def decode_text(data: bytes) -> str:
    guess = UnicodeDammit(data, user_encodings=["utf-8"], exclude_encodings=_NOT_ASCII)
    text = guess.unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def reason_for(error: OSError) -> Skip:
    gone = isinstance(error, FileNotFoundError | NotADirectoryError)
    return Skip.VANISHED if gone else Skip.UNREADABLE


def _is_binary(start: bytes, *, is_prose: bool) -> bool:
    if b"\0" not in start or start.startswith(_WIDE_MARKS):
        return False
    # Exports from fixed-width fields leave a NUL here and there, but no other control bytes.
    return not is_prose or start.count(0) > len(start) / 20 or _CONTROL.search(start) is not None


def _is_minified(path: str, text: str) -> bool:
    if path.endswith((".min.js", ".min.css")):
        return True
    return len(text) > 4096 and len(text) > _MINIFIED_LINE_CHARS * (text.count("\n") + 1)
