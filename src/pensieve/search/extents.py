"""The text of a definition, found by indentation, so that it can be compared with an older one."""

import re
from collections.abc import Iterator

from pensieve.search.definitions import find_definitions
from pensieve.search.items import Standing

_GOES_ON = re.compile(r"[)\]}{]|(?:where|end|rescue|ensure)\b")
_ENDS = re.compile(r"(?:[)\]}]++[;,]?|end)\s*+(?:(?:#|//).*)?$")


def bodies(text: str, language: str, name: str, owner: str = "") -> list[str]:
    """Return each definition of a name, without its spacing. With an owner, only that one's."""
    found = [each for each in find_definitions(text, language) if each.standing > Standing.HEADING]
    own = [each for each in found if each.name == name]
    if firm := [each for each in own if each.standing >= Standing.FUNCTION]:
        own = firm
    if owner:
        around = [(e.offset, e.offset + _length(text, e.offset)) for e in found if e.name == owner]
        # As in `func (s *Server) Start` and `void Server::start`.
        named = re.compile(rf"[^\n]*?\b{re.escape(owner)}\b[^\n(]*?\b{re.escape(name)}\b")
        own = [
            each
            for each in own
            if any(a < each.offset < b for a, b in around) or named.match(text, each.offset)
        ]
    return ["".join("".join(_lines(text, each.offset)).split()) for each in own]


def _length(text: str, offset: int) -> int:
    return sum(len(line) + 1 for line in _lines(text, offset))


def _lines(text: str, offset: int) -> Iterator[str]:
    first, *rest = text[offset:].split("\n")
    yield first
    depth = len(first) - len(first.lstrip())
    for line in rest:
        indent = len(line) - len(said := line.lstrip())
        if said and (indent < depth or (indent == depth and not _GOES_ON.match(said))):
            return
        yield line
        if said and indent == depth and _ENDS.match(said):
            return
