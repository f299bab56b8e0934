"""What Word, PowerPoint and Excel files share. An old one is an OLE file, and a new one a zip."""

from typing import BinaryIO, Literal
from xml.etree import ElementTree
from zipfile import ZipFile

from office_oxide import Document, OfficeOxideError
from olefile import MAGIC, OleFileIO

from pensieve.sources.files.formats.pieces import Author, UnreadError
from pensieve.sources.files.rules import Skip

_PROPERTIES = "docProps/core.xml"
_LOCKED_STREAMS = ("EncryptedPackage", "EncryptedSummary")


def open_office(
    file: BinaryIO, old: Literal["doc", "ppt", "xls"], new: Literal["docx", "pptx", "xlsx"]
) -> tuple[Document, Author]:
    data = file.read()
    is_old = data.startswith(MAGIC)
    author = _ole_author(file) if is_old else _zip_author(file)
    try:
        return Document.from_bytes(data, old if is_old else new), Author(author)
    except OfficeOxideError as error:
        if "encrypt" in str(error).lower():
            raise UnreadError(Skip.ENCRYPTED) from error
        raise


def _ole_author(file: BinaryIO) -> str:
    with OleFileIO(file) as ole:
        if any(map(ole.exists, _LOCKED_STREAMS)):
            raise UnreadError(Skip.ENCRYPTED)
        summary = ole.get_metadata()
    if not isinstance(summary.author, bytes):
        return summary.author or ""
    try:
        # The code page is stored as a signed number.
        return summary.author.decode(f"cp{(summary.codepage or 1252) & 0xFFFF}", "replace")
    except LookupError:
        return summary.author.decode("ascii", "replace")


def _zip_author(file: BinaryIO) -> str:
    with ZipFile(file) as package:
        if _PROPERTIES not in package.namelist():
            return ""
        return ElementTree.fromstring(package.read(_PROPERTIES)).findtext("{*}creator", "")
