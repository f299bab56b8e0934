"""Ranks people by the lines that they wrote on a topic."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from pensieve.people.authorship import Span
from pensieve.people.ownership import UNKNOWN
from pensieve.search.definitions import find_definitions
from pensieve.search.items import Item, Standing
from pensieve.search.rarity import Terms
from pensieve.search.terms import terms

_BEFORE, _AFTER, _FADING = 2, 12, 0.88
"""A match speaks for the lines around it, within its function."""
_LONGEST_BODY = 150
"""One in a function's first line speaks for all of it."""
_NAMED = 0.6
"""What each line counts for in a file whose path has every word."""
_WEAKEST_MATCH = 0.25
_ON_TOPIC = 0.3
"""Of a file's best line, for a line to be counted as evidence."""


class Matched(NamedTuple):
    """A file that a search found."""

    path: str
    relevance: float
    weights: Sequence[float]
    """For each line."""
    spans: Sequence[Span]


class Evidence(NamedTuple):
    score: float
    path: str
    line: int
    lines: int


@dataclass(slots=True)
class Credit:
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def score(self) -> float:
        return sum(each.score for each in self.evidence)


def coverage(text: str, asked: Terms) -> float:
    """Return how much of a query some text says, from 0 to 1."""
    found, total = set(terms(text).split()), sum(c.weight for c in asked.concepts if not c.compound)
    said = sum(asked.weights[term] for term in asked.weights.keys() & found)
    return min(said / total, 1.0) if total else float(said > 0)


def line_weights(item: Item, text: str, asked: Terms, hit_line: int) -> list[float]:
    """Say how much each line of a file has to do with a query."""
    lines, floor = text.split("\n"), _NAMED * coverage(item.path, asked)
    own = [coverage(line, asked) for line in lines]
    if 0 < hit_line <= len(own) and (any(own) or not floor):
        # Found by meaning, it may have none of the words.
        own[hit_line - 1] = max(*own, 0.5)
    weights, weakest = [floor] * len(lines), max(own) * _WEAKEST_MATCH
    heads = _heads(text, item.language)
    for start, end in pairwise(sorted({0, *heads, len(lines)})):
        for number in range(start, end):
            if (weight := own[number]) and weight >= weakest:
                is_head = number in heads
                last = min(number + (_LONGEST_BODY if is_head else _AFTER) + 1, end)
                for near in range(max(number - _BEFORE, start), last):
                    steps = near - number
                    share = (
                        0.5**-steps
                        if steps < 0
                        else _FADING ** (min(steps, 1) if is_head else steps)
                    )
                    weights[near] = max(weights[near], weight * share)
    return [weight if line.strip() else 0.0 for weight, line in zip(weights, lines, strict=True)]


def _heads(text: str, language: str) -> set[int]:
    """Return the lines at which functions, types and sections begin."""
    ends = [match.start() for match in re.finditer("\n", text)]
    found = find_definitions(text, language)
    return {bisect_left(ends, each.offset) for each in found if each.standing != Standing.MENTION}


def credits(files: Iterable[Matched], person: Mapping[str, str]) -> dict[str, Credit]:
    """By person, with `UNKNOWN` for lines that are older than the history."""
    found: dict[str, Credit] = defaultdict(Credit)
    for path, relevance, weights, spans in files:
        theirs: dict[str, list[int]] = defaultdict(list)
        for span in spans:
            if span.author or not span.commit:
                who = person[span.author] if span.author else UNKNOWN
                written = range(span.first - 1, min(span.first - 1 + span.lines, len(weights)))
                theirs[who] += (number for number in written if weights[number])
        total = sum(weights[number] for numbers in theirs.values() for number in numbers)
        least = max(weights, default=0.0) * _ON_TOPIC
        for who, numbers in theirs.items():
            if count := sum(weights[number] >= least for number in numbers):
                # By the root of the total, so that one long file does not outweigh the rest.
                score = relevance * sum(weights[number] for number in numbers) / math.sqrt(total)
                best = max(numbers, key=weights.__getitem__) + 1
                found[who].evidence.append(Evidence(score, path, best, count))
    return found
