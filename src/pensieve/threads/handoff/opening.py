"""How a brief begins, by which it is known again as a session's first prompt."""

import re
from collections.abc import Iterable

OPENING = "Pick up this work > "
_SOURCES = "It comes from: "
_ID = re.compile(r"s:[\w:.~-]{1,100}", re.ASCII)
_MOST_SOURCES = 3


def is_brief(prompt: str) -> bool:
    return prompt.startswith(OPENING)


def sources_line(threads: Iterable[str]) -> str:
    ids = list(filter(_ID.fullmatch, threads))[:_MOST_SOURCES]
    return _SOURCES + " ".join(ids) if ids else ""


def sources_in(brief: str) -> list[str]:
    """Return the threads that a brief was made from. A quoted line cannot name one."""
    named = (line for line in brief.split("\n") if line.startswith(_SOURCES))
    return list(filter(_ID.fullmatch, next(named, "").split()))[:_MOST_SOURCES]


def request_in(prompt: str) -> str:
    """The rest of a brief is other sessions' prompts, which a shared thread must not show."""
    return prompt.partition("\n")[0] if is_brief(prompt) else prompt
