"""Splits a page at its headings of levels 1 to 3."""

from typing import NamedTuple

from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.memory.text.markdown import Heading, outline

SEPARATOR = " › "
_MOST_LISTED = 60


class Section(NamedTuple):
    label: str
    """Empty for the lead, and `Parent › Child` at level 3."""
    heading: str
    level: int
    start: int
    end: int
    """After its subsections."""


def sections(content: str) -> list[Section]:
    """The lead comes first. It starts after the front matter, and holds an opening title."""
    body, headings, _ = outline(content)
    headings = [each for each in headings if each.level <= 3 and each.text]
    title = ""
    if headings and headings[0].level == 1 and not content[body : headings[0].start].strip():
        title = headings.pop(0).text
    lead = Section("", title, 0, body, headings[0].start if headings else len(content))
    found, parent = [lead], ""
    for each, end in zip(headings, _ends(headings, len(content)), strict=True):
        label = f"{parent}{SEPARATOR}{each.text}" if each.level == 3 and parent else each.text
        parent = parent if each.level == 3 else each.text
        found.append(Section(label, each.text, each.level, each.start, end))
    return found


def _ends(headings: list[Heading], length: int) -> list[int]:
    ends, next_start = [], dict.fromkeys((1, 2, 3), length)
    for each in reversed(headings):
        ends.append(next_start[each.level])
        next_start |= dict.fromkeys(range(each.level, 4), each.start)
    return ends[::-1]


def find_section(content: str, name: str, *, is_for_change: bool = False) -> Section:
    """By its label, or else by its own heading. The opening title names the lead."""
    lead, *found = sections(content)
    for wanted in dict.fromkeys(map(_plain, (name, name.strip().lstrip("#")))):
        if labelled := [each for each in found if _plain(each.label) == wanted]:
            return next((each for each in labelled if each.label == name), labelled[0])
        headed = [each for each in found if _plain(each.heading) == wanted]
        if is_for_change and len({each.label for each in headed}) > 1:
            raise InvalidRequestError(f"Several sections are {name!r}. Name one: {_list(headed)}.")
        if headed:
            return headed[0]
        if wanted in ("", _plain(lead.heading)):
            return lead
    others = f"The page has: {_list(found)}." if found else "The page has no sections."
    # A missing page is 404, and a client may take that as its cue to create one.
    refusal = InvalidRequestError if is_for_change else NotFoundError
    raise refusal(f"There is no section {name[:200]!r}. {others}")


def _plain(label: str) -> str:
    return " ".join(label.replace(">", " › ").replace("›", " › ").casefold().split())


def _list(found: list[Section]) -> str:
    more = len(found) - _MOST_LISTED
    return "; ".join([each.label for each in found[:_MOST_LISTED]] + [f"{more} more"] * (more > 0))
