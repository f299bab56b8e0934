"""Finds a page's headings and the stretches of it that are code."""

import re
from bisect import bisect_right
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from pensieve.memory.text.front_matter import body_start, with_plain_line_ends

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_HEADING = re.compile(r"^(#{1,6})(?:[ \t](.*))?$", re.M)
_SIGNS_OF_DOUBT = ("```", "~~~", " #", "    ", "\t")
_MAY_BE_CODE = re.compile(r"```|~~~|^ {1,3}#|^(?=.*\[\[).*?(?:    |\t)", re.M)
# Whatever block is open ends at such a line, unless it is a fence at the top level.
_FRESH_START = re.compile(r"\n(?:[ \t]*+\n(?=\S)|(?=#{1,6}[ \t]|[-+*][ \t]+\S))")
_NEW_BLOCK = re.compile(r"\n(?=[ \t>]*+(?:\n|[-+*][ \t]|\d{1,9}[.)][ \t]|#{1,6}[ \t]|\|))")
_BACKTICKS = re.compile(r"\\.|`+", re.S)


class Heading(NamedTuple):
    start: int
    end: int
    """Of its line, before the line end."""
    level: int
    text: str


class Outline(NamedTuple):
    body: int
    """Where the front matter ends."""
    headings: list[Heading]
    prose: str
    """The page with its code blocks blanked, every other character at its place."""


def outline(content: str) -> Outline:
    """markdown-it takes seconds over a long page, so it gets only the blocks that may be code."""
    body = body_start(content)
    whole = with_plain_line_ends(content)
    text, done = whole[body:], 0
    headings: list[Heading] = []
    pieces, starts = [whole[:body]], [0]
    has_doubts = any(sign in text for sign in _SIGNS_OF_DOUBT)
    while doubt := has_doubts and _MAY_BE_CODE.search(text, done):
        if not done:
            starts += [*(each.end() for each in _FRESH_START.finditer(text)), len(text)]
        after = bisect_right(starts, doubt.start())
        start = max(done, starts[after - 1])
        found, prose = _parsed(text, start, starts[after])
        headings += _plain_headings(text, done, start) + found
        pieces += [text[done:start], prose]
        done = start + len(prose)
    headings += _plain_headings(text, done, len(text))
    moved = [Heading(h.start + body, h.end + body, h.level, h.text) for h in headings]
    return Outline(body, moved, "".join([*pieces, text[done:]]))


def _plain_headings(text: str, start: int, end: int) -> list[Heading]:
    found = _HEADING.finditer(text, start, end)
    return [Heading(*each.span(), len(each[1]), _bare(each[2] or "")) for each in found]


def _parsed(text: str, start: int, end: int) -> tuple[list[Heading], str]:
    """Return a stretch's headings and prose. It runs on if it ends within a fence."""
    lines = text[start:end].split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=start))
    headings, tokens = [], _parser().parse(text[start:end])
    for at, token in enumerate(tokens):
        first, last = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0:
            span = starts[first], starts[first + 1] - 1
            headings.append(Heading(*span, len(token.markup), tokens[at + 1].content))
        elif token.type == "fence" and at == len(tokens) - 1:
            closing = re.compile(rf"^ {{0,3}}{token.markup}+[ \t]*$\n?", re.M)
            closer = closing.search(text, starts[first + 1])
            fence = text[starts[first] : closer.end() if closer else None]
            lines[first:] = [" " * len(line) for line in fence.split("\n")]
        elif token.type in ("fence", "code_block"):
            lines[first:last] = [" " * len(line) for line in lines[first:last]]
    return headings, "\n".join(lines)


def _bare(heading: str) -> str:
    heading = heading.rstrip(" \t")
    opened = heading.rstrip("#")
    return (opened if opened[-1:] in ("", " ", "\t") else heading).strip()


@cache
def _parser() -> "MarkdownIt":
    """Blocks only. Raw HTML is text in the app, and an underlined line starts no section."""
    from markdown_it import MarkdownIt

    unused = ["inline", "text_join", "html_block", "lheading", "reference"]
    return MarkdownIt("commonmark", {"maxNesting": 50}).disable(unused)


def without_code_spans(prose: str) -> str:
    """markdown-it does not say where a span lies, so CommonMark's rule is applied here."""
    if "`" not in prose:
        return prose
    blocks = _NEW_BLOCK.split(prose)
    return "\n".join(_without_spans(block) if "`" in block else block for block in blocks)


def _without_spans(block: str) -> str:
    if block.startswith("#") and "\n" in block and _HEADING.match(block):
        return "\n".join(map(_without_spans, block.split("\n", 1)))
    # Each length's runs, the last first. A backslash keeps a run from opening, not from closing.
    closers: dict[int, list[int]] = {}
    for run in reversed(list(re.finditer("`+", block))):
        closers.setdefault(len(run[0]), []).append(run.start())
    pieces, kept, position = [], 0, 0
    while opener := _BACKTICKS.search(block, position):
        position = opener.end()
        later = closers.get(len(opener[0]), []) if opener[0][0] == "`" else []
        while later and later[-1] < position:
            later.pop()
        if later:
            position = later[-1] + len(opener[0])
            pieces += [block[kept : opener.start()], " " * (position - opener.start())]
            kept = position
    return "".join([*pieces, block[kept:]])
