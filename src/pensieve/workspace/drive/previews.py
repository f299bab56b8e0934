"""What the app shows of a file: the start of its text, its rows, or its picture."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from pensieve.core.access import Right
from pensieve.core.errors import InvalidRequestError
from pensieve.sources.files.filetypes import file_type
from pensieve.workspace.drive.content import NOT_TEXT, WIDE_MARKS, essence
from pensieve.workspace.drive.drive import Drive
from pensieve.workspace.drive.links import Terms
from pensieve.workspace.drive.records import FileInfo, FileParams
from pensieve.workspace.services import Call, Wire

_SHOWN_BYTES = 256 * 1024
_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_VERSIONS = 200, 50, 100
_LARGEST_PICTURE_BYTES = 50_000_000
_PICTURE = re.compile(r"image/(?:png|jpeg|gif|webp|avif|bmp|svg\+xml|vnd\.microsoft\.icon)")
_PICTURE_SECONDS = 300
_CUT_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]{0,2}\Z")


class Preview(Wire):
    file: FileInfo
    versions: list[FileInfo]
    """The newest hundred."""
    picture: str | None = None
    """A signed URL of this server."""
    text: str | None = None
    language: str = ""
    rows: list[list[str]] | None = None
    is_cut: bool = False
    """There is more than is given here."""


def preview(drive: Drive, wanted: FileParams, call: Call) -> Preview:
    call.principal.require(Right.FILES)
    (file,) = drive.find([wanted])
    shown = Preview(file=file, versions=drive.catalog.history(file.path, None, _SHOWN_VERSIONS))
    if _PICTURE.fullmatch(essence(file.content_type)) and file.size <= _LARGEST_PICTURE_BYTES:
        shown.picture = drive.links.to_get(file, Terms(call.origin, _PICTURE_SECONDS, True))
    if file.unsearched != NOT_TEXT:
        kind, shown.is_cut = file_type(file.path), file.size > _SHOWN_BYTES
        start = b"".join(drive.stream(file, 0, min(file.size, _SHOWN_BYTES)))
        shown.text, shown.language = _text(start, is_cut=shown.is_cut), kind.language
        if kind.extension in ("csv", "tsv") and (rows := _rows(shown.text)):
            shown.rows = [row[:_SHOWN_COLUMNS] for row in rows[:_SHOWN_ROWS]]
            shown.is_cut |= shown.rows != rows
    return shown


def _text(start: bytes, *, is_cut: bool) -> str:
    from pensieve.sources.files.reading import decode_text

    if is_cut and not start.startswith(WIDE_MARKS):
        # Half a character would have the whole taken for another encoding.
        start = _CUT_CHARACTER.sub(b"", start)
    text = decode_text(start) if start else ""
    return text.rpartition("\n")[0] or text if is_cut else text


def _rows(text: str) -> list[list[str]]:
    """Read it as an import into a table would, or not at all."""
    from pensieve.workspace.tables.transfer.options import ImportOptions
    from pensieve.workspace.tables.transfer.sheets import open_text

    with TemporaryDirectory() as folder, suppress(InvalidRequestError):
        (path := Path(folder, "start.csv")).write_bytes(text.encode(errors="replace"))
        every = open_text(path, ImportOptions(encoding="utf-8")).rows()
        return list(islice(([*map(str, row)] for _, row in every if any(row)), _SHOWN_ROWS + 1))
    return []
