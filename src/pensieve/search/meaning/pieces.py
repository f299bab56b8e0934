"""Decides which texts of an item are embedded.

A definition is embedded twice. Its *outline* is its words, each once, which is short and reads like
a description. Its *body* is the code as written. The two err differently, so their mean is kept.
"""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from pensieve.search.chunks import passages
from pensieve.search.definitions import find_definitions
from pensieve.search.items import Definition, Item, Standing
from pensieve.search.roles import Role
from pensieve.search.terms import PART


class Stage(IntEnum):
    """Every item gets its outlines before any gets the rest."""

    OUTLINES = 1
    WHOLE = 2


class Shape(IntEnum):
    """Scores are compared within a shape, since a model likes some shapes more than others."""

    OUTLINE = 0
    CODE = 1
    PROSE = 2
    IMAGE = 3
    VIDEO = 4
    AUDIO = 5


MEDIA_SHAPES = (Shape.IMAGE, Shape.VIDEO, Shape.AUDIO)


class Text(NamedTuple):
    text: str
    tokens: int


class Piece(NamedTuple):
    place: int
    """Its first line; for a session its passage's slot, and for a recording its window."""
    shape: Shape
    texts: tuple[Text, ...]


OUTLINE_TOKENS, BODY_TOKENS, PROSE_TOKENS = 72, 160, 384
_BODY_CHARS, _REST_CHARS, _PROSE_CHARS, _COMMENT_CHARS = 900, 2400, 1500, 200
_FEWEST_BODY_LINES, _FEWEST_REST_CHARS = 4, 300
_MOST_OUTLINE_WORDS = 64
_MOST_LEAD_IN_LINES = 40
_MANY_MARKS = 150
MOST_PIECES = 20_000
_LONGEST_WINDOW = 100

_KEYWORDS = frozenset(
    """self this cls def func fn function return if else elif nil none null true false err var let
    mut for in not is and or the an of to import from class try except catch raise throw new range
    len string str int bool void char args kwargs type struct const static public private protected
    final pub end param""".split()
)
_WORD = re.compile(r"\w+")
_JOINED = re.compile(r"\b(?=\w{0,80}?(?:[a-z][A-Z]|_))\w++")
_LEAD_IN = ("//", "#", "@", "/*", "*", "--", ";;", "[", "template")
_COMMENT = re.compile(r"(?://[/!]?|/\*+|\*|#(?=[ #])|--|;;+) ?(?!@)(.*)")
_DOCSTRING = re.compile(r'"""(.*?)(?:"""|\Z)', re.DOTALL)
_MARKUP = re.compile(r"</?\w{1,9}>|\{?@\w+|[}`]|\*/")
_LEGAL = re.compile(r"copyright|licen[cs]e", re.IGNORECASE)
_RULE = re.compile(r"([^\w\s])\1{3,}")


def pieces_of(item: Item, role: Role, text: str, stage: Stage) -> list[Piece]:
    if not text.strip():
        return []
    definitions = find_definitions(text, item.language)
    is_own_code = item.kind == "code" and role in (Role.SOURCE, Role.EXAMPLE, Role.DOC)
    pieces = [_of_file(item, text, definitions)]
    if is_own_code:
        pieces += _of_code(item.path, text, definitions, stage)
    elif item.kind != "code" and role != Role.BORROWED:
        pieces += _of_prose(item, text)
    return pieces[:MOST_PIECES]


def place_of_window(start: float, end: float) -> int:
    return round(start) * _LONGEST_WINDOW + round(end - start)


def window_at(place: int) -> str:
    """Return a recording's window as a person writes it: `12:30-13:00`."""
    start, length = divmod(place, _LONGEST_WINDOW)
    return "-".join(
        f"{t // 3600}:{t // 60 % 60:02}:{t % 60:02}" if t >= 3600 else f"{t // 60}:{t % 60:02}"
        for t in (start, start + length)
    )


def texts_like(code: str) -> tuple[Text, Text]:
    """Return an outline and a body for a text that belongs to no file."""
    about, rest = _comment(body := _stripped(code))
    return Text(f"{about} {_gist(rest)}".strip() or body, OUTLINE_TOKENS), Text(body, PROSE_TOKENS)


def prose(text: str) -> Text:
    return Text(" ".join(_RULE.sub("", text[: _PROSE_CHARS * 2]).split()), PROSE_TOKENS)


def _of_file(item: Item, text: str, definitions: list[Definition]) -> Piece:
    """Tests, data and borrowed code get only this: they are bulky, and seldom sought."""
    opening = text[: definitions[0].offset if definitions else None][:_REST_CHARS]
    paragraphs = [part for part in opening.split("\n\n") if not _LEGAL.search(part)]
    about, rest = _comment(_stripped("\n".join(paragraphs)))
    firmest = sorted(definitions, key=lambda each: -each.standing)[:_MOST_OUTLINE_WORDS]
    words = _gist(" ".join(each.name for each in firmest) or rest)
    outline = Text(f"{_spaced_path(item.path)}: {about} {words}", OUTLINE_TOKENS)
    return Piece(1, Shape.OUTLINE, (outline,))


