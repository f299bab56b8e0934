"""What a title may be, and when two are the same."""

import re
import string

from pensieve.core.errors import InvalidRequestError

LONGEST_TITLE = 200
PHRASE_WORDS = 6
_FORBIDDEN = re.compile(r'[\[\]|#^/\\<>"\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]')
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_WORD = re.compile(r"\w+")


def title_problem(title: str) -> str | None:
    """Say what is wrong with a trimmed title."""
    if not 1 <= len(title) <= LONGEST_TITLE:
        return f"A title needs from 1 to {LONGEST_TITLE} characters, and this has {len(title):,}."
    if title.startswith("."):
        return "A title cannot start with a dot."
    if found := _FORBIDDEN.search(title):
        return (
            f"A title cannot contain {found[0]!r}. "
            'Leave out control characters and [ ] | # ^ / \\ < > ".'
        )
    return None


def checked_title(title: str) -> str:
    if problem := title_problem(title := title.strip()):
        raise InvalidRequestError(problem)
    return title


def key_of(title: str) -> str:
    """Only ASCII letters fold, so that no database or Unicode version can disagree."""
    return title.lower() if title.isascii() else title.translate(_ASCII_LOWER)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def phrase_of(title: str) -> str:
    """The first words of a title, as prose would have them."""
    return " ".join(words_of(title)[:PHRASE_WORDS])
