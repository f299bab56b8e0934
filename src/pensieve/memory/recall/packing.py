"""Fills a budget of tokens with passages."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from pensieve.memory.recall.records import DEFAULT_BUDGET, RecalledPassage
from pensieve.search.items import Passage
from pensieve.search.snippets import best_line

LEAST_BUDGET, MOST_BUDGET = 200, 8000
_BYTES_A_TOKEN, _HEADING_TOKENS = 4, 20
_CUT = "…"


class Offer(NamedTuple):
    passage: RecalledPassage
    position: int
    """Where in its page it is."""


def cost(passage: RecalledPassage) -> int:
    return len(passage.text.encode()) // _BYTES_A_TOKEN + _HEADING_TOKENS


def packed(
    offers: Iterable[Offer], budget: int | None, weights: Mapping[str, float]
) -> list[RecalledPassage]:
    """`offers` are best first. One that does not fit is passed over, unless it is the best."""
    left = min(max(DEFAULT_BUDGET if budget is None else budget, LEAST_BUDGET), MOST_BUDGET)
    pages: dict[str, list[Offer]] = {}
    for passage, position in offers:
        if not pages and cost(passage) > left:
            room = (left - _HEADING_TOKENS) * _BYTES_A_TOKEN
            passage = replace(passage, text=_cut(passage.text, room, weights))
        if cost(passage) <= left:
            left -= cost(passage)
            pages.setdefault(passage.title, []).append(Offer(passage, position))
        if left <= _HEADING_TOKENS:
            break
    in_order = (sorted(page, key=lambda each: each.position) for page in pages.values())
    return [each.passage for page in in_order for each in page]


def _cut(text: str, room: int, weights: Mapping[str, float]) -> str:
    """Keep the start if the best match is within it, or else begin just ahead of that."""
    words = text.split(" ")
    stretches = [" ".join(words[at : at + 12]) + " " for at in range(0, len(words), 12)]
    flat = "\n".join(each.replace("\n", " ") for each in stretches)
    best = best_line(Passage(0, 1, 0, flat, ()), weights)
    room -= 2 * len(_CUT.encode())
    if len("".join(stretches[: best + 1]).encode()) > room and best:
        is_short = len("".join(stretches[best - 1 : best + 1]).encode()) <= room
        text = _CUT + text[sum(map(len, stretches[: best - is_short])) :]
    kept = text.encode()[:room].decode(errors="ignore")
    return kept if kept == text else kept.rstrip() + _CUT