def _of_code(path: str, text: str, definitions: list[Definition], stage: Stage) -> Iterator[Piece]:
    lines, where = text.split("\n"), _spaced_path(path)
    named = list(_named_lines(text, definitions))
    starts = [_lead_in(lines, line) for line, _ in named]
    if stage == Stage.WHOLE:
        yield from _of_rest(where, lines, 0, starts[0] if starts else len(lines))
    owners: list[tuple[int, str]] = []
    for (line, definition), (start, end) in zip(
        named, pairwise([*starts, len(lines)]), strict=True
    ):
        depth = len(lines[line]) - len(lines[line].lstrip())
        owners = [each for each in owners if each[0] < depth]
        owner = owners[-1][1] if owners else ""
        if definition.standing == Standing.TYPE:
            owners.append((depth, definition.name))
        end = max(end, line + 1)
        cut = _reach(lines, line, end, _BODY_CHARS)
        about, code = _comment(_stripped("\n".join(lines[start:cut])))
        name = _spaced(definition.name)
        outline = f"{where}: {_spaced(owner)} {name}. {about} {_gist(code, name)}"
        texts = [Text(outline, OUTLINE_TOKENS)]
        if stage == Stage.WHOLE and sum(map(bool, lines[start:cut])) >= _FEWEST_BODY_LINES:
            # A long comment would use up the tokens before the code began.
            comment = _stripped("\n".join(lines[start:line]))[: _COMMENT_CHARS * 2]
            body = _stripped("\n".join([comment, *lines[line:cut]]))[: _BODY_CHARS * 2]
            texts.append(Text(f"{path} {owner}\n{body}", BODY_TOKENS))
        yield Piece(line + 1, Shape.CODE if texts[1:] else Shape.OUTLINE, tuple(texts))
        if stage == Stage.WHOLE:
            yield from _of_rest(f"{where}: {name}", lines, cut, end)


def _of_rest(heading: str, lines: list[str], start: int, end: int) -> Iterator[Piece]:
    """Code outside any definition, and the far part of a long one."""
    while start < end:
        cut = _reach(lines, start, end, _REST_CHARS)
        parts = "\n".join(lines[start:cut]).split("\n\n")
        code = _stripped("\n".join(part for part in parts if not _LEGAL.search(part)))
        if len(code) >= _FEWEST_REST_CHARS:
            outline = Text(f"{heading}. {_gist(code[: _REST_CHARS * 2])}", OUTLINE_TOKENS)
            yield Piece(start + 1, Shape.OUTLINE, (outline,))
        start = cut


def _of_prose(item: Item, text: str) -> Iterator[Piece]:
    name = _spaced_path(item.title)
    for first_line, part in _parts(text, [line for line, _ in item.marks]):
        for passage in passages(part, find_definitions(part, item.language), _PROSE_CHARS):
            if (own := passage.text[: passage.length]).strip():
                yield Piece(first_line + passage.line - 1, Shape.PROSE, (prose(f"{name}: {own}"),))


def _parts(text: str, marks: list[int]) -> Iterator[tuple[int, str]]:
    """Cut at each page, slide or sheet, so that a hit can name it. Subtitles go a few at a time."""
    lines, start = text.split("\n") if marks else [text], 0
    fewest_chars = _FEWEST_REST_CHARS if len(marks) > _MANY_MARKS else 1
    for end in (mark - 1 for mark in marks):
        if sum(map(len, lines[start:end])) >= fewest_chars:
            yield start + 1, "\n".join(lines[start:end])
            start = end
    yield start + 1, "\n".join(lines[start:])


def _named_lines(text: str, definitions: Iterable[Definition]) -> Iterator[tuple[int, Definition]]:
    line = offset = 0
    for definition in definitions:
        if definition.standing >= Standing.FUNCTION:
            line, offset = line + text.count("\n", offset, definition.offset), definition.offset
            yield line, definition


def _lead_in(lines: list[str], line: int) -> int:
    """Return where the comment and decorators above a line begin."""
    earliest = max(line - _MOST_LEAD_IN_LINES, 0)
    while line > earliest and (above := lines[line - 1].lstrip()).startswith(_LEAD_IN):
        if above.startswith(("#define", "#include", "#if", "#endif")):
            break
        line -= 1
    return line


def _reach(lines: list[str], start: int, end: int, chars: int) -> int:
    while start < end and chars > 0:
        chars -= len(lines[start].strip())
        start += 1
    return start


def _stripped(code: str) -> str:
    return "\n".join(filter(None, map(str.strip, code.split("\n"))))


def _comment(code: str) -> tuple[str, str]:
    """Split code into the start of the comment that describes it, and the rest."""
    lines, said = code[: _REST_CHARS * 2].split("\n"), []
    while lines and lines[0].startswith(_LEAD_IN):
        if comment := _COMMENT.match(lines.pop(0)):
            said.append(comment[1].removeprefix("/"))
    rest = "\n".join(lines)
    if docstring := _DOCSTRING.search(rest):
        said, rest = [*said, docstring[1]], rest.replace(docstring[0], "", 1)
    about = _RULE.sub("", _MARKUP.sub("", " ".join(said)))[: _COMMENT_CHARS * 2]
    return " ".join(_JOINED.sub(lambda word: _spaced(word[0]), about).split())[
        :_COMMENT_CHARS
    ], rest


def _gist(code: str, *known: str) -> str:
    """Return the words of some code, split up, each once, less the language's own."""
    words = dict.fromkeys(map(_spaced, dict.fromkeys(_WORD.findall(code))))
    telling = [w for w in words if len(w) > 1 and not (w in _KEYWORDS or w in known or w.isdigit())]
    return " ".join(telling[:_MOST_OUTLINE_WORDS])


def _spaced(name: str) -> str:
    return " ".join(PART.findall(name)).lower() if name.isascii() else name.replace("_", " ")


def _spaced_path(path: str) -> str:
    *folders, file = path.split("/")[-3:]
    return " ".join(filter(None, map(_spaced, [*folders, file.rpartition(".")[0] or file])))
