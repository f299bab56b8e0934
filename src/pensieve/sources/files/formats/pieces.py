"""What a reader yields, and how it gives up."""

from dataclasses import dataclass

from pensieve.sources.files.rules import Skip


@dataclass(frozen=True, slots=True)
class Place:
    """The text that follows is on this page, slide or sheet."""

    label: str


@dataclass(frozen=True, slots=True)
class Author:
    name: str


Piece = str | Place | Author
"""A string is one or more whole lines."""


class UnreadError(Exception):
    def __init__(self, skip: Skip) -> None:
        super().__init__(skip)
        self.skip = skip
