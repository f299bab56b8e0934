"""A wiki page in the index: a passage for each section, which also counts its title and heading.

The weights are repetitions within one field. That is how BM25F adds fields up, and it leaves one
list to read for each word.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

from pensieve.search.chunks import passages
from pensieve.search.documents import Prepared, prepare_cut, tags_of
from pensieve.search.items import Definition, Item, Passage, Standing
from pensieve.search.terms import terms

JOURNAL = "journal"
NEVER, ALWAYS = 0, 2**62
"""A passage's `time` in the index. Between them are journals, which are recalled while recent."""

_TITLE_WEIGHT, _HEADING_WEIGHT = 5, 3
_WHOLE_CHARS, _PIECE_CHARS = 6000, 2400
"""A longer section is cut into pieces, or recall would seldom have room for it."""
_MOST_TAGS, _LABEL_CHARS = 20, 300
_HEADING = re.compile(r"\A\s*?^(?: {0,3}#{1,6}(?:[ \t].*)?|.+\n {0,3}(?:=+|-{2,})[ \t\r]*)$", re.M)
_FIELD_NAME = re.compile(r"^\w+:", re.MULTILINE)


def prepare_page(item: Item, text: str) -> Prepared:
    pieces = list(_cut(item, text))
    said = [body_of(item, piece) for piece in pieces]
    if pieces and not any(said):
        said[-1] = pieces[-1].text
    about = [terms(item.title)] * _TITLE_WEIGHT
    about.append(terms(" ".join(item.facets_of("tag")[:_MOST_TAGS])[:_LABEL_CHARS]))

    def body(piece: Passage, own: str) -> str:
        if not own:
            return terms(_FIELD_NAME.sub("", piece.text))
        heading = terms(heading_of(item, piece)[:_LABEL_CHARS])
        return " ".join([terms(own), *[heading] * _HEADING_WEIGHT, *about])

    prepared = prepare_cut(item, text, pieces, list(map(body, pieces, said)), page_tags(item))
    time = int(item.time) if item.facet("type") == JOURNAL else ALWAYS
    for fields, own in zip(prepared.passages, said, strict=True):
        fields["time"] = time if own else NEVER
    return prepared


def page_tags(item: Item) -> str:
    """Of its facets, only the type is filtered by."""
    return tags_of(replace(item, facets=tuple(f for f in item.facets if f.startswith("type:"))))


def sections_of(item: Item, text: str) -> list[str]:
    return [passage.text for passage in _cut(item, text)]


def heading_of(item: Item, passage: Passage) -> str:
    return item.locator(passage.line) or ""


def body_of(item: Item, passage: Passage) -> str:
    """Return a passage without the heading that its label, or the page's title, already gives."""
    if _is_front_matter(item, passage):
        return ""
    text = passage.text[: passage.length]
    if passage.definitions and (heading := _HEADING.match(text)):
        is_said = heading_of(item, passage) or item.title.casefold() in heading[0].casefold()
        text = text[heading.end() :] if is_said else text
    return text.strip("\r\n").rstrip()


def _is_front_matter(item: Item, passage: Passage) -> bool:
    return bool(item.marks) and passage.line < item.marks[0][0]


def _cut(item: Item, text: str) -> Iterator[Passage]:
    offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    lines = sorted({1, *(line for line, _ in item.marks if line < len(offsets))})
    for line, end in pairwise([*lines, len(offsets)]):
        start = offsets[line - 1]
        section = text[start : offsets[end - 1]]
        name = (item.locator(line) or "").rpartition(" › ")[2]
        heading = Definition(name[:_LABEL_CHARS], 0, int(Standing.HEADING))
        if 0 < len(section) <= _WHOLE_CHARS:
            yield Passage(start, line, len(section), section, (heading,))
            continue
        for piece in passages(section, [], _PIECE_CHARS):
            opens = () if piece.position else (heading,)
            yield Passage(start + piece.position, line + piece.line - 1, *piece[2:4], opens)
