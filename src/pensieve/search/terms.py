"""Cuts text into the terms that the index holds.

`parseHTTPRequests` becomes `pars http request parsehttprequest`: its stemmed parts, then the
whole. Scripts written without spaces become single characters and overlapping pairs.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import islice
from operator import add

import Stemmer

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"  # Kana, Han
    "\uac00-\ud7af"  # Hangul has spaces, but particles are joined to the word
)
# Python does not count the vowel signs of Indic scripts as word characters.
_SPACED_WORD = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+"
WORD = re.compile(rf"[{UNSPACED}]+|{_SPACED_WORD}")
PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_UNSPACED_START = re.compile(f"[{UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST_TERM = 80
_MEMO_ENTRIES = 250_000

_SEPARATORS_TO_SPACE = bytes(
    byte if byte > 127 or byte == ord("_") or chr(byte).isalnum() else ord(" ")
    for byte in range(256)
)
_stemmer = Stemmer.Stemmer("english", 0)


def fold(text: str) -> str:
    """Remove accents and width variants, so that `café` and `ｃａｆｅ` are both `cafe`."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def stem(word: str) -> str:
    stemmed: str = _stemmer.stemWord(word[:_LONGEST_TERM])
    return stemmed


def is_unspaced(word: str) -> bool:
    return _UNSPACED_START.match(word) is not None


def split(word: str) -> list[str]:
    """Return the lower-case parts of one folded word."""
    if not word.isascii():
        if is_unspaced(word):
            return list(map(add, word, word[1:])) or [word]
        return [part for part in word.casefold().split("_") if part]
    parts = PART.findall(word)
    if len(word) >= 20 and len(parts) * 3 > len(word):
        # A hash or base64: its fragments would match everything and mean nothing.
        return ["".join(parts).lower()]
    return [part.lower() for part in parts]


@lru_cache(maxsize=20_000)
def name_parts(name: str) -> tuple[str, ...]:
    return tuple(stem(part) for word in WORD.findall(fold(name)) for part in split(word))


@lru_cache(maxsize=20_000)
def symbol(name: str) -> str:
    """Spell a name without its style, so that `get_user` and `GetUser` are equal."""
    return fold(name).replace("_", "").replace("-", "").replace("$", "").casefold()[:_LONGEST_TERM]


def word_terms(word: str) -> list[str]:
    """Return every term that stands in the index for one folded word."""
    parts = split(word)
    if not word.isascii() and is_unspaced(word):
        return [*parts, *word] if len(word) > 1 else parts
    terms = [stem(part) for part in parts]
    if len(parts) > 1:
        terms.append(stem("".join(parts)))
    return terms


class _Memo(dict[bytes, str]):
    """Code repeats its words, so nearly every one is a single dictionary look-up."""

    def __missing__(self, raw: bytes) -> str:
        if raw.isascii():
            terms = " ".join(word_terms(raw.decode()))
        else:
            words = WORD.findall(fold(raw.decode()))
            terms = " ".join(term for word in words for term in word_terms(word))
        if len(raw) <= _LONGEST_TERM:
            if len(self) >= _MEMO_ENTRIES:
                self.clear()
            self[raw] = terms
        return terms


_memo = _Memo()
_terms_of = _memo.__getitem__


def remember_at_most(words: int) -> None:
    """Transcripts are full of ids that never come again, which are not worth their memory."""
    if len(_memo) > words:
        # The commonest words were met first.
        first = list(islice(_memo.items(), words // 2))
        _memo.clear()
        _memo.update(first)


def raw_words(text: str) -> list[bytes]:
    """Split at ASCII punctuation and spaces, several times faster than a regular expression."""
    return text.encode().translate(_SEPARATORS_TO_SPACE).split()


def terms(text: str) -> str:
    """Return the terms of a text, in order, with spaces between them."""
    return " ".join(map(_terms_of, raw_words(text)))


@lru_cache(maxsize=20_000)
def word_marks(text: str) -> tuple[tuple[int, int, str], ...]:
    """Return the terms of a word, each with the start and end of the letters that it is from."""
    marks = []
    for word in WORD.finditer(text):
        start, spelling = word.start(), word[0]
        if not spelling.isascii() and is_unspaced(spelling):
            spans = ((at, at + size) for at in range(len(spelling)) for size in (1, 2))
            marks += [
                (start + a, start + b, fold(spelling[a:b])) for a, b in spans if b <= len(spelling)
            ]
        elif own := terms(spelling).split():
            marks += [(*word.span(), term) for term in (own[-1:] if spelling.isascii() else own)]
            if spelling.isascii() and len(own) > 1:
                parts = PART.finditer(spelling)
                marks += [(start + p.start(), start + p.end(), stem(p[0].lower())) for p in parts]
    return tuple(marks)
