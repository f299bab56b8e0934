"""Finds a page's headings and the stretches of it that are code."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from pensieve.memory.text.front_matter import front_matter, with_plain_line_ends

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_HEADING = re.compile(r"^(#{1,6})(?:[ \t](.*))?$", re.M)
_NEEDS_PARSER = re.compile(r"```|~~~|^ {1,3}#|^(?=.*\[\[).*?(?:    |\t)", re.M)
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
    text, body = with_plain_line_ends(content), front_matter(content).end
    if text.startswith("\ufeff") and not body:
        body = 1
    headings: list[Heading] = []
    pieces = [text[:body]]
    for start, end in _stretches(text, body):
        found, prose = _parse(text[start:end])
        headings += [h._replace(start=h.start + start, end=h.end + start) for h in found]
        pieces.append(prose)
    return Outline(body, headings, "".join(pieces))


def _stretches(text: str, start: int) -> Iterator[tuple[int, int]]:
    yield start, len(text)


def _parse(text: str) -> tuple[list[Heading], str]:
    if not _NEEDS_PARSER.search(text):
        # With no fence and no indent, CommonMark leaves no doubt, and this is far quicker.
        found = _HEADING.finditer(text)
        return [Heading(*m.span(), len(m[1]), _bare(m[2] or "")) for m in found], text
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    headings, tokens = [], _parser().parse(text)
    for at, token in enumerate(tokens):
        first, last = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0:
            span = starts[first], starts[first + 1] - 1
            headings.append(Heading(*span, len(token.markup), tokens[at + 1].content))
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
