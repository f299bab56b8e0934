"""Measures how well a candidate answers a query. Each signal runs from 0 to 1."""

from dataclasses import dataclass
from itertools import pairwise
from math import log, sqrt
from typing import NamedTuple

from pensieve.search.candidates import Candidate
from pensieve.search.items import Passage, Standing
from pensieve.search.messages import Fit, count_words, fit, spaced
from pensieve.search.names import NameMatcher
from pensieve.search.phrases import find_whole
from pensieve.search.rarity import Terms
from pensieve.search.terms import name_parts, symbol
from pensieve.search.wording import Wording

_DEFINES: dict[int, float] = {
    Standing.HEADING: 0.0,
    Standing.MENTION: 0.6,
    Standing.FUNCTION: 0.95,
    Standing.TYPE: 1.0,
}
_OTHER_SPELLING = 0.5
_LOOSE_MATCH = 0.8
"""The worth of the same words in other letter case or punctuation."""
_FOLDER_ENTRIES = frozenset({"index", "mod", "__init__", "init", "main", "lib"})
_MOST_PAIRS = 200
_QUOTED_QUESTION = 0.1
_SHORT_AND_EXACT = 0.6
"""The worth of one identifier, flag or expression that stands in a passage just as typed."""


@dataclass(frozen=True, slots=True)
class Evidence:
    signals: dict[str, float]
    passage: Passage | None = None
    offset: int | None = None
    """Where in the passage the match is, if a signal points at one line."""
    line: int | None = None
    """The line that the query itself names."""
    message: Fit | None = None


class _Found(NamedTuple):
    strength: float = 0.0
    offset: int | None = None


