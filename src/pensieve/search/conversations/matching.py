"""Finds a query's words in a passage, by looking for their starts instead of analysing it all."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from pensieve.search.items import Passage
from pensieve.search.rarity import Terms
from pensieve.search.snippets import Snippet, best_line, printable, shortened, snippet
from pensieve.search.terms import terms, word_marks

_WORD_BEFORE = re.compile(r"\w{0,80}\Z")
_WORD_AFTER = re.compile(r"\w{0,80}")
_MOST_OF_EACH_TERM = 12
_MOST_GAP_CHARS = 12
"""Two words are still in a row with a short one, such as "the", between them."""


class Match(NamedTuple):
    start: int
    end: int
    term: str


class Matcher:
    def __init__(self, query_terms: Terms) -> None:
        self._weights = query_terms.weights
        # A stem's last letter may not be the word's: `entri` is from `entry`.
        self._starts = {
            term: term[:-1] if len(term) > 3 and term[-1] in "ie" else term
            for term in self._weights
        }
        words = [each.term for each in query_terms.concepts if not each.compound]
        self._pairs = set(pairwise(words))

    def matches(self, text: str) -> list[Match]:
        lowered = text.lower()
        if len(lowered) != len(text):
            return []
        found = []
        for term, start in self._starts.items():
            at, left = lowered.find(start), _MOST_OF_EACH_TERM
            while at >= 0 and left:
                end = _WORD_AFTER.match(text, at).end()  # type: ignore[union-attr]
                begin = at
                if at and (text[at - 1].isalnum() or text[at - 1] == "_"):
                    begin = _WORD_BEFORE.search(text, max(at - 80, 0), at).start()  # type: ignore[union-attr]
                for first, last, marked in word_marks(text[begin:end]):
                    if marked == term:
                        found.append(Match(begin + first, begin + last, term))
                at, left = lowered.find(start, max(end, at + 1)), left - 1
        return sorted(found)

    def present(self, text: str, matches: list[Match]) -> set[str]:
        """Accents can hide a word's start, and then it takes the slow way."""
        is_certain = text.isascii() or matches
        return {match.term for match in matches} if is_certain else set(terms(text).split())

    def in_order(self, matches: list[Match]) -> float:
        """Return the share of the query's neighbouring words that are neighbours here too."""
        seen = {
            (a.term, b.term) for a, b in pairwise(matches) if b.start - a.end <= _MOST_GAP_CHARS
        }
        return len(seen & self._pairs) / (len(self._pairs) or 1)

    def snippet(self, text: str, matches: list[Match], line: int | None = None) -> Snippet:
        """Show a line: the one given, else the one with most of the query."""
        if not matches:
            passage = Passage(0, 1, len(text), text, ())
            index = best_line(passage, self._weights) if line is None else line
            return snippet(passage, index, self._weights)
        if line is None:
            by_line: dict[int, set[str]] = defaultdict(set)
            for match in matches:
                by_line[text.rfind("\n", 0, match.start) + 1].add(match.term)
            start = max(by_line, key=lambda at: sum(map(self._weights.__getitem__, by_line[at])))
        else:
            start = sum(map(len, text.split("\n", line)[:line])) + line
        end = at if (at := text.find("\n", start)) >= 0 else len(text)
        shown = " ".join(text[start:end].split())
        if len(shown) != end - start or not shown.isprintable():
            shown = printable(shown)
            start, matches = 0, self.matches(shown)
        inside = [(a - start, b - start) for a, b, _ in matches if 0 <= a - start < len(shown)]
        return Snippet(1, *shortened(shown, inside))
