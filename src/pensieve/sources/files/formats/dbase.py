"""dBase tables: a header that names the columns, then rows of fixed width."""

import struct
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile
from typing import BinaryIO

from pensieve.sources.files.formats.pieces import Piece
from pensieve.sources.files.reading import decode_text

_HEADER = struct.Struct("<4xIHH20x")
_COLUMN = struct.Struct("<11s5xB15x")


def read(file: BinaryIO) -> Iterator[Piece]:
    count, first, width = _HEADER.unpack(file.read(_HEADER.size))
    described = file.read((first - _HEADER.size) // _COLUMN.size * _COLUMN.size)
    columns = list(takewhile(lambda each: each[0][:1] != b"\r", _COLUMN.iter_unpack(described)))
    # A row starts with a byte that says whether it was deleted.
    edges = list(accumulate((size for _, size in columns), initial=1))
    if edges[-1] != width:
        raise ValueError("The columns do not add up to a row.")
    lines = [b"\t".join(name.partition(b"\0")[0] for name, _ in columns)]
    file.seek(first)
    while len(lines) <= count and (row := file.read(width)):
        cells = (row[start:end].strip() for start, end in pairwise(edges))
        lines.append(b"" if row.startswith(b"*") else b"\t".join(cells))
    yield decode_text(b"\n".join(filter(None, lines)))
