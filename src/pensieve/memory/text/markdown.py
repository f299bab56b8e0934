"""Finds a page's headings and the stretches of it that are code."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from pensieve.memory.text.front_matter import body_start, with_plain_line_ends

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

_MOST_STEPS, _STEPS_TO_BEGIN, _CHARACTERS_A_STEP = 10_000, 4, 50
_FENCE = re.compile(r"^(?:`{3,}+(?!.*`)|~{3,}+)", re.M)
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


class _SpentError(Exception):
    pass


@dataclass(slots=True)
class _Allowance:
    """What markdown-it may still do for one page. It counts steps, so that replicas agree."""

    steps: int = _MOST_STEPS

    def spend(self, steps: int, characters: int) -> None:
        self.steps -= steps + characters // _CHARACTERS_A_STEP
        if self.steps < 0:
            raise _SpentError


def outline(content: str) -> Outline:
    body = body_start(content)
    whole = with_plain_line_ends(content)
    text, done = whole[body:], 0
    headings: list[Heading] = []
    pieces = [whole[:body]]
    for start, found, prose in _stretches(text):
        headings += _plain_headings(text, done, start) + found
        pieces += [text[done:start], prose]
        done = start + len(prose)
    headings += _plain_headings(text, done, len(text))
    moved = [Heading(h.start + body, h.end + body, h.level, h.text) for h in headings]
    return Outline(body, moved, "".join([*pieces, text[done:]]))


def _stretches(text: str) -> Iterator[tuple[int, list[Heading], str]]:
    """Yield the start, the headings and the prose of each stretch that may have code.

    markdown-it takes seconds over a long page, with the wiki locked. So it gets only the blocks in
    doubt, and once its allowance is spent, only a fence at the margin counts as code.
    """
    if not any(sign in text for sign in _SIGNS_OF_DOUBT):
        return
    starts = [0, *(each.end() for each in _FRESH_START.finditer(text)), len(text)]
    done, allowance = 0, _Allowance()
    while doubt := (_FENCE if allowance.steps < 0 else _MAY_BE_CODE).search(text, done):
        found: list[Heading] = []
        if fence := _FENCE.match(text, doubt.start()):
            start, prose = fence.start(), _blank_fence(text, fence.start(), fence[0])
        else:
            after = bisect_right(starts, doubt.start())
            start = max(done, starts[after - 1])
            try:
                found, prose = _parsed(text, start, starts[after], allowance)
            except _SpentError:
                continue
        yield start, found, prose
        done = start + len(prose)


def _blank_fence(text: str, start: int, markup: str) -> str:
    """Return spaces and line ends in place of the top-level fence whose line begins there."""
    closing = re.compile(rf"\n {{0,3}}{markup[0]}{{{len(markup)},}}+[ \t]*+(?:\n|\Z)")
    closer = closing.search(text, start)
    lines = text[start : closer.end() if closer else None].split("\n")
    return "\n".join([" " * len(line) for line in lines])


def _plain_headings(text: str, start: int, end: int) -> list[Heading]:
    found = _HEADING.finditer(text, start, end)
    return [Heading(*each.span(), len(each[1]), _bare(each[2] or "")) for each in found]


def _parsed(text: str, start: int, end: int, allowance: _Allowance) -> tuple[list[Heading], str]:
    """Return a stretch's headings and prose. It runs on if it ends within a fence."""
    lines = text[start:end].split("\n")
    allowance.spend(_STEPS_TO_BEGIN + len(lines), end - start)
    starts = list(accumulate((len(line) + 1 for line in lines), initial=start))
    headings, tokens = [], _parser().parse(text[start:end], {"allowance": allowance})
    for at, token in enumerate(tokens):
        first, last = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0:
            span = starts[first], starts[first + 1] - 1
            headings.append(Heading(*span, len(token.markup), tokens[at + 1].content))
        elif token.type == "fence" and at == len(tokens) - 1:
            lines[first:] = [_blank_fence(text, starts[first], token.markup)]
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
    parser = MarkdownIt("commonmark", {"maxNesting": 50}).disable(unused)
    parser.block.ruler.before("code", "step", _step, {"alt": ["paragraph", "blockquote", "list"]})
    return parser


def _step(state: "StateBlock", line: int, _end: int, _is_silent: bool) -> bool:
    """A rule that never matches, and is tried whenever a line is looked at, at any depth."""
    state.env["allowance"].spend(1, state.eMarks[line] - state.bMarks[line])
    return False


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
