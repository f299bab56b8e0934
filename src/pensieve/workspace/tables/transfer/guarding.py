"""Keeps a CSV file's text from being taken for a formula, in a way that an import can undo."""

import re

# Text that already looks guarded gets one more apostrophe, so that taking one off is always right.
_RISKY = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def guarded(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text
