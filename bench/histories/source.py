"""Lines that know who typed them, and the real code that they are taken from."""

import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

SUFFIXES = frozenset(".py .js .ts .go .rs .java .php .rb .c .h .cc".split())
_GENERATED = frozenset("dist vendor deps node_modules locales .git".split())
_FILE_LINES, _BLOCK_LINES = range(40, 500), range(1, 31)
_WITHHELD_FILES, _WITHHELD_BLOCKS = 0.25, 0.5
_LEAST_LETTERS = 10
NAME = re.compile(r"\b[A-Za-z_]\w{4,}\b", re.ASCII)


@dataclass(eq=False)
class Deed:
    """One edit. A person's or a bot's has no session."""

    session: str | None
    how: str
    path: str = ""
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    had_file: bool = True
    fate: str = ""
    is_lost: bool = False


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    place: float
    """Its number in the real file, by which withheld code finds its way back."""
    deed: Deed | None = None
    """None for a line of the first commit."""
    since: frozenset[str] = frozenset()
    """What has happened to it that changes no author."""
    is_shared: bool = False
    """A formatter joined several authors' lines, so that no answer is the right one."""

    def through(self, event: str, **changes) -> "Line":
        return replace(self, since=self.since | {event}, **changes)


Lines = tuple[Line, ...]


def content(lines: Lines) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def is_trivial(text: str) -> bool:
    return len(letters(text)) < _LEAST_LETTERS


def paragraphs(lines: Lines) -> list[range]:
    """Each ends with the blank lines that follow it."""
    starts = [
        at
        for at, line in enumerate(lines)
        if not at or (line.text.strip() and not lines[at - 1].text.strip())
    ]
    return [range(*ends) for ends in zip(starts, [*starts[1:], len(lines)], strict=False)]


def is_block(lines: Lines) -> bool:
    return len(lines) in _BLOCK_LINES and not all(is_trivial(line.text) for line in lines)


class Stock:
    """Some of a corpus's files, parted into a first commit and what is written afterwards."""

    def __init__(self, corpus: Path, chance: random.Random, count: int) -> None:
        self.first: dict[str, Lines] = {}
        self.files: dict[str, Lines] = {}
        self.blocks: dict[str, list[Lines]] = {}
        found = sorted(each for each in corpus.rglob("*") if each.suffix in SUFFIXES)
        chance.shuffle(found)
        for file in found:
            path = file.relative_to(corpus)
            if _GENERATED.isdisjoint(path.parts) and (lines := _read(file)):
                self._part(path.as_posix(), lines, chance)
            if len(self.first) + len(self.files) == count:
                break

    def _part(self, path: str, lines: Lines, chance: random.Random) -> None:
        if chance.random() < _WITHHELD_FILES:
            self.files[path] = lines
            return
        kept, self.blocks[path] = [], []
        for span in paragraphs(lines):
            block = lines[span.start : span.stop]
            if span.start and is_block(block) and chance.random() < _WITHHELD_BLOCKS:
                self.blocks[path].append(block)
            else:
                kept += block
        chance.shuffle(self.blocks[path])
        self.first[path] = tuple(kept)


def _read(file: Path) -> Lines:
    try:
        texts = file.read_text().split("\n")[:-1]
    except (UnicodeDecodeError, OSError):
        return ()
    is_source = len(texts) in _FILE_LINES and max(map(len, texts)) < 300
    return tuple(Line(text, at) for at, text in enumerate(texts)) if is_source else ()
