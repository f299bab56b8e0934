"""Rich Text Format."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from striprtf.striprtf import rtf_to_text

from pensieve.sources.files.formats.pieces import Author, Piece

SIGNATURE = b"{\\rtf"
_AUTHOR = re.compile(r"\{\\author ([^{}]*)\}")
_CODE_PAGE = re.compile(r"\\ansicpg\d+")
# The library passes over these groups, so each is turned into an ordinary paragraph.
_ASIDES = re.compile(
    r"(?<!\\)\{\s*(?:\\\*\s*)?\\(?:(?:header|footer)[lrf]?|footnote|annotation|shp(?:grp|inst|txt)?)\b"
)


def read(file: BinaryIO) -> Iterator[Piece]:
    data = file.read()
    if not data.lstrip().startswith(SIGNATURE):
        raise ValueError("This is not RTF.")
    # The format is ASCII with escapes, but writers also leave bytes of the code page bare.
    source = re.sub(rb"[\x80-\xff]", lambda byte: b"\\'%x" % byte[0][0], data).decode()
    if author := _AUTHOR.search(source):
        code_page = "".join(_CODE_PAGE.findall(source)[:1])
        yield Author(rtf_to_text(f"{{\\rtf1{code_page} {author[1]}}}", errors="replace"))
    yield rtf_to_text(_ASIDES.sub(r"{\\par ", source), errors="replace")
