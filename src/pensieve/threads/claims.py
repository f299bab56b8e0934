"""Which lines of a file an edit's text accounts for, and how firmly."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from pensieve.threads.alignment import Match, Text, align, carried
from pensieve.threads.edits import Edit, Hunk
from pensieve.threads.lines import MOVED_WEIGHT, is_import, stream_of, weight_of

_TOP, _END = "\x02thetop", "\x03theend"
"""A file's edges tie a line, as a neighbour does."""
_TIED_WEIGHT, _WHOLE_EDIT_WEIGHT = 10, 4
_ELSEWHERE_WEIGHT, _PART_ELSEWHERE_WEIGHT = 40, 80
_FEW_LINES = 300


class Page(Text):
    """A file's lines, whose numbers here count from 1."""

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__([_TOP, *lines, _END])
        self.lines, self.length = lines, len(lines)

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    def keys_of(self, lines: Collection[int]) -> list[bytes]:
        return [key for key, line in zip(self.keys, self.numbers, strict=True) if line in lines]


class Candidate(NamedTuple):
    """An edit that was made in some clone of the file's repo."""

    session: str
    edit: Edit
    path: str
    """Within the repo."""
    checkout: str = ""
    is_here: bool = True
    """It was made in the working tree that is asked about."""
    is_stray: bool = False
    """Its folder is gone, and nothing but the file's path ties it to this repo."""


class Claim(NamedTuple):
    line: int
    by: Candidate
    key: bytes
    passage: bytes
    """The plain line with its neighbours."""
    written: Sequence[bytes]
    """The line as the edit had it, and then the new ones around it."""
    sides: int
    """On how many of its two sides the edit has no other neighbour than the file has."""
    is_tied: bool
    stretch: tuple[int, ...]
    """The lines that fit along with it, if they are enough to be recognised in another file."""
    coverage: float
    """How much of the edit's text the file has."""
    rivals: Sequence[int] = ()
    """The other lines that the edit fits as well."""
    is_replayed: bool = False


def claims_of(
    page: Page, candidates: Iterable[Candidate], asked: Collection[int]
) -> Iterator[Claim]:
    keys = set(page.keys_of(asked))
    text = "\n".join(page.lines[line - 1] for line in asked)
    for candidate in candidates:
        hunks = _in_whole_lines(page, candidate.edit, text) or candidate.edit.hunks()
        if len(keys) <= _FEW_LINES:
            stream = stream_of("\n".join(chain(*(hunk.after for hunk in hunks))))
            if not any(map(stream.__contains__, keys)):
                continue
        removed = Text([line for hunk in hunks for line in hunk.removed])
        for hunk in hunks:
            yield from _claims_in(page, candidate, hunk, removed, asked)


def _in_whole_lines(page: Page, edit: Edit, asked: str) -> list[Hunk]:
    """A replacement of several lines may begin and end in mid-line. The file has the rest."""
    if edit.kind != "replace" or edit.diff or not edit.old or "\n" not in edit.new.strip():
        return []
    if not any(line in asked for line in edit.new.split("\n") if line.strip()):
        return []
    before, found, after = page.text.partition(edit.new)
    if not found or edit.new in after:
        return []
    start, end = before.rpartition("\n")[2], after.partition("\n")[0]
    old, new = (f"{start}{each}{end}".split("\n") for each in (edit.old, edit.new))
    return [Hunk(old, new, frozenset())]


def _claims_in(
    page: Page, by: Candidate, hunk: Hunk, removed: Text, asked: Collection[int]
) -> Iterator[Claim]:
    """`removed` is what the whole edit removed."""
    sought = Text([_TOP, *hunk.after, _END] if by.edit.is_blind else ["", *hunk.after])
    new = [at + 1 for at in range(len(hunk.after)) if at not in hunk.context]
    kept = {*carried(hunk.added, Text(hunk.removed), is_in_place=True)}
    kept.update(carried(hunk.added, removed, is_in_place=False))
    lines = {line for at, line in enumerate(new) if at not in kept}
    fresh = {at for at, line in enumerate(sought.numbers) if line in lines}
    matches = align(page, sought) if fresh else []
    found = {at for match in matches for block in match.blocks for at in block.there}
    coverage = len(found & fresh) / max(len(fresh), 1)
    for match in matches:
        is_asked = any(page.numbers[at] in asked for block in match.blocks for at in block.here)
        if is_asked and _is_telling(page, sought, match, coverage):
            yield from _each_line(page, sought, by, match, fresh, coverage, asked)


def _is_telling(page: Page, sought: Text, match: Match, coverage: float) -> bool:
    weight, first = match.weight(page), match.blocks[0]
    if len(match.blocks) > 1 and (coverage >= 0.5 or weight >= 2 * MOVED_WEIGHT):
        return weight >= _TIED_WEIGHT
    if len(first.there) == len(sought.keys):
        return weight >= _WHOLE_EDIT_WEIGHT and not is_import(sought.keys[0])
    # What is left of an edit that is mostly gone may as well be another's, written since.
    return weight >= (MOVED_WEIGHT if coverage >= 0.25 else 2 * MOVED_WEIGHT)


def _each_line(
    page: Page,
    sought: Text,
    by: Candidate,
    match: Match,
    fresh: Collection[int],
    coverage: float,
    asked: Collection[int],
) -> Iterator[Claim]:
    blocks, start = match.blocks, match.blocks[0].here.start
    stretch = tuple(page.numbers[at] for block in blocks for at in block.here)
    if match.weight(page) < (_ELSEWHERE_WEIGHT if coverage >= 0.5 else _PART_ELSEWHERE_WEIGHT):
        stretch = ()
    for index, (here, there) in enumerate(blocks):
        own = [sought.keys[at] for at in there if at in fresh]
        if not own or not any(page.numbers[at] in asked for at in here):
            continue
        around = blocks[max(index - 1, 0) : index + 2]
        sides = sum(b.here.stop == here.start or b.here.start == here.stop for b in around)
        sides += (there.start == 0) + (there.stop == len(sought.keys))
        passage = b"".join(page.keys[max(around[0].here.start, 1) : around[-1].here.stop])
        others = (at for b in around for at in b.there if at in fresh and at not in there)
        written = [*sorted(own, key=weight_of, reverse=True), *(sought.keys[at] for at in others)]
        for at in here:
            shifted = (min(at - start + each, len(page.keys) - 1) for each in match.rivals)
            yield Claim(
                page.numbers[at],
                by,
                key=b"".join(page.keys[here.start : here.stop]),
                passage=passage.removesuffix(_END.encode()),
                written=written,
                sides=sides,
                is_tied=len(blocks) > 1,
                stretch=stretch,
                coverage=coverage,
                rivals=[page.numbers[each] for each in shifted if each != at],
            )
