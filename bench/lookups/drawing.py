"""Draws tasks from a repo's source at random. No search takes part in choosing or wording them."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from pensieve.search.definitions import find_definitions
from pensieve.search.items import Item, Standing
from pensieve.search.roles import Role, role_of
from pensieve.search.terms import name_parts, split, symbol
from pensieve.search.vocabulary import STOP_WORDS
from pensieve.sources.files.filetypes import file_type
from pensieve.sources.files.reading import read_file

from .records import Task
from .workspace import files_of

_MOST_OF_A_FILE = 2
_FUNCTION_LINES = range(8, 61)
_FAILING = re.compile(r"(?i)raise|throw|error|exception|panic|fatal|bail|abort")
_STRING = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\\n])*+)\1""")
_VARYING = re.compile(r"[$#]?\{[^}]*\}|%(?:\(\w+\))?[-+#.\d]*[a-zA-Z]|\$\w+|\\.")
_LANGUAGE_WORDS = frozenset(
    """self this return returns true false none null else elif const func function string class
    async await public private static void raise throw except catch error import yield""".split()
)


@dataclass(frozen=True)
class Defined:
    name: str
    path: str
    line: int
    is_function: bool
    text: str
    """From its line to the next definition that is not inside it."""


@dataclass(frozen=True)
class _Message:
    text: str
    path: str
    line: int


Drawn = TypeVar("Drawn", Defined, _Message)


class Code:
    """A repo's source files: no tests, examples, docs or vendored code."""

    def __init__(self, repo: Path, seed: str) -> None:
        self.repo, self._seed = repo, seed
        self._texts: dict[str, str] = {}
        self._definitions: list[Defined] = []
        self._times_defined: Counter[str] = Counter()
        for path in files_of(repo):
            kind = file_type(path)
            if kind.kind != "code" or not (text := read_file(str(repo / path)).text):
                continue
            role = role_of(Item(path, "code", "", path, path, 0, kind.language))
            # A test's own definition would be a right answer too. A bundle's copy would not.
            defined = [] if role is Role.BORROWED else [*_definitions(path, text, kind.language)]
            self._times_defined.update(each.name for each in defined)
            if role is Role.SOURCE:
                self._texts[path] = text
                self._definitions += defined

    def names(self) -> Iterator[Task]:
        """Names of several words, defined once and used in another file."""
        for each in self._drawn("ident", self._unique(least_words=2)):
            if self._files_with(each.name) > 1:
                yield self.task("ident", each.name, each)

    def messages(self) -> Iterator[Task]:
        """The fixed part of error messages that one file holds."""
        found = (each for path, text in self._texts.items() for each in _messages(path, text))
        for each in self._drawn("literal", found):
            if self._files_with(each.text) == 1:
                yield self.task("literal", each.text, each)

    def mixes(self) -> Iterator[Task]:
        """A function's name with one word forgotten, and three words from its body."""
        real = set(map(symbol, self._times_defined))
        for each in self._drawn("mixed", self._unique(least_words=3)):
            chance, parts = random.Random(f"{self._seed} {each.name}"), split(each.name)
            words = {word for raw in re.findall(r"\w+", each.text) for word in split(raw)}
            words -= {*parts, *STOP_WORDS, *_LANGUAGE_WORDS}
            hints = sorted(word for word in words if len(word) > 3 and word.isalpha())
            del parts[chance.randrange(len(parts))]
            name = "_".join(parts) if "_" in each.name else parts[0] + _capitalised(parts[1:])
            if each.is_function and len(hints) >= 3 and symbol(name) not in real:
                yield self.task("mixed", " ".join([name, *chance.sample(hints, 3)]), each)

    def functions(self) -> Iterator[Defined]:
        """Those that are long enough to describe, and short enough to do one thing."""
        functions = (each for each in self._unique(least_words=1) if each.is_function)
        fit = (each for each in functions if len(each.text.splitlines()) in _FUNCTION_LINES)
        return self._drawn("desc", fit)

    def task(self, style: str, query: str, source: Defined | _Message) -> Task:
        return Task(str(self.repo), style, query, source.path, source.line)

    def _unique(self, least_words: int) -> Iterator[Defined]:
        for each in self._definitions:
            if self._times_defined[each.name] == 1 and len(name_parts(each.name)) >= least_words:
                yield each

    def _files_with(self, text: str) -> int:
        return sum(text in each for each in self._texts.values())

    def _drawn(self, style: str, candidates: Iterable[Drawn]) -> Iterator[Drawn]:
        """A file's first few come before any file's next few, so no one file makes up the set."""
        shuffled = list(candidates)
        random.Random(f"{self._seed} {style}").shuffle(shuffled)
        seen: Counter[str] = Counter()

        def turn(each: Drawn) -> int:
            seen[each.path] += 1
            return (seen[each.path] - 1) // _MOST_OF_A_FILE

        return iter(sorted(shuffled, key=turn))


def _capitalised(words: list[str]) -> str:
    return "".join(map(str.capitalize, words))


def _definitions(path: str, text: str, language: str) -> Iterator[Defined]:
    found = [d for d in find_definitions(text, language) if d.standing >= Standing.FUNCTION]
    starts = [each.offset for each in found]
    depths = [len(text[at : at + 200]) - len(text[at : at + 200].lstrip()) for at in starts]
    line = 1
    for index, (before, start) in enumerate(pairwise([0, *starts])):
        line += text.count("\n", before, start)
        after = (starts[n] for n in range(index + 1, len(found)) if depths[n] <= depths[index])
        body = text[start : next(after, len(text))].rstrip()
        yield Defined(
            found[index].name, path, line, found[index].standing == Standing.FUNCTION, body
        )


def _messages(path: str, text: str) -> Iterator[_Message]:
    # A formatter often puts the message on the line after the call.
    for number, (before, line) in enumerate(pairwise(["", *text.split("\n")]), 1):
        code = _STRING.sub("", (before if before.endswith("(") else "") + line)
        if _FAILING.search(code) and not code.lstrip().startswith(("#", "//", "*", "/*")):
            pieces = (p for _, string in _STRING.findall(line) for p in _VARYING.split(string))
            fixed = max(pieces, key=len, default="").strip(" :,('\"`")
            if len(fixed.split()) >= 4:
                yield _Message(fixed, path, number)
