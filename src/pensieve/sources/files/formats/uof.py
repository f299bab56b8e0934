"""Uniform Office Format, the Chinese standard that LibreOffice can also save in."""

from collections.abc import Iterator
from typing import BinaryIO
from xml.etree import ElementTree

from pensieve.sources.files.formats.pieces import Author, Piece

_AUTHOR, _RUN, _TEXT = "{*}作者", "{*}句", "文本串"
_SPACES = ("制表符", "换行符", "空格符")


def read(file: BinaryIO) -> Iterator[Piece]:
    root = ElementTree.parse(file).getroot()
    yield Author(root.findtext(f".//{_AUTHOR}", ""))
    for holder in root.iterfind(f".//{_RUN}/.."):
        yield "".join(
            " " if each.tag.endswith(_SPACES) else each.text or ""
            for each in holder.iterfind(f"{_RUN}/*")
            if each.tag.endswith((_TEXT, *_SPACES))
        )
