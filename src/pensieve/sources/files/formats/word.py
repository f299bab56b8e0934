"""Word documents, with their notes, comments, text boxes, headers and footers."""

from collections.abc import Iterator
from typing import BinaryIO

from pensieve.sources.files.formats import rtf
from pensieve.sources.files.formats.microsoft import open_office
from pensieve.sources.files.formats.pieces import Piece


def read(file: BinaryIO) -> Iterator[Piece]:
    # Many programs write RTF and call it .doc, since Word opens it all the same.
    is_rtf = file.read(len(rtf.SIGNATURE)) == rtf.SIGNATURE
    file.seek(0)
    if is_rtf:
        yield from rtf.read(file)
        return
    document, author = open_office(file, "doc", "docx")
    yield author
    yield document.plain_text()
