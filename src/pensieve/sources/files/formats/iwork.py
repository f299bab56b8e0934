"""Pages, Keynote and Numbers files, as saved since 2013.

Each is a zip of `.iwa` files: Snappy blocks, which hold Protocol Buffers objects that refer to each
other by number. Finding the text takes only a few of their fields, so no schema is needed.
"""

from collections.abc import Iterator
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZipFile

from cramjam import snappy
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from pensieve.sources.files.formats.pieces import Piece, Place, UnreadError
from pensieve.sources.files.rules import Skip

_ROOT_ID = 1
# The types of objects. Keynote's show has the same one as a sheet of Numbers.
_DOCUMENT, _SHOW_OR_SHEET, _SLIDE_NODE = 1, 2, 4
_SLIDES = (5, 6)
_TEXTS = (2001, 2005)
_CELL_LISTS = (6005, 6011, 6201)
_STYLESHEET, _CALCULATION_ENGINE = 401, 4000
# These lead to the rest of the document, or to the placeholders of a slide's template.
_FENCES = (_DOCUMENT, _SHOW_OR_SHEET, _SLIDE_NODE, *_SLIDES, _STYLESHEET, _CALCULATION_ENGINE)
_EMBEDDED = "\ufffc"


class _Object(NamedTuple):
    type: int
    references: list[int]
    data: bytes


def read(file: BinaryIO) -> Iterator[Piece]:
    with ZipFile(file) as package:
        if any(name.endswith(".iwph") or ".iwpv" in name for name in package.namelist()):
            raise UnreadError(Skip.ENCRYPTED)
        objects = dict(_objects_in(package))
    seen: set[int] = set()
    for label, start in _places(objects):
        if label:
            yield Place(label)
        waiting = [start]
        while waiting:
            current = objects[waiting.pop()]
            yield from _texts(current)
            for each in reversed(current.references):
                if each in objects and each not in seen and objects[each].type not in _FENCES:
                    seen.add(each)
                    waiting.append(each)


def _places(objects: dict[int, _Object]) -> Iterator[tuple[str, int]]:
    """Yield the label and the object of each sheet or slide, or else the whole document."""
    root = objects[_ROOT_ID]
    if root.type != _DOCUMENT:
        yield "", _ROOT_ID
        return
    for sheet in _values(root.data, 1, 1):
        yield f"sheet {_values(objects[sheet].data, 1)[0].decode()}", sheet
    for show in _values(root.data, 2, 1):
        for number, node in enumerate(_values(objects[show].data, 3, 2, 1), 1):
            for slide in _values(objects[node].data, 2, 1):
                yield f"slide {number}", slide


def _texts(found: _Object) -> Iterator[str]:
    path = (3,) if found.type in _TEXTS else (3, 3) if found.type in _CELL_LISTS else ()
    for text in _values(found.data, *path) if path else ():
        yield text.decode(errors="replace").replace(_EMBEDDED, " ")


def _objects_in(package: ZipFile) -> Iterator[tuple[int, _Object]]:
    for name in package.namelist():
        if name.endswith(".iwa"):
            yield from _objects(package.read(name))


def _objects(archive: bytes) -> Iterator[tuple[int, _Object]]:
    blocks, stream = BytesIO(archive), BytesIO()
    while (header := blocks.read(4)).startswith(b"\0"):
        stream.write(snappy.decompress_raw(blocks.read(int.from_bytes(header[1:], "little"))))
    stream.seek(0)
    for size in _varints(stream):
        heading = stream.read(size)
        versions = [
            _Object(
                _values(each, 1)[0],
                [id for packed in _values(each, 5) for id in _varints(BytesIO(packed))],
                stream.read(_values(each, 3)[0]),
            )
            for each in _values(heading, 2)
        ]
        # Any further versions are patches for older releases of the app.
        yield _values(heading, 1)[0], versions[0]


def _values(message: bytes, *path: int) -> list[Any]:
    """Return the values of a field, or of a field within it, going by their numbers."""
    found: list[Any] = [message]
    for number in path:
        fields = (field for each in found for field in UnknownFieldSet(Empty.FromString(each)))
        found = [field.data for field in fields if field.field_number == number]
    return found


def _varints(stream: BytesIO) -> Iterator[int]:
    value = shift = 0
    while byte := stream.read(1):
        value |= (byte[0] & 0x7F) << shift
        shift += 7
        if byte[0] < 0x80:
            yield value
            value = shift = 0
