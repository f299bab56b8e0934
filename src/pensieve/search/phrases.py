"""Exact words: any letter case, any spacing within a paragraph, and no half words."""

import re

from pensieve.search.terms import WORD, fold, is_unspaced, split, stem

_RUNS_ON = re.compile(r"\w\w", re.ASCII)


class Phrase:
    def __init__(self, text: str) -> None:
        self._text = fold(text).strip()
        pieces = self._text.lower().split()
        gap = r"(?:[^\S\n]++\n?[^\S\n]*+|\n[^\S\n]*+)"
        self._pattern = re.compile(gap.join(map(re.escape, pieces)), re.IGNORECASE)
        # Ignoring case makes a pattern several times slower, and most texts fail this one.
        self._in_lower_case = re.compile(self._pattern.pattern)

    def required_terms(self) -> list[list[list[str]]]:
        """For each word, the sets of terms of which a passage must hold one to be worth reading."""
        required = []
        for word in WORD.findall(self._text):
            if parts := split(word):
                whole = [] if is_unspaced(word) or len(parts) == 1 else [[stem("".join(parts))]]
                required.append([[stem(part) for part in parts], *whole])
        return required

    def find(self, text: str) -> int | None:
        """Return the number of the first line, from 0, on which the phrase starts."""
        text = fold(text)
        if not self._in_lower_case.search(text.lower()):
            return None
        position = 0
        while match := self._pattern.search(text, position):
            if _is_edge(text, match.start()) and _is_edge(text, match.end()):
                return text.count("\n", 0, match.start())
            position = match.start() + 1
        return None


def _is_edge(text: str, at: int) -> bool:
    """Tell whether a word, or a part of an identifier, may start or end here."""
    if at in (0, len(text)):
        return True
    before, after = text[at - 1], text[at]
    if not (before.isalnum() and after.isalnum()) or is_unspaced(before) or is_unspaced(after):
        return True
    if before.isdigit() != after.isdigit():
        return True
    return after.isupper() and (before.islower() or text[at + 1 : at + 2].islower())


def find_whole(wanted: str, text: str) -> int:
    """Return where a text has exactly these characters, not as part of a longer name; else -1."""
    found = -1
    while wanted and (found := text.find(wanted, found + 1)) >= 0:
        end = found + len(wanted)
        edges = (text[max(found - 1, 0) : found] + wanted[0], wanted[-1] + text[end : end + 1])
        if not any(map(_RUNS_ON.fullmatch, edges)):
            break
    return found
