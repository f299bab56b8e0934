"""Unified diffs of files that hold keys. Only what Pensieve itself writes is shown in full.

Leaving out the context would not be enough: a comma changes a neighbour's line, and a minified file
is all one line. So both texts are masked before they are compared.
"""

import difflib
import json
import re
from collections.abc import Collection, Iterable, Iterator

from pensieve.agents.editing.jsonc import COMMENT, STRING
from pensieve.core.sequences import shared_start
from pensieve.core.text import encodable

_CONTEXT = 2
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
    hunks = "".join(_hunks(old_lines, new_lines, 0 if path.endswith(".md") else _CONTEXT))
    source, target = ("/dev/null" if text is None else path for text in (before, after))
    return encodable(f"--- {source}\n+++ {target}\n{hunks}")


def shown_in_full(path: str, text: str) -> list[str]:
    """Return the pieces of a text that would be masked, for one that holds no secret."""
    return [match[0] for match in (_TOML if path.endswith(".toml") else _JSON).finditer(text)]


def _hunks(old: list[str], new: list[str], context: int) -> Iterator[str]:
    # difflib takes seconds over a large file's many equal lines, so it gets only the middle.
    head = shared_start(old, new)
    tail = max(shared_start(old[head:][::-1], new[head:][::-1]) - context, 0)
    head = max(head - context, 0)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    for line in list(difflib.unified_diff(old, new, n=context))[2:]:
        if line.startswith("@@"):
            yield re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line)
        else:
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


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
    if all(len(line) <= _MOST_SHARED_CHARS for line in old.split("\n")):
        return old, new
    for _ in ("the start", "the end"):
        shared = shared_start(old, new)
        line, kept = old.rfind("\n", 0, shared) + 1, shared - _MOST_SHARED_CHARS
        if kept > line:
            old, new = (f"{text[:line]}…{text[kept:]}" for text in (old, new))
        old, new = old[::-1], new[::-1]
    return old, new
