"""Runs a document's reader, and turns what it yields into text. For child processes only."""

import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import BinaryIO
from zipfile import ZipFile

from pensieve.sources.files import formats
from pensieve.sources.files.formats.pieces import Author, Piece, Place, UnreadError
from pensieve.sources.files.opening import is_zip, open_plain
from pensieve.sources.files.reading import starts_with_private_key
from pensieve.sources.files.rules import Skip

log = logging.getLogger(__name__)

MOST_DOCUMENT_BYTES = 256 << 20
MOST_UNPACKED_BYTES = 512 << 20
_LONGEST_LABEL = 100
_INVISIBLE = re.compile("[\xad\u200b\ufeff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_GAPS = re.compile("\t{2,}")


@dataclass(frozen=True, slots=True)
class Section:
    label: str
    """Its page, slide or sheet, if it has one."""
    text: str
    """Whole lines, and at least one."""


@dataclass(frozen=True, slots=True)
class Extract:
    sections: tuple[Section, ...] = ()
    author: str = ""
    skip: Skip | None = None


def extract(path: str, reader: str, enough_chars: int = 0) -> Extract:
    """Read a document until it has given more than `enough_chars`; 0 reads it all."""
    read = import_module(f"{formats.__name__}.{reader}").read
    with open_plain(path) as file:
        try:
            _check_size(file)
            return _collect(read(file), enough_chars)
        except UnreadError as error:
            return Extract(skip=error.skip)
        except MemoryError:
            return Extract(skip=Skip.FAILED)
        except Exception as error:
            # The message may quote the document, which has no place in a log.
            log.info("Cannot read %r: %s.", path, type(error).__name__)
            return Extract(skip=Skip.DAMAGED)


def _check_size(file: BinaryIO) -> None:
    if os.fstat(file.fileno()).st_size > MOST_DOCUMENT_BYTES:
        raise UnreadError(Skip.HUGE)
    if is_zip(file):
        # An archive that understates this is stopped by `zipfile`, or by the limit on memory.
        with ZipFile(file) as archive:
            if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise UnreadError(Skip.HUGE)
    file.seek(0)


def _collect(pieces: Iterable[Piece], enough_chars: int) -> Extract:
    author, chars = "", 0
    places: list[tuple[str, list[str]]] = [("", [])]
    for piece in pieces:
        if isinstance(piece, Author):
            author = author or _label(piece.name)
        elif isinstance(piece, Place):
            places.append((_label(piece.label), []))
        elif text := _tidy(piece):
            places[-1][1].append(text)
            chars += len(text)
            if 0 < enough_chars < chars:
                break
    sections = tuple(Section(label, "".join(texts)) for label, texts in places if texts)
    if not sections:
        return Extract(author=author, skip=Skip.NO_TEXT)
    if starts_with_private_key(sections[0].text):
        return Extract(skip=Skip.SECRET)
    return Extract(sections, author)


def _tidy(text: str) -> str:
    """Return printable lines that each end in a newline, with no blank ones around them."""
    # Formats that count in UTF-16 hand over an emoji as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    lines = (_CONTROL.sub(" ", line).rstrip() for line in _INVISIBLE.sub("", text).splitlines())
    text = _GAPS.sub("\t", "\n".join(lines).strip("\n"))
    return text and f"{text}\n"


def _label(text: str) -> str:
    return " ".join(_tidy(text).split())[:_LONGEST_LABEL]
