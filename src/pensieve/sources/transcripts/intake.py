"""Reads what is new in a transcript, as redacted and compressed pieces. It runs in a child.

This is the only way in: the archive, the index and every answer are made from its pieces.
"""

import codecs
import io
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, NamedTuple

import zstandard

from pensieve.core.jsonlines import parse_line
from pensieve.core.redaction.redactor import Redactor
from pensieve.sources.transcripts.erasure import (
    Fate,
    Tombstones,
    blanker,
    fate_of,
    lines_of,
    read_opening,
)
from pensieve.sources.transcripts.formats import PARSERS

PIECE_BYTES = 1 << 20
STEP_BYTES = 4 << 20
"""The most that one call reads, so that a huge file is committed bit by bit."""
MOST_LINE_BYTES = 64 << 20
MOST_DOCUMENT_BYTES = 128 << 20
SMALL_PIECE_BYTES = 256 << 10
"""The next lines join a last piece that is shorter, since a line alone compresses poorly."""

_OVERLONG = b'{"type":"line over 64 MB"}\n'
_SNIFFED_BYTES = 8192
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Mark(NamedTuple):
    """Where a piece ends in the file, and the checksum of the bytes that it was made from."""

    source_end: int
    checksum: int


class Piece(NamedTuple):
    mark: Mark
    length: int
    data: bytes


class Request(NamedTuple):
    agent: str
    path: str
    context: dict[str, str]
    tombstones: Tombstones
    marks: list[Mark]
    small_last: bytes | None = None
    are_marks_checked: bool = False


class Intake(NamedTuple):
    context: dict[str, str]
    kept: int
    """How many of the earlier pieces stay as they are."""
    pieces: list[Piece]
    is_rewritten: bool = False
    """Something that was read before has changed."""
    is_document: bool = False
    has_more: bool = False
    masks: int = 0
    fate: Fate = "keep"
    session: str = ""
    """Its id, when the fate is another than `keep`."""
    problem: str = ""


