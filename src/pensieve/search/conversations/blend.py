"""Puts sessions among the files, although their scores come from different indexes.

The two are compared by what means the same in both: how much of the query each one covers, and
how near each is to it in meaning.
"""

from dataclasses import replace
from typing import NamedTuple

from pensieve.search.conversations.questions import is_about_the_past
from pensieve.search.engine import Answer
from pensieve.search.items import Hit

_ASKED_FOR, _UNASKED = 2.0, 0.7
_EACH_FURTHER = 0.6
_LEAST_COVERAGE = 0.3


class SessionHit(NamedTuple):
    hit: Hit
    coverage: float
    cosine: float | None


def blend(query: str, files: Answer, sessions: list[SessionHit], limit: int) -> list[Hit]:
    """`sessions` are best first."""
    if not (files.hits and sessions):
        return files.hits or [each.hit for each in sessions]
    if not files.hits[0].score:
        # With no words to rank by, both lists are newest first, and take turns.
        ranked = [*enumerate(files.hits), *enumerate(each.hit for each in sessions)]
        return [hit for _, hit in sorted(ranked, key=lambda each: each[0])][:limit]
    is_asked_for = is_about_the_past(query)
    scale = files.hits[0].score * (_ASKED_FOR if is_asked_for else _UNASKED)
    best = sessions[0].hit.score or 1.0
    # Every session that touched a name mentions it, and they must not crowd the code out.
    fading = 1.0 if is_asked_for else _EACH_FURTHER
    ceiling, scaled = float("inf"), []
    for hit, coverage, cosine in sessions:
        advantage = (coverage / max(files.coverage, _LEAST_COVERAGE)) ** 2
        if cosine is not None and files.cosine is not None and cosine > files.cosine:
            advantage = max(advantage, 1.0)
        score = min(scale * advantage * hit.score / best, ceiling)
        scaled.append(replace(hit, score=round(score, 4)))
        ceiling = score * fading
    return sorted([*files.hits, *scaled], key=lambda hit: -hit.score)[:limit]
