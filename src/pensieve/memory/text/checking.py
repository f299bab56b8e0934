"""What may be stored."""

import re
from typing import NamedTuple

from pensieve.core.errors import InvalidRequestError, TooLargeError
from pensieve.core.text import UNSTORABLE
from pensieve.memory.records import TYPES
from pensieve.memory.text.files import MOST_PAGE_BYTES
from pensieve.memory.text.front_matter import front_matter
from pensieve.memory.text.links import links_of
from pensieve.memory.text.titles import key_of

MOST_LINKS = 20_000
_LONGEST_SUMMARY, _LONGEST_AUTHOR = 500, 64
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Text(NamedTuple):
    content: str
    type: str | None
    """As written, so perhaps none of ours."""
    links: dict[str, str]

    @property
    def kind(self) -> str | None:
        return self.type if self.type in TYPES else None

    def links_from(self, title: str) -> dict[str, str]:
        """A page's links to itself are no part of the graph."""
        own = key_of(title)
        return {key: spelling for key, spelling in self.links.items() if key != own}


def analysed(content: str) -> Text:
    return Text(content, front_matter(content).type, links_of(content))


def checked_text(content: str) -> Text:
    if not content.strip():
        raise InvalidRequestError("A page's content cannot be blank.")
    if found := UNSTORABLE.search(content):
        raise InvalidRequestError(f"A page is text, and cannot contain {found[0]!r}.")
    if (size := len(content.encode())) > MOST_PAGE_BYTES:
        raise TooLargeError(
            f"The page would be too large: {size:,} bytes, where the limit is "
            f"{MOST_PAGE_BYTES:,}. Split it into linked pages."
        )
    if len((text := analysed(content)).links) > MOST_LINKS:
        raise TooLargeError(f"A page may link to at most {MOST_LINKS:,} others.")
    return text


def checked_type(type: str | None) -> str | None:
    if (type := (type or "").strip().lower()) and type not in TYPES:
        raise InvalidRequestError(f"Unknown type {type[:100]!r}. Use one of: {', '.join(TYPES)}.")
    return type or None


def checked_summary(summary: str) -> str:
    if not (summary := _one_line(summary, _LONGEST_SUMMARY)):
        raise InvalidRequestError("The summary cannot be blank. Say what changed, and why.")
    return summary


def author_name(declared: str | None) -> str:
    return _one_line(declared or "", _LONGEST_AUTHOR) or "unknown"


def _one_line(text: str, longest: int) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", text).split())[:longest].rstrip()
