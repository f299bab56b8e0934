"""Matches a pasted message to the format string that printed it.

The index holds each pair of neighbouring words inside string literals, which finds candidates even
when every word is common. `fit` then checks a candidate: cut at its placeholders, do the pieces of
a literal occur in the message, in order?
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from operator import add

from pensieve.search.terms import UNSPACED, fold, raw_words

_QUOTED = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`[^`\n]*+`"""
_LITERAL = re.compile(_QUOTED)
_ANY_LITERAL = re.compile(rf'(?s:""".*?"""|"(?:[^"\\\n]*+\\\n)++[^"\n]*+")|{_QUOTED}')
_ADJACENT = re.compile(r"[\s+.\\<&]*+[fFrRbuL$@]{0,2}")
_SPLICED_VALUE = re.compile(r"\s*+(?:\+|\.|<<)[^;]{1,120}(?:\+|\.|<<)\s*+")
_PLACEHOLDER = re.compile(
    r"%(?:\(\w+\)|\[\d+\]|\d+\$|<\w+>)?[-+#0]*[\d*]*(?:\.[\d*]+)?(?:hh?|ll?|z)?[a-zA-Z@]"
    r"|[$#%]?\{[^{}\n]{0,120}\}|\$\w+(?:->\w+)*|\\\([^()\n]{0,120}\)|%\d"
)
_ESCAPE = re.compile(r"\\[nrt]")
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_VALUE = "\0"
_LEAST_SHARE = 0.6
_FORGIVEN = 0.9
_ENOUGH_FOR_A_START = 4


def literal_pairs(code: str) -> str:
    """Return the terms for the word pairs in a passage's string literals."""
    sentences = [literal for literal in _LITERAL.findall(code) if " " in literal]
    return word_pairs(" ".join(sentences)) if sentences else ""


def word_pairs(text: str) -> str:
    words = raw_words(text.lower())
    return b" ".join(map(add, words, words[1:])).decode()


def spaced(text: str) -> str:
    """Reduce a text to its lower-case words, each with a space on both sides."""
    if text.isascii():
        return f" {b' '.join(raw_words(text.lower())).decode()} "
    return f" {' '.join(_TOKEN.findall(fold(text).casefold()))} "


def count_words(spaced_text: str) -> float:
    """Count words, taking two characters of an unspaced script for one. Numbers are not words."""
    return sum(
        0.5 if len(word) == 1 and not word.isascii() else 1
        for word in spaced_text.split()
        if not word[0].isdigit()
    )


@dataclass(frozen=True, slots=True)
class Fit:
    words: float
    """How many of the message's words the literal accounts for."""
    offset: int
    start: int
    end: int
    """The stretch of the spaced message that the literal explains, values included."""
    has_values: bool
    is_verbatim: bool
    """Whether letter case and punctuation agree too."""


def fit(raw: str, message: str, code: str) -> Fit | None:
    """Return the literal in `code` that explains most of a message, given raw and `spaced`."""
    best = None
    for offset, template in _templates(code):
        found = _fit_template(raw, message, template, offset)
        if found and (best is None or found.words > best.words):
            best = found
    return best


def _templates(code: str) -> Iterator[tuple[int, str]]:
    """Yield each literal, with those that the code concatenates joined up."""
    start, end, template = 0, 0, ""
    for match in _ANY_LITERAL.finditer(code):
        content = match[0][1:-1]
        if template and _ADJACENT.fullmatch(code, end, match.start()):
            template += content
        elif template and _SPLICED_VALUE.fullmatch(code, end, match.start()):
            template += _VALUE + content
        else:
            if " " in template or not template.isascii():
                yield start, template
            start, template = match.start(), content
        end = match.end()
    if template:
        yield start, template


def _fit_template(raw: str, message: str, template: str, offset: int) -> Fit | None:
    template = " ".join(_PLACEHOLDER.sub(_VALUE, _ESCAPE.sub(" ", template)).split())
    pieces = [piece for piece in map(spaced, template.split(_VALUE)) if piece.strip()]
    start, position, matched, unreached = -1, 0, "", ""
    for piece in pieces:
        found = piece if piece in message[position:] else _overlap(message[position:], piece)
        if found:
            at = message.find(found, position)
            start, position = at if start < 0 else start, at + len(found) - 1
            matched, unreached = matched + found, ""
        unreached += piece[len(found) :]
    if not (words := count_words(matched)):
        return None
    # People paste the start of a long message, so a missing end is barely held against a literal.
    forgiven = count_words(unreached) * _FORGIVEN if words >= _ENOUGH_FOR_A_START else 0
    share = words / (count_words("".join(pieces)) - forgiven)
    if share < _LEAST_SHARE:
        return None
    edges = spaced(template.replace(_VALUE, " _ "))
    return Fit(
        words * share,
        offset,
        0 if edges.startswith(" _ ") else start,
        len(message) - 1 if edges.endswith(" _ ") else position,
        _VALUE in template,
        all(piece in raw for piece in template.replace("\\", "").split(_VALUE)),
    )


def _overlap(message: str, piece: str) -> str:
    """Return the three or more words with which a piece begins and the message ends."""
    opening = " ".join(piece.split(" ", 4)[:4]) + " "
    found = message.rfind(opening) if piece.count(" ") > 4 else -1
    return message[found:] if found >= 0 and piece.startswith(message[found:]) else ""
