"""Makes one answer of several, which the same engine gave from different indexes.

Each index scales its scores to its own best match, however poor that is. So an answer counts by how
much of the query its best hit covers, beside the best that any of them does.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from pensieve.search.engine import Answer
from pensieve.search.query import RETRIED_AS_TEXT

_LEAST_COVERAGE = 0.1


def blended(answers: Sequence[Answer], limit: int) -> Answer:
    """The first leads where scores are equal, and is returned as it is if no other has hits."""
    found = [each for each in answers if each.hits]
    # Where one took the syntax at its word and found something, another's retry is moot.
    found = [each for each in found if RETRIED_AS_TEXT not in each.notes] or found
    if len(found) < 2:
        return found[0] if found else answers[0]
    if not any(each.hits[0].score for each in found):
        turns = chain.from_iterable(zip_longest(*(each.hits for each in found)))
        return replace(found[0], hits=list(filter(None, turns))[:limit])
    best = max(found, key=lambda each: each.coverage)

    def scaled(answer: Answer) -> Answer:
        share = max(answer.coverage, _LEAST_COVERAGE) / max(best.coverage, _LEAST_COVERAGE)
        if answer.is_definition or (answer.cosine or 0) > (best.cosine or 1):
            share = 1.0
        hits = [replace(hit, score=round(hit.score * share**2, 4)) for hit in answer.hits]
        return replace(answer, hits=hits)

    sides = [scaled(each) for each in found]
    hits = sorted((hit for each in sides for hit in each.hits), key=lambda hit: -hit.score)
    leader = max(sides, key=lambda each: each.hits[0].score)
    return replace(leader, hits=hits[:limit])
