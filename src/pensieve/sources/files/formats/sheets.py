"""Excel workbooks, sheet by sheet and a row a line, with cells as they are displayed."""

import re
from collections.abc import Iterator
from io import StringIO
from typing import BinaryIO

from pensieve.sources.files.formats.microsoft import open_office
from pensieve.sources.files.formats.pieces import Piece, Place

_RULE = re.compile(r"\|(?: --- \|)+\s*")
_MARKUP = re.compile(r"\\([^\w\s]|_)| ?(\|) ?|<br>")


def read(file: BinaryIO) -> Iterator[Piece]:
    document, author = open_office(file, "xls", "xlsx")
    yield author
    # Of the library's renderings only this one has every row and also tells the sheets apart.
    for line in StringIO(document.to_markdown()):
        text = _MARKUP.sub(lambda mark: mark[1] or ("\t" if mark[2] else " "), line).strip()
        if line.startswith("## "):
            yield Place(f"sheet {text[3:]}")
            yield text[3:]
        elif text and not _RULE.fullmatch(line):
            yield text
