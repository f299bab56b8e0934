"""The map's points as the page takes them: a JSON head, then a column of numbers for each fact.

The first four bytes give the head's length. All numbers are little-endian, and four bytes wide.
"""

import sys
from array import array
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from pensieve.app.map.sight import Holding

T = TypeVar("T", bound=Hashable)


class Author(NamedTuple):
    id: str
    """A person's, or empty for a name that was only read in a document."""
    name: str
    is_you: bool = False


class Past(NamedTuple):
    author: Author | None
    time: int


def packed(
    held: Sequence[Holding], pasts: Sequence[Past] | None, head: Mapping[str, object]
) -> bytes:
    """`pasts` has an entry for each point, in order. Topics are numbered as they first appear."""
    points = [point for holding in held for point in holding.points]
    kinds, kind_column = numbered([each.kind for each in points])
    topics, topic_column = numbered([each.topic for each in points])
    authors, author_column = numbered([each.author for each in pasts or ()])
    times = [each.time if 0 <= each.time < 2**32 else 0 for each in pasts or points]
    columns: list[array[Any]] = [
        array("f", [axis or 0.0 for each in points for axis in (each.x, each.y, each.z)]),
        array("I", times),
        kind_column,
        topic_column,
        author_column,
    ]
    text = msgspec.json.encode(
        {
            **head,
            "sources": [
                {
                    "id": each.source,
                    "name": each.name,
                    "root": each.root,
                    "branch": each.branch,
                    "count": len(each.points),
                }
                for each in held
            ],
            "kinds": kinds,
            "topic_ids": topics,
            "authors": [each and each._asdict() for each in authors] if pasts else None,
            "paths": [each.path for each in points],
            "titles": {at: each.title for at, each in enumerate(points) if each.title},
        }
    )
    text += b" " * (-len(text) % 4)
    if sys.byteorder == "big":
        for column in columns:
            column.byteswap()
    return b"".join([len(text).to_bytes(4, "little"), text, *map(bytes, columns)])


def numbered(values: Sequence[T]) -> "tuple[list[T], array[int]]":
    numbers = {each: number for number, each in enumerate(dict.fromkeys(values))}
    return list(numbers), array("I", [numbers[each] for each in values])
