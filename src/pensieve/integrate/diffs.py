"""Unified diffs of files that hold keys. Only what Pensieve itself writes is shown in full.

Leaving out the context would not be enough: a comma changes a neighbour's line, and a minified file
is all one line. So both texts are masked before they are compared.
"""

import difflib
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator

from pensieve.agents.editing.jsonc import COMMENT, STRING

_MOST_SHARED_CHARS = 120
_NUMBER = r"(?<![\w.-])\d{6,}(?![\w-])"
_JSON = re.compile(rf"{STRING}(?P<key>\s*:)?|{COMMENT}|{_NUMBER}")
_TOML = re.compile(
    r'"""(?:\\[\s\S]|[^\\])*?"{3,5}' + rf"|'''[\s\S]*?'{{3,5}}"
    rf"|(?:{STRING}|'[^'\n]*')(?P<key>[ \t]*[=.])?|#[^\r\n]*|{_NUMBER}"
)


def diff(path: str, before: str | None, after: str | None, ours: Iterable[object]) -> str:
    """`ours` are the values that Pensieve wrote or will write. None stands for no file."""
    known = set(_strings(list(ours)))
    old, new = (_masked(path, text or "", known) for text in (before, after))
    old_lines, new_lines = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in _clipped(old, new))
    lines = difflib.unified_diff(
        old_lines,
        new_lines,
        "/dev/null" if before is None else path,
        "/dev/null" if after is None else path,
        n=0 if path.endswith(".md") else 2,
    )
    ended = (
        each if each[-1] == "\n" else f"{each}\n\\ No newline at end of file\n" for each in lines
    )
    return "".join(ended).encode(errors="replace").decode()


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield json.dumps(value, ensure_ascii=False)
        yield from value.splitlines()
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _masked(path: str, text: str, known: Collection[str]) -> str:
    def mask(match: re.Match[str]) -> str:
        if match["key"] or match[0] in known:
            return match[0]
        hidden = {'"': '"…"', "'": "'…'", "/": "/* … */", "#": "# …"}.get(match[0][0], "…")
        return hidden + "\n" * match[0].count("\n")

    text = text.replace("\r\n", "\n")
    if path.endswith(".md"):
        return "\n".join(line if line in known or not line else "…" for line in text.split("\n"))
    return (_TOML if path.endswith(".toml") else _JSON).sub(mask, text)


def _clipped(old: str, new: str) -> tuple[str, str]:
    """Shorten what a changed line has in common before and after the change."""
    for _ in ("the start", "the end"):
        shared = len(os.path.commonprefix([old, new]))  # noqa: RUF071 - these are not paths
        line, kept = old.rfind("\n", 0, shared) + 1, shared - _MOST_SHARED_CHARS
        if kept > line:
            old, new = (f"{text[:line]}…{text[kept:]}" for text in (old, new))
        old, new = old[::-1], new[::-1]
    return old, new
