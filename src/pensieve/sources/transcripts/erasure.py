"""Keeps what was forgotten out of a transcript: the session itself, or a fork's copy of it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

import msgspec

from pensieve.core.jsonlines import parse_line
from pensieve.core.redaction.fingerprints import Fingerprint
from pensieve.sources.transcripts.events import Call, Identity, Place, Reply, Title
from pensieve.sources.transcripts.turns import ERASED, OWN_RUN_MARKER, Head, Reading

_MOST_OPENING_LINES = 500
_PATHS = frozenset(("cwd", "workdir"))
_TEXTS = frozenset(
    """text content message prompt lastPrompt command cmd output stdout stderr thinking summary
    customTitle aiTitle agentName old_string new_string oldString newString lines input
    arguments toolUseResult""".split()
)

Fate = Literal["keep", "drop", "blank"]


@dataclass(frozen=True, slots=True)
class Tombstones:
    texts: tuple[Fingerprint, ...] = ()
    sessions: frozenset[str] = frozenset()
    """Each is `agent/id`."""
    heirs: frozenset[str] = frozenset()
    """The forks of those, whose own forks hold copies in their turn."""
    turns: frozenset[int] = frozenset()


class Opening(NamedTuple):
    head: Head
    keys: list[int]
    """Of the turns that were reached."""
    is_marked: bool
    """Its first prompt is one of Pensieve's own. A folder's name is too little to delete on."""


def read_opening(
    agent: str, path: str, context: Mapping[str, str], lines: Iterable[bytes]
) -> Opening:
    """Read as far as the agent's first answer, by which a transcript has said whose it is."""
    reading = Reading(agent, path, context)
    for line in islice(lines, _MOST_OPENING_LINES):
        if any(isinstance(event, Reply | Call) for event in reading.feed(line)):
            break
    reading.head.id = reading.id
    turns = reading.read([])[0]
    first = next((turn.title for turn in turns if turn.title), "")
    is_marked = reading.head.is_own_run and first.startswith(OWN_RUN_MARKER)
    return Opening(reading.head, [turn.key for turn in turns], is_marked)


def fate_of(agent: str, opening: Opening, tombstones: Tombstones) -> Fate:
    head = opening.head
    own, parent = f"{agent}/{head.id}", f"{agent}/{head.parent}"
    if own in tombstones.sessions or (
        head.relation == "subagent" and parent in tombstones.sessions
    ):
        return "drop"
    is_heir = own in tombstones.heirs or parent in tombstones.heirs or parent in tombstones.sessions
    return "blank" if is_heir or not tombstones.turns.isdisjoint(opening.keys) else "keep"


def blanker(
    agent: str,
    path: str,
    context: Mapping[str, str],
    lines: Iterable[bytes],
    tombstones: Tombstones,
) -> Callable[[bytes], bytes]:
    """Go through a whole fork, and return a function that empties a line unless it is its own.

    Bookkeeping goes too, since clients keep copies of whole requests there.
    """
    reading, last_copied = Reading(agent, path, context), 0
    turn_of: dict[int, int] = {}
    for line in lines:
        events = reading.feed(line)
        if any(not isinstance(event, Title | Place | Identity) for event in events):
            turn_of[hash(line.strip())] = reading.turn.number
        if reading.turn.key in tombstones.turns:
            last_copied = reading.turn.number
        reading.read([])
    last_copied = max(last_copied, reading.head.marked)

    def blank(line: bytes) -> bytes:
        if not line.strip() or turn_of.get(hash(line.strip()), 0) > last_copied:
            return line
        try:
            return msgspec.json.encode(_emptied(parse_line(line)))
        except (ValueError, RecursionError):
            return b""

    return blank


def _emptied(value: Any, key: str = "") -> Any:
    """Take out the words, and leave the ids, types and times that a parser steers by."""
    if isinstance(value, dict):
        return {name: _emptied(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_emptied(each, key) for each in value]
    if isinstance(value, str) and value and key not in _PATHS:
        is_token = len(value) <= 200 and value.isascii() and value.split() == [value]
        return value if is_token and key not in _TEXTS else ERASED
    return value


def lines_of(blocks: Iterable[bytes]) -> Iterator[bytes]:
    return (line for block in blocks for line in block.split(b"\n"))
