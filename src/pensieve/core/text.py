"""What every layer does to text. Commands import this, so it imports almost nothing."""

import re

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
"""PostgreSQL and a command line take no NUL, and UTF-8 has no half of a surrogate pair."""


def encodable(text: str) -> str:
    """Half a surrogate pair, which JSON and file names can both hold, becomes `?`."""
    return text.encode(errors="replace").decode()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
