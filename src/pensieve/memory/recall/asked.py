"""Turns a question and its keywords into one query of the pages' passages."""

from collections.abc import Iterator
from typing import NamedTuple

from tantivy import Query

from pensieve.core.text import encodable
from pensieve.memory.recall.records import Question
from pensieve.search.index import Table, any_of, idf
from pensieve.search.terms import WORD, fold, is_unspaced, split, stem, word_terms
from pensieve.search.vocabulary import STOP_WORDS
from pensieve.search.wording import Concept, read_concepts

MOST_KEYWORDS, MOST_TERMS = 16, 32
_QUESTION_CHARS, _KEYWORD_CHARS = 4000, 200
_OTHER_WORD = 0.5


class Asked(NamedTuple):
    query: Query
    weights: dict[str, float]
    """What each term is worth, for choosing the part of a passage to show."""


def asked_of(question: Question, passages: Table) -> Asked:
    """Keywords come first. Of a long question's words, the rarest take the places that are left."""
    keywords = list(dict.fromkeys(filter(None, map(_words, question.keywords))))[:MOST_KEYWORDS]
    worth = {term: 1.0 for words in keywords if len(parts := _parts(words)) == 1 for term in parts}
    phrases = [words for words in keywords if len(_parts(words)) > 1]
    found = [each for concept in _concepts(question.text) for each in _known(concept, passages)]
    for _, term, weight in sorted(found)[: MOST_TERMS - len(keywords)]:
        worth[term] = worth.get(term, 0.0) + weight
    clauses = [Query.boost_query(passages.term("body", term), w) for term, w in worth.items()]
    clauses += [_phrase(words, passages) for words in phrases]
    worth = {term: 1.0 for words in phrases for term in _parts(words)} | worth
    rarity = {term: idf(passages.frequency("body", term), passages.slots) for term in worth}
    return Asked(any_of(clauses), {term: worth[term] * rarity[term] for term in worth})


def _words(keyword: str) -> tuple[str, ...]:
    return tuple(filter(split, WORD.findall(fold(encodable(keyword[:_KEYWORD_CHARS])))))


def _parts(words: tuple[str, ...]) -> list[str]:
    return [stem(part) for word in words for part in split(word)]


def _concepts(question: str) -> tuple[Concept, ...]:
    text = encodable(question[:_QUESTION_CHARS])
    is_telling = any(word.lower() not in STOP_WORDS for word in WORD.findall(text))
    return read_concepts(text) if is_telling else ()


def _known(concept: Concept, passages: Table) -> Iterator[tuple[int, str, float]]:
    """Yield a word's term, after how many passages have it, or else those that mean the same."""
    if count := passages.frequency("body", concept.term):
        yield count, concept.term, concept.weight
        return
    for term in concept.synonyms:
        if count := passages.frequency("body", term):
            yield count, term, concept.weight * _OTHER_WORD


def _phrase(words: tuple[str, ...], passages: Table) -> Query:
    """`retry budget` is also found as `retryBudget`, and the other way round."""
    parts = _parts(words)
    if len(words) > 1 and any(map(is_unspaced, words)):
        # Such a word's single characters follow its pairs, so the next word has no fixed place.
        each = [(word,) for word in words]
        first, *rest = (_phrase(word, passages) for word in each)
        return first.and_must_match(*rest)
    if len(parts) == 1:
        return passages.term("body", parts[0])
    as_typed = [term for word in words for term in word_terms(word)]
    spellings = [parts] if len(words) == 1 or as_typed == parts else [parts, as_typed]
    found = [Query.phrase_query(passages.schema, "body", list(each)) for each in spellings]
    whole = passages.term("body", stem("".join(part for word in words for part in split(word))))
    return Query.disjunction_max_query([*found, whole])
