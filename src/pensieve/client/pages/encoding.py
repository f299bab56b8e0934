"""A file's bytes as text, and back to the same bytes."""

import codecs
import re
from contextlib import suppress

from pensieve.core.errors import InvalidRequestError
from pensieve.memory.text.files import MARKED

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_WESTERN, _SURE = "cp1252", 0.2
_ANOTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}|\x00")


def decoded(data: bytes, legacy: str | None = None) -> tuple[str, str | None]:
    """Return the text, and its encoding unless that is plain UTF-8.

    `legacy` is for a file that is not Unicode, in place of a guess.
    """
    name = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    try:
        if name:
            return data.decode(name)[1:], name + MARKED
        with suppress(UnicodeError):
            if b"\0" not in data:
                return data.decode(), None
        name = codecs.lookup(legacy or _guess(data)).name
        return data.decode(name), name
    except (UnicodeError, LookupError):
        raise InvalidRequestError(f"It is not text in {name or 'any known encoding'}.") from None


def _guess(data: bytes) -> str:
    import chardet

    guess = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB)
    # A few accents in Latin text are too little for a detector, and are nearly always Western.
    is_western = guess["confidence"] < _SURE and not _ANOTHER_SCRIPT.search(data)
    return _WESTERN if is_western and guess["encoding"] else guess["encoding"] or ""


def encoded(content: str, encoding: str | None) -> bytes:
    """In the encoding that it came in, if an import would read the same text from that."""
    for name in (encoding or "utf-8", "utf-8"):
        with suppress(UnicodeError, LookupError, InvalidRequestError):
            mark = "\ufeff" * name.endswith(MARKED)
            data = (mark + content).encode(name.removesuffix(MARKED))
            if decoded(data)[0] == content:
                return data
    # The text itself begins with a byte order mark.
    return content.encode("utf-8-sig")
