"""An item with its score, and the adding of meaning to a list of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

from pensieve.search.documents import Entry
from pensieve.search.index import Snapshot
from pensieve.search.items import Definition, Passage
from pensieve.search.meaning.pieces import MEDIA_SHAPES
from pensieve.search.meaning.sense import Nearness, in_fair_order
from pensieve.search.ranking import Ranking
from pensieve.search.roles import Role
from pensieve.search.scope import Area, Scope
from pensieve.search.signals import Evidence
from pensieve.search.wording import Wording

ASIDE = 0.5
"""What a file in another checkout than the caller's counts for."""
_MEANING_POINTS = 0.3
"""Where meaning adds this share to the score by words, it chooses the line to show."""


@dataclass(frozen=True, slots=True)
class Ranked:
    key: int
    entry: Entry
    area: Area
    score: float = 0.0
    evidence: Evidence | None = None
    near: Nearness | None = None
    is_by_meaning: bool = False


def at_definition(
    snapshot: Snapshot, scope: Scope, key: int, passage: Passage, where: Definition, score: float
) -> Ranked | None:
    entry = snapshot.with_key(key)
    if not (entry and (area := scope.area_of(entry.item))):
        return None
    return Ranked(key, entry, area, score, Evidence({"place": 0.0}, passage, where.offset))


def best_first(ranked: Ranked) -> tuple[float, str]:
    return -round(ranked.score, 4), ranked.entry.item.id


def with_meaning(
    by_words: list[Ranked],
    nearness: Mapping[int, Nearness],
    trust: float,
    ranking: Ranking,
    wording: Wording,
) -> list[Ranked]:
    def blended(ranked: Ranked) -> Ranked:
        if not (near := nearness.get(ranked.key)):
            return ranked
        meaning = {"meaning": near.lead * trust, "breadth": near.breadth * trust}
        # A picture is neither code nor a lesser thing beside the code.
        role = Role.SOURCE if near.shape in MEDIA_SHAPES else ranked.entry.role
        more = ranking.score(meaning, role, wording)
        more *= ASIDE**ranked.area.aside
        leads = more > ranked.score * _MEANING_POINTS
        return replace(ranked, score=ranked.score + more, near=near, is_by_meaning=leads)

    by_both = sorted(map(blended, by_words), key=best_first)
    merged = in_fair_order(by_words, by_both, lambda each: each.key in nearness)
    # One that kept its rank takes the score below it, so that scores still fall with rank.
    scores = accumulate((each.score for each in reversed(merged)), max)
    return [replace(e, score=s) for e, s in zip(merged, reversed(list(scores)), strict=True)]
