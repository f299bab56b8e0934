"""The searches that a skilful agent would make with ripgrep, one after another."""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pensieve.search.terms import split, stem
from pensieve.search.vocabulary import STOP_WORDS

_DEFINES = "class|def|func|function|fn|type|struct|enum|trait|interface|module|const|define"
_SHORTEST_PHRASE = 3


def _ripgrep(folder: Path, *arguments: str, paths: Sequence[str] = (".",)) -> list[str]:
    command = ["rg", "--no-config", "--no-messages", *arguments, "--", *paths]
    output = subprocess.run(command, cwd=folder, capture_output=True).stdout
    return [line.decode(errors="replace").removeprefix("./") for line in output.splitlines()]


@dataclass(frozen=True)
class Search:
    folder: Path
    pattern: tuple[str, ...]
    files: tuple[str, ...]

    def paths(self) -> str:
        """The output of `rg -l`, which is the least that ripgrep can say."""
        return "\n".join(self.files)

    def lines(self) -> str:
        """The output of `rg -n`, cut to one short line a file, as a hit of Pensieve's is."""
        brief = ("-n", "-H", "-m1", "-j1", "--trim", "-M120", "--max-columns-preview")
        return "\n".join(_ripgrep(self.folder, *brief, *self.pattern, paths=self.files))


def _longest_phrase(query: str, folder: Path) -> str | None:
    """Of a message with values filled in, this finds the fixed part."""
    words = [word.span() for word in re.finditer(r"\w+", query)]
    phrases = [
        f"--regexp={query[words[first][0] : words[first + size - 1][1]]}"
        for size in range(len(words), _SHORTEST_PHRASE - 1, -1)
        for first in range(len(words) - size + 1)
    ]
    found = _ripgrep(folder, "-o", "-I", "-F", *phrases) if phrases else []
    return max(sorted(found), key=len, default=None)


def _stems(query: str) -> list[str]:
    """A stem need not be spelt like its word, as `copi` is for `copy`, so the word is cut."""
    words = (part for word in re.findall(r"\w+", query) for part in split(word))
    kept = (word for word in words if len(word) > 2 and word not in STOP_WORDS)
    return sorted({word[: max(len(stem(word).removesuffix("i")), 3)] for word in kept})


@cache
def _matching_lines(word: str, folder: Path) -> dict[str, int]:
    counts = (line.rpartition(":") for line in _ripgrep(folder, "-c", "-i", "-F", "-e", word))
    return {sys.intern(path): int(count) for path, _, count in counts}


def _by_most_words(words: list[str], folder: Path) -> list[str]:
    held: Counter[str] = Counter()
    lines: Counter[str] = Counter()
    for counts in (_matching_lines(word, folder) for word in words):
        held.update(counts.keys())
        lines.update(counts)
    return sorted(held, key=lambda path: (-held[path], -lines[path], path))


def searches(query: str, folder: Path, limits: Sequence[int]) -> Iterator[Search]:
    """From the narrowest on. One that finds nothing, or the same files again, is left out."""

    def by_path(*pattern: str) -> Search:
        return Search(folder, pattern, (*sorted(_ripgrep(folder, "-l", *pattern))[: limits[-1]],))

    def every() -> Iterator[Search]:
        if name := re.fullmatch(r"(?:\w+(?:\.|::))*(\w+)", query):
            # The brackets are for the receiver of a Go method.
            yield by_path("-e", rf"\b({_DEFINES}) +(\([^)]*\) *)?{name[1]}\b")
        yield by_path("-F", "-e", query)
        if phrase := _longest_phrase(query, folder):
            yield by_path("-F", "-e", phrase)
        words = _stems(query)
        pattern = ("-i", "-F", *(f"--regexp={word}" for word in words))
        ranked = _by_most_words(words, folder)
        yield from (Search(folder, pattern, (*ranked[:limit],)) for limit in limits)

    seen: set[tuple[str, ...]] = {()}
    for search in every():
        if search.files not in seen:
            seen.add(search.files)
            yield search
