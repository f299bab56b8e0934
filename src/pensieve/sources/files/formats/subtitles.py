"""SubRip and WebVTT subtitles: what is said, and when."""

import html
from collections.abc import Iterator
from typing import BinaryIO

import re2

from pensieve.sources.files.formats.pieces import Piece, Place
from pensieve.sources.files.reading import decode_text

_TIMING = re2.compile(r"\s*(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:]\d+)?\s*-+>")
_VOICE = re2.compile(r"<v(?:\.[^ >]*)? ([^>]*)>")
_STYLING = re2.compile(r"</?[a-zA-Z0-9][^<>]*>|\{\\[^}]*\}")


def read(file: BinaryIO) -> Iterator[Piece]:
    lines = decode_text(file.read()).split("\n")
    timings = [_TIMING.match(line) for line in lines]
    is_spoken = False
    for line, timing, is_before_timing in zip(lines, timings, [*timings[1:], None], strict=True):
        if timing:
            hours, minutes, seconds = (int(each or 0) for each in timing.groups())
            yield Place(
                f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
            )
            is_spoken = True
        elif not line.strip():
            is_spoken = False
        elif is_spoken and not (is_before_timing and line.strip().isdigit()):
            yield html.unescape(_STYLING.sub("", _VOICE.sub(r"\1: ", line))).strip()
