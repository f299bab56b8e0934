"""EPUB books, in reading order."""

import posixpath
from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from pensieve.sources.files.formats.pieces import Author, Piece, Place, UnreadError
from pensieve.sources.files.formats.web import decode_page, pieces_of
from pensieve.sources.files.rules import Skip

_ENCRYPTION = "META-INF/encryption.xml"


def read(file: BinaryIO) -> Iterator[Piece]:
    with ZipFile(file) as book:
        root = _attributes(book, "META-INF/container.xml", "rootfile", "full-path")[0]
        package = ElementTree.fromstring(book.read(root))
        yield Author(package.findtext(".//{*}creator", ""))
        # Fonts are often scrambled in books that anyone can read.
        has_locks = _ENCRYPTION in book.namelist()
        locked = _attributes(book, _ENCRYPTION, "CipherReference", "URI") if has_locks else []
        links = {item.get("id"): item.get("href", "") for item in package.iterfind(".//{*}item")}
        for number, entry in enumerate(package.iterfind(".//{*}itemref"), 1):
            link = unquote(links.get(entry.get("idref"), ""))
            name = posixpath.normpath(posixpath.join(posixpath.dirname(root), link))
            if name in locked:
                raise UnreadError(Skip.ENCRYPTED)
            if name in book.NameToInfo:
                yield Place(f"section {number}")
                yield from pieces_of(decode_page(book.read(name)))


def _attributes(book: ZipFile, part: str, element: str, attribute: str) -> list[str]:
    found = ElementTree.fromstring(book.read(part)).iterfind(f".//{{*}}{element}")
    return [unquote(each.get(attribute, "")) for each in found]