def compress(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(3, write_checksum=True).compress(data)


def decompress(data: bytes) -> bytes:
    return zstandard.decompress(data)


def take_in(request: Request) -> Intake:
    try:
        return _take_in(request)
    except (OSError, ValueError, LookupError, TypeError, zstandard.ZstdError) as error:
        # Only the kind of a parser's error is kept, as its message may quote the file.
        reason = error.strerror if isinstance(error, OSError) else type(error).__name__
        problem = f"cannot be read ({reason})"
        return Intake(request.context, len(request.marks), [], problem=problem)


def opener(agent: str, path: str) -> tuple[Callable[[], IO[bytes]], bool]:
    """Return a way to read a transcript as JSON lines, and whether it is rewritten whole."""

    def open_file() -> IO[bytes]:
        file = open(path, "rb")  # noqa: SIM115
        if not path.endswith(".zst"):
            return file
        frames = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        return io.BufferedReader(frames)

    name = os.path.basename(path).removesuffix(".zst")
    with open_file() as file:
        start = file.read(_SNIFFED_BYTES)
        # An editor may have saved it as UTF-16, or with carriage returns alone.
        is_resaved = start.startswith(_WIDE_MARKS) or b"}\r{" in start
        if name.endswith(".jsonl") and not is_resaved:
            return open_file, False
        data = start + file.read(MOST_DOCUMENT_BYTES)
    if len(data) > MOST_DOCUMENT_BYTES:
        raise OSError(0, f"over {MOST_DOCUMENT_BYTES >> 20} MB")
    # Slow to import, and most workers never need it.
    from pensieve.sources.files.reading import decode_text

    text = decode_text(data)
    if not name.endswith(".jsonl"):
        text = "".join(f"{_as_line(record)}\n" for record in PARSERS[agent].split(name, text))
    lines = text.encode(errors="replace")
    return lambda: io.BytesIO(lines), True


def _as_line(record: object) -> str:
    return json.dumps(record, ensure_ascii=False, separators=(",", ":"))


def whole_lines(open_file: Callable[[], IO[bytes]], at_once: int) -> Iterator[bytes]:
    with open_file() as file:
        yield from lines_of(block for block, _ in _blocks(file, 0, at_once))


def _take_in(request: Request) -> Intake:
    agent, path, tombstones = request.agent, request.path, request.tombstones
    redactor, context = Redactor(tombstones.texts), request.context
    with suppress(OSError, ValueError):
        context = context | redactor.value(PARSERS[agent].context_of(path))
    open_file, is_document = opener(agent, path)

    def redacted_lines(at_once: int) -> Iterator[bytes]:
        return map(Redactor(tombstones.texts).lines, whole_lines(open_file, at_once))

    fate: Fate = "keep"
    session, blank = "", None
    if tombstones.sessions:
        opening = read_opening(agent, path, context, redacted_lines(1 << 15))
        fate, session = fate_of(agent, opening, tombstones), opening.head.id
        if fate == "drop":
            return Intake({}, 0, [], is_rewritten=True, fate=fate, session=session)
        if fate == "blank":
            blank = blanker(agent, path, context, redacted_lines(PIECE_BYTES), tombstones)

    with open_file() as file:
        kept = len(request.marks) if request.are_marks_checked else _unchanged(file, request.marks)
    is_rewritten = kept < len(request.marks)
    start = request.marks[kept - 1].source_end if kept else 0
    small_last = None if is_rewritten else request.small_last

    pieces: list[Piece] = []
    has_more, checksum = False, request.marks[-1].checksum if small_last else 0
    with open_file() as file:
        _skip(file, max(start - 1, 0))
        # A record that was taken before its line had ended was given an end of ours.
        is_ended_early = start > 0 and file.read(1) != b"\n"
        for block, mark in _blocks(file, start, PIECE_BYTES, checksum):
            if is_ended_early and not pieces and not (block := block.removeprefix(b"\n")):
                break
            data = redactor.lines(block)
            if blank:
                data = b"\n".join(map(blank, data.split(b"\n")))
            if small_last and not pieces:
                data, kept = decompress(small_last) + data, kept - 1
            pieces.append(Piece(mark, len(data), compress(data)))
            # A fork that is blanked is parsed whole for each step, so it takes only one.
            if has_more := mark.source_end - start >= STEP_BYTES and not blank:
                break
    facts = (is_rewritten, is_document, has_more, redactor.masks, fate, session)
    return Intake(context, kept, pieces, *facts)


def _unchanged(file: IO[bytes], marks: list[Mark]) -> int:
    """Count the pieces that the file still starts with. No size or time could prove that."""
    start = 0
    for number, mark in enumerate(marks):
        checksum, left = 0, mark.source_end - start
        while left and (block := file.read(min(left, PIECE_BYTES))):
            checksum, left = zlib.crc32(block, checksum), left - len(block)
        if left or checksum != mark.checksum:
            return number
        start = mark.source_end
    return len(marks)


def _skip(file: IO[bytes], count: int) -> None:
    if file.seekable():
        file.seek(count)
        return
    while count and (block := file.read(min(count, PIECE_BYTES))):
        count -= len(block)


def _blocks(
    file: IO[bytes], position: int, at_once: int, checksum: int = 0
) -> Iterator[tuple[bytes, Mark]]:
    """Yield whole lines, a block at a time. A last line that is half written is left."""
    while block := file.read(at_once):
        if not block.endswith(b"\n"):
            block += file.readline(MOST_LINE_BYTES)
        whole = block.rfind(b"\n") + 1
        size, summed, is_last = len(block), zlib.crc32(block, checksum), False
        if size - whole >= MOST_LINE_BYTES:
            rest, block = b"", block[:whole] + _OVERLONG
            while not rest.endswith(b"\n") and (rest := file.readline(PIECE_BYTES)):
                size, summed = size + len(rest), zlib.crc32(rest, summed)
        elif whole < size:
            is_last = True
            if _is_whole_record(block[whole:]):
                block += b"\n"
            else:
                block = block[:whole]
                size, summed = whole, zlib.crc32(block, checksum)
        position, checksum = position + size, 0
        if block:
            yield block, Mark(position, summed)
        if is_last:
            return


def _is_whole_record(line: bytes) -> bool:
    try:
        return isinstance(parse_line(line), dict)
    except ValueError:
        return False
