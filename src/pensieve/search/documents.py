"""Turns an item into index entries, and stored entries back into records.

This is the costly half of indexing, so it touches no index and runs in child processes.
"""

import marshal
import zlib
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from pensieve.search.chunks import CODE_PASSAGE_CHARS, passages
from pensieve.search.definitions import find_definitions
from pensieve.search.items import Definition, Item, Passage, Standing, item_key
from pensieve.search.messages import literal_pairs
from pensieve.search.roles import Role, role_of
from pensieve.search.terms import symbol, terms

EVERYTHING = "*"
PRIVATE = "private"
OPENING = "opening"


@lru_cache(maxsize=1000)
def tag(*parts: str) -> str:
    """Return a filter label as one short term, whatever characters it holds."""
    return blake2b("\0".join(parts).encode(), digest_size=8).hexdigest()


class Entry(NamedTuple):
    """What the index knows of an item, apart from its passages."""

    item: Item
    role: Role
    chars: int
    lines: int


@dataclass(frozen=True, slots=True)
class Prepared:
    """The fields of one item and of each of its passages."""

    key: int
    item: dict[str, object]
    passages: list[dict[str, object]]
    truncated: bool


def prepare(item: Item, text: str, document_chars: int = 1500, most_passages: int = 0) -> Prepared:
    """Analyse an item. The two limits apply to documents only; 0 passages means all."""
    definitions = find_definitions(text, item.language)
    if item.kind == "doc":
        pieces = list(islice(passages(text, definitions, document_chars), most_passages or None))
    else:
        pieces = list(passages(text, definitions, CODE_PASSAGE_CHARS))
    return prepare_cut(item, text, pieces, [terms(each.text) for each in pieces], tags_of(item))


def prepare_cut(
    item: Item, text: str, pieces: list[Passage], bodies: list[str], tags: str
) -> Prepared:
    """`bodies` has the terms that each piece is found by."""
    role, key = role_of(item), item_key(item.id)
    shared = {"key": key, "tags": tags, "role": int(role)}
    chars = sum(piece.length for piece in pieces)
    has_literals = item.kind == "code" and role not in (Role.DATA, Role.TEST)

    fields = []
    for piece, body in zip(pieces, bodies, strict=True):
        entry = {**shared, "body": body, "stored": _pack_passage(piece)}
        entry["line"] = piece.line
        if piece.position == 0:
            entry["tags"] = f"{shared['tags']} {OPENING}"
        if piece.definitions:
            entry["names"] = terms(" ".join(name for name, _, _ in piece.definitions))
            entry["symbols"] = " ".join(
                symbol(name)
                for name, _, standing in piece.definitions
                if standing > Standing.HEADING
            )
        if has_literals and (pairs := literal_pairs(piece.text)):
            entry["pairs"] = pairs
        fields.append(entry)

    folder, _, name = item.path.rpartition("/")
    lines = text.count("\n", 0, chars) + (chars > 0 and text[chars - 1] != "\n")
    whole = {
        **shared,
        "time": int(item.time),
        # What the vectors go by. A picture has no text, so there the time must do.
        "revision": zlib.crc32(f"{shared['tags']} {text[:chars] or item.time}".encode()),
        "path": item.path.casefold(),
        "file": name.casefold(),
        "folder": terms(folder),
        "name": terms(name if item.title == item.path else item.title),
        "people": terms(" ".join(item.people)),
        "stored": pack_entry(Entry(item, role, chars, lines)),
    }
    return Prepared(key, whole, fields, truncated=chars < len(text))


def tags_of(item: Item) -> str:
    folders = item.path.split("/")[:-1]
    labels = [EVERYTHING, tag("kind", item.kind), *map(tag, item.facets)]
    labels += [tag(item.source, "/".join(folders[:depth])) for depth in range(len(folders) + 1)]
    if item.private:
        labels.append(PRIVATE)
    return " ".join(labels)


# Version 4 of marshal is the same in every Python that we support, and is far quicker than JSON.
def _pack_passage(passage: Passage) -> bytes:
    return marshal.dumps((*passage[:-1], tuple(map(tuple, passage.definitions))), 4)


def unpack_passage(stored: bytes) -> Passage:
    position, line, length, text, definitions = marshal.loads(stored)
    return Passage(position, line, length, text, tuple(map(Definition._make, definitions)))


def pack_entry(entry: Entry) -> bytes:
    item = tuple(getattr(entry.item, field) for field in Item.__slots__)
    return marshal.dumps((item, int(entry.role), entry.chars, entry.lines), 4)


def unpack_entry(stored: bytes) -> Entry:
    item, role, chars, lines = marshal.loads(stored)
    return Entry(Item(*item), Role(role), chars, lines)
