"""A wiki of any size from the prose in some repos, with questions whose page is known.

A real page is a source file's documentation comments, one to a section. Each comment's first
sentence is taken out and becomes a question, so no page holds its own question. The other pages
are filler: sentences of the same repos' Markdown and comments, drawn at random.
"""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TYPES = ("topic", "entity", "runbook", "incident", "synthesis")
CODE = {".rs", ".java", ".c", ".h", ".go", ".php", ".js", ".ts", ".rb"}
COMMENT = re.compile(r"(/\*.*?\*/|(?:^[ \t]*(?://|# ).*?\n)+)\s*([^\n]*)", re.DOTALL | re.MULTILINE)
MARKUP = re.compile(
    r"^[ \t]*(?:/\*+|\*/?|//[/!]?|#)|\*/|</?\w+>|\{@\w+|[{}\[\]]|@\w+", re.MULTILINE
)
EXAMPLE = re.compile(r"```.*?```|<pre>.*?</pre>", re.DOTALL)
SENTENCE_END = re.compile(r"(?<=[a-z)`]\.) (?=[A-Z])")
SECTIONS = 8


class Page(NamedTuple):
    title: str
    type: str
    sections: list[tuple[str, str]]

    @property
    def content(self) -> str:
        body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in self.sections)
        return f"---\ntype: {self.type}\n---\n# {self.title}\n{body}"


class Asked(NamedTuple):
    style: str
    text: str
    title: str


def sentences_of(text: str) -> list[str]:
    return SENTENCE_END.split(" ".join(MARKUP.sub(" ", EXAMPLE.sub(" ", text)).split()))


def is_prose(sentence: str) -> bool:
    words = sentence.split()
    return 6 <= len(words) <= 50 and sum(map(str.isalpha, words)) > len(words) * 0.6


class Material:
    def __init__(self, corpora: Path, questions: int) -> None:
        self.real: list[Page] = []
        self._sentences: list[str] = []
        summaries: dict[str, list[tuple[str, str]]] = {}
        for file in sorted(corpora.glob("*/**/*.*")):
            if file.suffix in (".md", ".mdx", ".rst"):
                self._sentences += filter(is_prose, sentences_of(file.read_text(errors="replace")))
            elif file.suffix in CODE and file.is_file():
                self._read_code(file, corpora, summaries)
        self._sentences = list(dict.fromkeys(self._sentences))
        chance = random.Random(1)
        unique = [(said, *where[0]) for said, where in summaries.items() if len(where) == 1]
        self.questions = [
            each
            for said, title, text in chance.sample(unique, min(questions, len(unique)))
            for each in self._asked(said, title, text, chance)
        ]

    def pages(self, count: int) -> Iterator[Page]:
        """One in twenty is a journal. A larger wiki has all the pages of a smaller one."""
        yield from self.real[:count]
        chance, words = random.Random(2), re.findall("[a-z]{4,}", " ".join(self._sentences))
        for number in range(len(self.real), count):
            sections = [
                (
                    " ".join(chance.choices(words, k=2)).capitalize(),
                    " ".join(chance.choices(self._sentences, k=chance.randint(1, 6))),
                )
                for _ in range(chance.randint(1, 7))
            ]
            title = f"{' '.join(chance.choices(words, k=3)).capitalize()} {number}"
            yield Page(title, chance.choice(TYPES) if number % 20 else "journal", sections)

    def _read_code(self, file: Path, corpora: Path, summaries: dict) -> None:
        sections = []
        for comment, line in COMMENT.findall(file.read_text(errors="replace")):
            first, *rest = sentences_of(comment)
            name = re.search(r"(\w+)(?:<[^(]*>)?\(", line)
            if name and is_prose(first) and len(" ".join(rest).split()) >= 25:
                sections.append((name[1], " ".join(rest), first))
            elif "opyright" not in comment and "icense" not in comment:
                self._sentences += filter(is_prose, [first, *rest])
        repo = file.relative_to(corpora).parts[0]
        for at in range(0, len(sections), SECTIONS):
            title, some = f"{repo} {file.stem} {len(self.real)}", sections[at : at + SECTIONS]
            self.real.append(Page(title, "topic", [each[:2] for each in some]))
            for _, text, first in some:
                summaries.setdefault(first, []).append((title, text))

    def _asked(self, said: str, title: str, text: str, chance: random.Random) -> Iterator[Asked]:
        yield Asked("sentence", said, title)
        words = sorted(set(re.findall(r"\b[A-Za-z]{5,}\b", text))) or [title]
        some = " ".join(chance.sample(words, min(4, len(words))))
        yield Asked("four words", f"What do we know about {some}?", title)
        around = chance.choices(self._sentences, k=2)
        yield Asked(
            "prompt", f"In {title.rpartition(' ')[0]}: {said} {' '.join(around)}"[:500], title
        )
