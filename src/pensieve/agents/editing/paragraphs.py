"""Adds lines to the end of a text, and cuts them out again with the blank line that came too."""

import re

_BREAK_AFTER = re.compile(r"\A\r?\n")


def newline_of(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def appended(text: str, lines: str) -> str:
    """A text with no final newline gets none, which is how `cut` knows that it had none."""
    newline = newline_of(text)
    lines = lines.replace("\n", newline)
    if text and not text.endswith("\n"):
        return text + 2 * newline + lines
    return text + newline * bool(text) + lines + newline


def cut(text: str, start: int, end: int) -> str:
    """`start` begins a line and `end` ends one."""
    before, after = text[:start], text[end:]
    newline = "\r\n" if before.endswith("\r\n") else "\n"
    if (shorter := before.removesuffix(newline)).endswith("\n"):
        before = shorter
    if not after:
        return before.removesuffix(newline)
    return before + _BREAK_AFTER.sub("", after)
