"""Reads the files and symbols that a passage names. What may be only English is marked as such."""

import re
from typing import NamedTuple

from pensieve.search.terms import split
from pensieve.sources.files.filetypes import file_type

_MOST = 24
_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.MULTILINE | re.DOTALL)
_NOT_CODE = re.compile(r"\b[a-z]{2,9}://\S++|\[\[[^\]\n]{0,400}+\]\]")
_TOKEN = re.compile(r"[\w./\\~@$+:#-]++\(?")
_PLACE = re.compile(r"(?:(?::|#L)\d[\dL:-]*+)?(?:(?:::?|#)([A-Za-z_$][\w$.:]*+))?")
_PATH = re.compile(r"(?:[A-Za-z]:(?=[/\\]))?[^:#]++")
_SYMBOL = re.compile(r"(?:[A-Za-z_$][\w$]*+(?:\.|::|#))*+[A-Za-z_$][\w$]*+", re.ASCII)
_BACKTICKED = re.compile(r"`([^`\n]{1,300}+)`")


class CitedFile(NamedTuple):
    spelling: str
    path: str
    """With forward slashes. It may be only the end of a path."""


class CitedSymbol(NamedTuple):
    spelling: str
    name: str
    owner: str
    """The class or module that it is qualified with, if any."""
    is_plain: bool
    """An ordinary word, which counts only in a file that the passage also names."""


class Cited(NamedTuple):
    files: tuple[CitedFile, ...]
    symbols: tuple[CitedSymbol, ...]


def cited_in(text: str) -> Cited:
    """A fenced block is an example, or a log, and cites nothing."""
    text = _NOT_CODE.sub(" ", _FENCED.sub(" ", text))
    quoted = {each.partition("(")[0].strip() for each in _BACKTICKED.findall(text)}
    files: dict[str, CitedFile] = {}
    symbols: dict[str, CitedSymbol] = {}
    for token in dict.fromkeys(_TOKEN.findall(text)):
        word = token.removesuffix("(").rstrip(".:")
        if len(word) > 300 or (word.isalpha() and word not in quoted and token[-1] != "("):
            continue
        head = _PATH.match(word)
        if head and _is_path(head[0]) and (place := _PLACE.fullmatch(word, head.end())):
            path = head[0].replace("\\", "/").removeprefix("@").removeprefix("./")
            files.setdefault(path, CitedFile(head[0], path))
            word, is_code = place[1] or "", True
        else:
            is_code = word in quoted or token[-1] == "("
        if _SYMBOL.fullmatch(word) and (is_code or "_" in word.strip("_")):
            *owners, name = re.split(r"\.|::|#", word)
            owner = "" if owners[-1:] in ([], ["self"], ["this"]) else owners[-1]
            is_plain = not owner and (len(split(name)) < 2 or name.startswith("__"))
            symbols.setdefault(word, CitedSymbol(word, name, owner, is_plain))
    return Cited(tuple(files.values())[:_MOST], tuple(symbols.values())[:_MOST])


def _is_path(word: str) -> bool:
    path = word.replace("\\", "/")
    kind = file_type(path)
    has_extension = bool(kind.extension) and "/" in path and kind.extension.isalpha()
    return ".." not in path and kind.has_text and (bool(kind.language) or has_extension)
