"""Finds and rewrites `[[links]]`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pensieve.memory.text.markdown import outline, without_code_spans
from pensieve.memory.text.titles import key_of, title_problem

_LINK = re.compile(r"\\[\\\[]|\[\[([^\[\]\n]++)\]\]")
_TARGET = re.compile(r"[^|#^]*")
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|pdf|mp[34]|wav|mov|canvas)$", re.I)


class Mark(NamedTuple):
    title: str
    start: int
    end: int
    """Of the title alone: not of a folder before it, nor of `.md`, a heading or an alias."""


def marks(content: str) -> Iterator[Mark]:
    if "[[" not in content:
        return
    for link in _LINK.finditer(without_code_spans(outline(content).prose)):
        if link[1] is None:
            continue
        # From the page itself, since a title may have backticks.
        target = _TARGET.match(content, *link.span(1))
        assert target
        # In a table, an alias's bar is escaped.
        name = target[0].removesuffix("\\").rstrip()
        name = name[:-3].rstrip() if name[-3:].lower() == ".md" else name
        title = name.rpartition("/")[2].lstrip()
        is_embedded = content[link.start() - 1 : link.start()] == "!" and _ATTACHMENT.search(title)
        if not (title_problem(title) or is_embedded or "://" in name):
            end = link.start(1) + len(name)
            yield Mark(title, end - len(title), end)


def links_of(content: str) -> dict[str, str]:
    """Return each target's key with its first spelling, in order."""
    found: dict[str, str] = {}
    for mark in marks(content):
        found.setdefault(key_of(mark.title), mark.title)
    return found


def relinked(content: str, old: str, new: str) -> str:
    """Point the links to one title at another, and change nothing else."""
    pieces, kept, key = [], 0, key_of(old)
    for mark in marks(content):
        if key_of(mark.title) == key:
            has_suffix = content[mark.end : mark.end + 3].lower() == ".md"
            needs_suffix = new.lower().endswith(".md") and not has_suffix
            pieces += [content[kept : mark.start], new, ".md" * needs_suffix]
            kept = mark.end
    return "".join([*pieces, content[kept:]])
