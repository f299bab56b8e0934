"""PDF, page by page."""

from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from pensieve.sources.files.formats.pieces import Author, Piece, Place, UnreadError
from pensieve.sources.files.rules import Skip

_BROKEN_WORD = "\ufffe"
"""PDFium puts this where a word was hyphenated at the end of a line."""


def read(file: BinaryIO) -> Iterator[Piece]:
    try:
        document = pypdfium2.PdfDocument(file)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise UnreadError(Skip.ENCRYPTED) from error
        raise
    with closing(document):
        yield Author(document.get_metadata_value("Author"))
        for number, page in enumerate(document, 1):
            with closing(page):
                yield Place(f"page {number}")
                yield page.get_textpage().get_text_range().replace(_BROKEN_WORD, "")
