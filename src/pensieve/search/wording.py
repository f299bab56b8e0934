"""Reads the free text of a query: its words, and the names and places that it mentions."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import pairwise

from pensieve.search.messages import count_words, spaced
from pensieve.search.places import Place, find_places
from pensieve.search.roles import MENTIONED_BY, Role, sought_role
from pensieve.search.terms import WORD, fold, is_unspaced, name_parts, split, stem, symbol
from pensieve.search.vocabulary import FILLER, SAME_MEANING, STOP_WORDS

_FILLER_WEIGHT = 0.4
_JOINED_WEIGHT = 0.6
_MOST_WORDS_TO_JOIN = 16
_IDENTIFIER_IN_A_SENTENCE = 0.3
_CAPITALISED_WORD = 0.08
_MOST_NAMES = 24

_DECLARATION = re.compile(
    r"(?:(?:async|export|pub) )*(?:def|class|func|function|fn|struct|interface|type|enum|trait) "
    r"(\w+)\W*"
)
_QUALIFIED_NAME = re.compile(r"@?((?:\$?\w+(?:\.|::|#|->|\\|/))*)(\$?[\w-]+)[?!]?(?:\(\))?")
_QUESTION = re.compile(r"(?:[Ww]h(?:ere|at|ich|o|y|en)|[Hh]ow) (?:is|are|was|does|do|did|can|to) ")
_PASTED = re.compile(r"[:=\"'`\[\](){};/]|\d|[.!]$|^-")


@dataclass(frozen=True, slots=True)
class Concept:
    """One thing that the query speaks of."""

    term: str
    weight: float
    synonyms: tuple[str, ...] = ()
    compound: bool = False
    """Several words run together, each of which is also a concept of its own."""


@dataclass(frozen=True, slots=True)
class Name:
    """A word that may be an identifier, and how sure that is."""

    spelling: str
    symbol: str
    certainty: float

    @property
    def parts(self) -> tuple[str, ...]:
        return name_parts(self.spelling)


@dataclass(frozen=True, slots=True)
class Wording:
    text: str
    spaced: str
    word_count: float
    concepts: tuple[Concept, ...]
    names: tuple[Name, ...]
    places: tuple[Place, ...]
    roles: frozenset[Role]
    """The kinds of file that the query mentions, such as tests. These are not held back."""
    sought_role: Role | None
    """The kind that it plainly asks for, as in "tests for the parser"."""
    is_question: bool
    """A question is asked, not pasted, so a file that has its very words is only quoting it."""
    has_punctuation: bool
    """Whether it has the punctuation of code or of a program's output."""

    @property
    def has_meaning(self) -> bool:
        """A lone identifier or path is looked up. Something that only resembles it is no answer."""
        return (
            bool(self.concepts)
            and (self.text.isalpha() or " " in self.text.strip())
            and not (self.word_count < 2 and any(concept.compound for concept in self.concepts))
        )


def share_in(concepts: Iterable[Concept], terms: Container[str]) -> float:
    """Return the share of a query's words that are among some terms."""
    found = total = 0.0
    for concept in concepts:
        if not concept.compound:
            total += concept.weight
            found += concept.weight * (concept.term in terms)
    return found / total if total else 0.0


def read_concepts(text: str) -> tuple[Concept, ...]:
    return _concepts(WORD.findall(fold(text)))


def read_wording(text: str) -> Wording:
    folded = fold(text)
    words = WORD.findall(folded)
    plain_words = {word.lower() for word in words}
    spaced_text = spaced(text)
    return Wording(
        text=text,
        spaced=spaced_text,
        word_count=count_words(spaced_text),
        concepts=_concepts(words),
        names=_names(folded, words),
        places=find_places(text),
        roles=frozenset(role for role, asking in MENTIONED_BY.items() if asking & plain_words),
        sought_role=sought_role(text),
        is_question=_QUESTION.match(text) is not None,
        has_punctuation=_PASTED.search(text) is not None,
    )


def _concepts(words: list[str]) -> tuple[Concept, ...]:
    telling = [word for word in words if word.lower() not in STOP_WORDS] or words
    concepts: dict[str, Concept] = {}
    for word in telling:
        parts = split(word)
        for part in parts:
            term = stem(part)
            weight = (
                _FILLER_WEIGHT
                if (term in FILLER and len(parts) == 1) or part in STOP_WORDS
                else 1.0
            )
            concepts.setdefault(term, Concept(term, weight, SAME_MEANING.get(term, ())))
        if len(parts) > 1 and not is_unspaced(word):
            whole = stem("".join(parts))
            concepts.setdefault(whole, Concept(whole, 1.0, compound=True))
    if len(words) <= _MOST_WORDS_TO_JOIN:
        # "event loop" should find EventLoop by its whole name too.
        for first, second in pairwise(words):
            if first in telling and second in telling and (first + second).isascii():
                whole = stem(symbol(first + second))
                concepts.setdefault(whole, Concept(whole, _JOINED_WEIGHT, compound=True))
    return tuple(concepts.values())


def _names(text: str, words: list[str]) -> tuple[Name, ...]:
    if declared := _DECLARATION.fullmatch(text):
        return (Name(declared[1], symbol(declared[1]), 1.0),)
    if len(text) <= 400 and (alone := _QUALIFIED_NAME.fullmatch(text)):
        owners = [Name(word, symbol(word), 0.3) for word in WORD.findall(alone[1])[-1:]]
        return (Name(alone[2], symbol(alone[2]), 1.0), *owners)
    names: dict[str, Name] = {}
    for position, word in enumerate(words):
        if is_unspaced(word) or word[0].isdigit() or word.lower() in STOP_WORDS:
            continue
        if len(split(word)) > 1 or "_" in word or f"{word}(" in text or f"`{word}`" in text:
            certainty = _IDENTIFIER_IN_A_SENTENCE
        elif (word[0].isupper() and position > 0) or f".{word}" in text or f"::{word}" in text:
            certainty = _CAPITALISED_WORD
        else:
            continue
        names.setdefault(word, Name(word, symbol(word), certainty))
        if len(names) == _MOST_NAMES:
            break
    return tuple(name for name in names.values() if name.symbol)
