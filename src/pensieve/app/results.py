"""What a search answers, and the checks of what it is asked."""

from dataclasses import dataclass
from typing import Literal

from pensieve.app.freshness import Progress
from pensieve.core.errors import InvalidRequestError
from pensieve.search.items import Hit
from pensieve.search.query import KINDS, Filter, kind_filters

MOST_HITS = 1000


@dataclass(frozen=True, slots=True)
class Results:
    hits: list[Hit]
    notes: list[str]
    """What the reader should know about this answer."""
    scope: str
    home: str | None
    """The folder that the caller works in, for showing short paths."""
    unindexed: str | None
    """The caller's own repo, when it is not indexed and so was not searched."""
    indexing: Progress | None
    """Set when the hits may be incomplete, because indexing is under way."""
    mode: Literal["words", "hybrid", "meaning"] = "words"
    """`hybrid` when a model took part beside the words, and `meaning` for `similar`."""
    warming: bool = False
    """The model was still loading, so the same query may soon do better."""


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MOST_HITS:
        raise InvalidRequestError(f"The limit must be from 1 to {MOST_HITS}.")


def filters_for(kind: str | None, within: str | None) -> list[Filter]:
    kinds = kind_filters(kind) if kind else []
    if kinds is None:
        raise InvalidRequestError(f"There is no kind {kind!r}. The kinds are {', '.join(KINDS)}.")
    return [*kinds, Filter("in", within)] if within else kinds
