"""Adds what a model makes of the question to the passages that its words found."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate

from pensieve.memory.recall.matching import MOST_A_PAGE, MOST_MATCHES, Limits, Match
from pensieve.search.index import Snapshot, Table
from pensieve.search.meaning.sense import Nearness, Sense, in_fair_order

_NEAREST_PAGES = 12
_MEANING = 0.25
"""What a lead of one standard deviation adds, where the best passage by words has 1."""
_ELSEWHERE_IN_THE_PAGE = 0.5


def with_meaning(
    snapshot: Snapshot, matches: list[Match], sense: Sense, limits: Limits
) -> list[Match]:
    selection = limits.selection(snapshot)
    nearest = sense.nearest(selection, _NEAREST_PAGES)
    near = sense.measure(selection, {*nearest, *(each.key for each in matches)})
    known = {(each.key, each.line) for each in matches}
    further = {k: near[k] for k in nearest if k in near and (k, near[k].place) not in known}
    by_words = [*matches, *_at(snapshot.passages, further, limits)]
    scale = _MEANING * (matches[0].score if matches else 1.0)

    def blended(match: Match) -> Match:
        if not (own := near.get(match.key)):
            return match
        share = 1.0 if own.place == match.line else _ELSEWHERE_IN_THE_PAGE
        return match._replace(score=match.score + scale * own.lead * share)

    by_both = sorted(map(blended, by_words), key=lambda each: -each.score)
    merged = in_fair_order(by_words, by_both, lambda each: each.key in near)
    # A page just written has no vectors and keeps its rank, so it takes the score below it.
    scores = reversed(list(accumulate((each.score for each in reversed(merged)), max)))
    taken: Counter[int] = Counter()
    kept = []
    for match, score in zip(merged, scores, strict=True):
        taken[match.key] += 1
        if score and taken[match.key] <= MOST_A_PAGE:
            kept.append(match._replace(score=score))
    return kept[:MOST_MATCHES]


def _at(passages: Table, near: Mapping[int, Nearness], limits: Limits) -> Iterator[Match]:
    """The vectors may be of an earlier revision, so the limits are checked again."""
    if not near:
        return
    addresses = passages.every(passages.keys(near).and_must_match(limits.query(passages)))
    keys, lines = passages.numbers("key", addresses), passages.numbers("line", addresses)
    for key, line, address in zip(keys, lines, addresses, strict=True):
        if near[key].place == line:
            yield Match(key, line, address, 0.0)
