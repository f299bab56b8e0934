"""Recognises a question about past work, such as "how did we fix the double charge?"."""

import re
from dataclasses import replace

from pensieve.search.terms import stem
from pensieve.search.wording import Concept, read_concepts

_ABOUT_THE_PAST = re.compile(
    r"\b(?:(?:did|didn't|have|had|were|was) (?:we|i|you|claude|codex|gemini|the agent)"
    r"|(?:we|i|you) (?:\w+ed|did|said|told|made|found|chose|wrote|built|had)"
    r"|last (?:time|week|month)|yesterday|conversation|discussed|decided)\b",
    re.IGNORECASE,
)
_FRAMING = frozenset(
    map(
        stem,
        """fix solve resolve handle deal decide discuss talk say said ask tell told work try end up
        go went get got make made last time week month today yesterday recently earlier
        before ago session conversation agent claude codex gemini problem issue bug
        thing""".split(),
    )
)
_FRAMING_WEIGHT = 0.3


def is_about_the_past(query: str) -> bool:
    return _ABOUT_THE_PAST.search(query) is not None


def has_no_subject(text: str) -> bool:
    """Such as "what did we do yesterday?", to which the latest sessions are the answer."""
    return is_about_the_past(text) and all(
        each.compound or each.term in _FRAMING for each in read_concepts(text)
    )


def read_question(text: str) -> tuple[Concept, ...]:
    """In such a question, words like "fix" are how it is put, and not what it is about."""
    concepts = read_concepts(text)
    if not is_about_the_past(text):
        return concepts
    return tuple(
        replace(each, weight=min(each.weight, _FRAMING_WEIGHT)) if each.term in _FRAMING else each
        for each in concepts
    )
