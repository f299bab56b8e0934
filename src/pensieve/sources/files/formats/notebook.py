"""Jupyter notebooks: each cell, and what it printed. Pictures and other data are left out."""

import json
import re
from collections.abc import Iterator
from typing import BinaryIO

from pensieve.sources.files.formats.pieces import Author, Piece, Place

_MOST_OUTPUT_CHARS = 2000
_NOISE = re.compile(r"\x1b\[[\d;]*m|(?<=;base64,)[\w+/=]+")


def read(file: BinaryIO) -> Iterator[Piece]:
    notebook = json.load(file)
    for author in notebook.get("metadata", {}).get("authors") or ():
        yield Author(author.get("name", "") if isinstance(author, dict) else str(author))
    # Before version 4 cells were in worksheets, and code was called input.
    sheets = notebook.get("worksheets") or [notebook]
    for number, cell in enumerate((cell for sheet in sheets for cell in sheet["cells"]), 1):
        yield Place(f"cell {number}")
        yield _text(cell.get("source") or cell.get("input"))
        for output in cell.get("outputs", ()):
            shown = output.get("text") or output.get("data", {}).get("text/plain")
            if "ename" in output:
                shown = f"{output['ename']}: {output.get('evalue', '')}"
            yield _text(shown)[:_MOST_OUTPUT_CHARS]


def _text(lines: str | list[str] | None) -> str:
    return _NOISE.sub("", "".join(lines or ""))
