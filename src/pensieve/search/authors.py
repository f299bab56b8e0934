"""`by:` in a file with several authors: a hit must be at a line that the person wrote."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from pensieve.search.index import Snapshot
from pensieve.search.items import Passage
from pensieve.search.ranked import Ranked
from pensieve.search.scope import Authors
from pensieve.search.signals import Evidence
from pensieve.search.snippets import best_line
from pensieve.search.terms import terms


def at_their_first_line(ranked: Ranked, authors: Authors, names: Collection[str]) -> Ranked:
    theirs = authors.lines_by(ranked.area, ranked.entry.item, names)
    return replace(ranked, evidence=Evidence({}, line=min(theirs))) if theirs else ranked


def at_their_line(
    snapshot: Snapshot,
    ranked: Ranked,
    shown: int,
    theirs: Collection[int],
    weights: Mapping[str, float],
    phrases: Sequence[str],
) -> Ranked | None:
    """Return an item at its best line among some. None if only others' lines match."""
    if shown in theirs:
        return ranked
    lines = snapshot.text(ranked.entry.item.id).split("\n")
    kept = [line if number in theirs else "" for number, line in enumerate(lines, 1)]
    index = best_line(Passage(0, 1, 0, "\n".join(kept), ()), weights, *phrases[:1])
    if phrases:
        matches = phrases[0].casefold() in kept[index].casefold()
    else:
        matches = not weights.keys().isdisjoint(terms(kept[index]).split())
    is_named = not weights.keys().isdisjoint(terms(ranked.entry.item.path).split())
    # A file's name and its meaning belong to whoever wrote most of it.
    is_whole = (is_named or ranked.is_by_meaning) and len(theirs) * 2 >= ranked.entry.lines
    if not matches and (phrases or not is_whole):
        return None
    return replace(ranked, evidence=replace(ranked.evidence or Evidence({}), line=index + 1))
