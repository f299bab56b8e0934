"""PowerPoint presentations, slide by slide, with the speaker's notes."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from pensieve.sources.files.formats.microsoft import open_office
from pensieve.sources.files.formats.pieces import Piece, Place

_ENDINGS = {"paragraph": "\n", "heading": "\n", "line_break": "\n"}


def read(file: BinaryIO) -> Iterator[Piece]:
    document, author = open_office(file, "ppt", "pptx")
    yield author
    for number, slide in enumerate(document.to_ir()["sections"], 1):
        yield Place(f"slide {number}")
        yield _text(slide)


def _text(node: Any) -> str:
    if isinstance(node, list):
        return "".join(map(_text, node))
    if not isinstance(node, dict):
        return ""
    if "cells" in node:
        return "\t".join(" ".join(_text(cell).split()) for cell in node["cells"]) + "\n"
    if node.get("type") == "image":
        return ""
    own: str = node.get("text", "")
    return own + _text(list(node.values())) + _ENDINGS.get(node.get("type", ""), "")