class Judge:
    """Holds what is worked out once for a query, and measures each candidate against it."""

    def __init__(self, wording: Wording, terms: Terms) -> None:
        self._wording = wording
        self.names = NameMatcher(terms)
        self._symbols = {name.symbol: name for name in wording.names}
        several = [name.parts for name in wording.names[:3] if len(name.parts) > 1]
        self._identifiers = list(filter(None, map(self.names.numbers, several)))
        self._verbatim = " ".join(wording.text.split())
        self._is_distinctive = wording.has_punctuation or bool(several)
        lines = list(map(spaced, wording.text.splitlines()))
        self._lines = [line for line in lines if len(lines) > 1 and count_words(line) >= 2]
        self._pairs = [f" {a} {b} " for a, b in pairwise(wording.spaced.split()[:_MOST_PAIRS])]

    def measure(self, candidate: Candidate, place: tuple[float, int | None] | None) -> Evidence:
        """`place` says how surely the query gives this item's path, and with what line."""
        place_strength, line = place or (0.0, None)
        signals = {
            "passage": candidate.passage_score,
            "spread": candidate.spread,
            # A long file is more often where a subject lives than where it is only mentioned.
            "size": min(log(1 + candidate.entry.chars / 1000) / 5, 1.0),
            "place": place_strength,
            **self._path_signals(candidate.entry.item.path),
        }
        if candidate.entry.item.kind != "code" and not candidate.entry.chars:
            # With no text of its own, its name is its text.
            signals["passage"] = 2 * signals["file_name"]
        shown: tuple[float, Passage | None, int | None] = (-1.0, None, None)
        best_message = None
        for score, passage in candidate.passages:
            defines, nearly, resembles = self._definitions(passage)
            exact, message = self._exact(passage)
            formats = _Found()
            if message:
                formats = _Found(self._printed(message), message.offset)
                if best_message is None or message.words > best_message.words:
                    best_message = message
            # A message quoted whole in a test must not outscore the code that formats it.
            exact = max(exact - formats.strength, 0.0)
            pointer = _Found()
            for name, found, worth in (
                ("defines", defines, 3.0),
                ("format", formats, 3.0),
                ("exact", _Found(exact), 2.9),
                ("nearly", nearly, 1.5),
                ("resembles", resembles, 1.0),
            ):
                if found.strength > signals.get(name, 0.0):
                    signals[name] = found.strength
                if found.strength * worth > max(pointer.strength, 0.5):
                    pointer = _Found(found.strength * worth, found.offset)
            if score + pointer.strength > shown[0]:
                shown = (score + pointer.strength, passage, pointer.offset)
        return Evidence(signals, shown[1], shown[2], line, best_message)

    def _path_signals(self, path: str) -> dict[str, float]:
        folder, _, file = path.rpartition("/")
        name = file.rpartition(".")[0] or file
        precision, recall = self.names.overlap(name_parts(name))
        _, path_recall = self.names.overlap(name_parts(folder) + name_parts(name))
        named = precision * sqrt(recall)
        if name in _FOLDER_ENTRIES and not named:
            # Such a file stands for its folder, though often it only lists what is in it.
            folder_precision, folder_recall = self.names.overlap(
                name_parts(folder.rpartition("/")[2])
            )
            named = 0.3 * folder_precision * sqrt(folder_recall)
        return {"file_name": named, "folder": path_recall - recall}

    def _definitions(self, passage: Passage) -> tuple[_Found, _Found, _Found]:
        """Compare the names that a passage defines with the query, in three ways.

        Is one of them an identifier in the query; is one nearly that, as if half remembered; and
        does one say the same as the query's words?
        """
        defines = nearly = resembles = _Found()
        for name, offset, standing in passage.definitions:
            if self._symbols and (wanted := self._symbols.get(symbol(name))):
                spelling = 1.0 if name == wanted.spelling else _OTHER_SPELLING
                if (
                    strength := wanted.certainty * spelling * _DEFINES[standing]
                ) > defines.strength:
                    defines = _Found(strength, offset)
            parts = name_parts(name)
            precision, recall = self.names.overlap(parts)
            if not recall:
                continue
            worth = 1.0 if standing >= Standing.FUNCTION else 0.7
            if (strength := precision * recall * worth) > resembles.strength:
                resembles = _Found(strength, offset)
            for identifier in self._identifiers:
                _, share = self.names.overlap(parts, identifier)
                if (strength := share**2 * sqrt(precision) * worth) > nearly.strength:
                    nearly = _Found(strength, offset)
        return defines, nearly, resembles

    def _exact(self, passage: Passage) -> tuple[float, Fit | None]:
        """Tell how much of the query stands in the passage, word for word or as a format string."""
        wording = self._wording
        if wording.word_count < 2 and self._is_distinctive:
            return _SHORT_AND_EXACT * (find_whole(self._verbatim, passage.text) >= 0), None
        if not self._pairs:
            return 0.0, None
        text = spaced(passage.text)
        if not any(pair in text for pair in self._pairs):
            return 0.0, None
        if wording.spaced in text:
            is_verbatim = self._verbatim in " ".join(passage.text.split())
            exact = self._telling(wording.word_count) * (1.0 if is_verbatim else _LOOSE_MATCH)
        else:
            exact = self._telling(sum(count_words(line) for line in self._lines if line in text))
        return exact, fit(self._verbatim, wording.spaced, passage.text)

    def _printed(self, message: Fit) -> float:
        """Tell how surely a string literal is what printed the query."""
        text = self._wording.spaced
        values = count_words(text[message.start : message.end]) - message.words
        if not message.is_verbatim:
            return self._telling(message.words, values) * _LOOSE_MATCH
        # A short literal is proof too when it is the whole query, letter for letter.
        is_whole = (message.start, message.end) == (0, len(text) - 1) and message.words >= 3
        return self._telling(message.words + is_whole, values)

    def _telling(self, words: float, values: float = 0.0) -> float:
        """Tell how unlikely it is that this many of the query's words match by chance.

        `values` are further words that fill a format string's placeholders.
        """
        if words < 1.5:
            return 0.0
        length = min((words - 1.5 + 0.7 * self._wording.has_punctuation) / 3, 1.0)
        if self._wording.is_question:
            length *= _QUOTED_QUESTION
        return length * (0.3 + 0.7 * min((words + values / 2) / self._wording.word_count, 1.0))


def discount_values(evidence: list[Evidence]) -> None:
    """If some file prints the query, the names in it are likely values, and not what is sought."""
    printed = max((each.signals.get("format", 0.0) for each in evidence), default=0.0)
    for each in evidence:
        for name in each.signals.keys() & {"defines", "nearly"}:
            each.signals[name] *= 1 - printed
