"""What a server and the commands that read and write a folder of pages must agree on."""

import codecs
import re
from hashlib import sha256

from pensieve.core.errors import InvalidRequestError

MOST_PAGE_BYTES = 1_000_000
_LONGEST_FOLDER = 1000
_PART = re.compile(r"[^./\\\x00-\x1f\ud800-\udfff][^/\\\x00-\x1f\ud800-\udfff]*")
_CODEC = re.compile(r"[\w-]{1,40}", re.A)


def digest_of(content: str) -> str:
    return sha256(content.encode()).hexdigest()[:24]


def check_place(folder: str | None, encoding: str | None) -> None:
    """A teammate's import must not make an export write outside its folder, or in a hidden one."""
    if folder and (
        len(folder) > _LONGEST_FOLDER or not all(map(_PART.fullmatch, folder.split("/")))
    ):
        raise InvalidRequestError(f"{folder[:200]!r} is not the path of a plain subfolder.")
    try:
        if encoding is not None:
            codecs.lookup(encoding if _CODEC.fullmatch(encoding) else "")
    except LookupError:
        raise InvalidRequestError(f"{encoding!r:.60} is not an encoding.") from None
