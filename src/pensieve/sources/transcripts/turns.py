"""Sorts a transcript's events into turns, and keeps the facts that a list of sessions shows.

A turn runs from one prompt to the next. A long one is cut into parts, so that reading a new line
never means handling more than the last part again.
"""

import ntpath
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from pathlib import PurePosixPath

import msgspec
from msgspec import Struct, field

from pensieve.core.jsonlines import parse_line
from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.events import Event
from pensieve.sources.transcripts.formats import PARSERS
from pensieve.sources.transcripts.formats.base import remember
from pensieve.sources.transcripts.wording import is_about_a_job

ERASED = "[erased]"
"""Stands in a fork for the words of a forgotten parent."""
TITLE_CHARS = 100
OWN_RUN_MARKER = "[pensieve-ai]"
OWN_RUN_FOLDER = "pensieve-ai-"
"""When Pensieve itself runs an agent, its prompt and its folder's name start with these."""

_PART_BYTES = 24_000
_MOST_UNKNOWN_TYPES = 20
_LATEST_TIME = 2**33
_MOST_TOKENS = 2**40
_OURS = re.compile(r"(?<![a-z])pensieve(?![a-z])", re.IGNORECASE)
_RECALLING = re.compile(r"^(?:cd \S+ && )?(?:\S*/)?pensieve (?:search|read|sessions?|memory)\b")
_OWN_WORK = (ev.Reply, ev.Thinking, ev.Call)

encode_events = msgspec.msgpack.Encoder().encode
decode_events = msgspec.msgpack.Decoder(list[Event], strict=False).decode


class Part(Struct, gc=False):
    number: int
    turn: int
    """From 1. Whatever precedes the first prompt is in turn 1 too."""
    index: int = 0
    """Its place within that turn, from 0."""
    events: list[Event] = field(default_factory=list)
    size: int = 0


class Turn(Struct, array_like=True, gc=False):
    number: int
    key: int
    """Stands for this turn and all before it, and is the same in a fork's copy."""
    time: float
    title: str = ""
    """The start of what was typed."""
    is_request: bool = False


class Head(Struct):
    """What is known of a session without reading its turns."""

    id: str = ""
    parent: str = ""
    relation: ev.Relation | None = None
    marked: int = 0
    """How many turns the transcript itself marks as inherited."""
    cwd: str = ""
    """Where it started, which is where it can be resumed."""
    last_cwd: str = ""
    branch: str = ""
    remote: str = ""
    title: str = ""
    is_titled_by_person: bool = False
    started: float = 0.0
    updated: float = 0.0
    turns: int = 0
    is_own_run: bool = False
    malformed: int = 0
    unknown: dict[str, int] = field(default_factory=dict)


class Reading:
    """A transcript as far as it has been read. Pickle it to go on later."""

    def __init__(self, agent: str, path: str, context: Mapping[str, str]) -> None:
        self.head = Head()
        self._parser = PARSERS[agent](path.replace("\\", "/").removesuffix(".zst"), context)
        self._part = Part(0, 1)
        self._turn = Turn(0, 0, 0.0)
        self._time = 0.0
        self._usages: dict[str, ev.Usage] = {}
        self._recalls: dict[str, None] = {}
        self._parts: dict[int, Part] = {}
        self._turns: list[Turn] = []

    @property
    def id(self) -> str:
        return self.head.id or PurePosixPath(self._parser.path).stem

    def read(self, lines: Iterable[bytes]) -> tuple[list[Turn], list[Part]]:
        """Return the turns that begin in these lines, and the parts that begin or grow."""
        for line in lines:
            self.feed(line)
        found = self._turns, list(self._parts.values())
        self._turns, self._parts = [], {}
        if self._part.size > _PART_BYTES:
            self._part = Part(self._part.number + 1, self._part.turn, self._part.index + 1)
        return found

    def feed(self, line: bytes) -> list[Event]:
        """Take in one line, and return its events."""
        try:
            record = parse_line(line)
            events = list(self._parser.feed(record))
            if not events:
                return events
            # The round trip checks every field's type, so a bad one fails here and nowhere else.
            packed = encode_events(events)
            events = decode_events(packed)
            time = self._parser.time_of(record)
        except Exception:
            self.head.malformed += bool(line.strip())
            return []
        if time and 0 < time < _LATEST_TIME:
            self._time = time
        is_copy = any(type(event) is ev.Inherited for event in events)
        size = len(packed)
        for event in events:
            event.time = event.time or self._time
            if self._note(event):
                self._add(event, size, is_copy=is_copy)
                size = 0
        return events

    @property
    def turn(self) -> Turn:
        """The turn that the last line was in."""
        return self._turn

    def _note(self, event: Event) -> bool:
        """Take an event's facts, and tell whether it belongs in a turn."""
        head = self.head
        match event:
            case ev.Usage():
                return self._only_the_increase(event)
            case ev.Prompt() | ev.Reply():
                return event.text != ERASED
            case ev.Call():
                is_ours = _OURS.search(f"{event.server} {event.tool}") or is_about_a_job(event)
                if is_ours or _RECALLING.search(event.command):
                    remember(self._recalls, event.id, None)
                return True
            case ev.Result():
                event.is_recall = event.call in self._recalls
                return True
            case ev.Edit():
                event.path = _complete(event.path, head.last_cwd)
                event.moved_to = event.moved_to and _complete(event.moved_to, head.last_cwd)
                return True
            case ev.Place():
                before = head.last_cwd, head.branch
                head.cwd, head.remote = head.cwd or event.cwd, head.remote or event.remote
                event.cwd = head.last_cwd = event.cwd or head.last_cwd
                event.branch = head.branch = event.branch or head.branch
                return (event.cwd, event.branch) != before
            case ev.Identity():
                head.id = head.id or event.id
                if event.parent and event.parent != head.id:
                    head.parent, head.relation = event.parent, event.relation or "fork"
                elif event.relation == "subagent":
                    head.relation = "subagent"
            case ev.Inherited():
                head.marked = head.turns
            case ev.Title():
                if event.text != ERASED and (event.by_person or not head.is_titled_by_person):
                    head.title, head.is_titled_by_person = one_line(event.text), event.by_person
            case ev.Unknown():
                name = event.name[:60]
                if name not in head.unknown and len(head.unknown) >= _MOST_UNKNOWN_TYPES:
                    name = "others"
                head.unknown[name] = head.unknown.get(name, 0) + 1
            case _:
                return True
        return False

    def _only_the_increase(self, usage: ev.Usage) -> bool:
        counts = [min(max(count, 0), _MOST_TOKENS) for count in _counts(usage)]
        if usage.id:
            before = _counts(self._usages.get(usage.id) or ev.Usage(""))
            highest = list(map(max, counts, before))
            remember(self._usages, usage.id, ev.Usage("", *highest))  # type: ignore[arg-type]
            counts = [now - earlier for now, earlier in zip(highest, before, strict=True)]
        usage.input, usage.output, usage.cache_read, usage.cache_write = counts
        usage.id = ""
        return any(counts)

    def _add(self, event: Event, size: int, *, is_copy: bool) -> None:
        head, kind = self.head, type(event)
        if kind is not ev.Place:
            goes_on_from_a_copy = head.marked == head.turns and not is_copy
            if kind is ev.Prompt or not head.turns or (goes_on_from_a_copy and kind in _OWN_WORK):
                self._begin_turn(event)
            head.started = head.started or event.time
            head.updated = max(head.updated, event.time)
        if size and self._part.size > _PART_BYTES:
            self._part = Part(self._part.number + 1, self._part.turn, self._part.index + 1)
        self._part.events.append(event)
        self._part.size += size
        self._parts[self._part.number] = self._part

    def _begin_turn(self, event: Event) -> None:
        self.head.turns += 1
        turn = Turn(self.head.turns, 0, event.time)
        opening = f"{self.id} {event.time}"
        if isinstance(event, ev.Prompt):
            opening = f"{event.id or opening} {event.text}"
            turn.title, turn.is_request = one_line(event.text), event.kind in ("typed", "brief")
        digest = blake2b(f"{self._turn.key} {opening}".encode(), digest_size=8).digest()
        turn.key = int.from_bytes(digest, signed=True)
        if turn.number == 1:
            in_our_folder = ntpath.basename(self.head.cwd).startswith(OWN_RUN_FOLDER)
            self.head.is_own_run = in_our_folder or turn.title.startswith(OWN_RUN_MARKER)
        else:
            self._part = Part(self._part.number + bool(self._part.events), turn.number)
        self._turn = turn
        self._turns.append(turn)


def _counts(usage: ev.Usage) -> tuple[int, int, int, int]:
    return usage.input, usage.output, usage.cache_read, usage.cache_write


def _complete(path: str, cwd: str) -> str:
    """A transcript may come from another system than this one."""
    paths = ntpath if ntpath.splitdrive(cwd)[0] else posixpath
    return path if paths.isabs(path) or not cwd else str(paths.normpath(paths.join(cwd, path)))


def one_line(text: str) -> str:
    line = " ".join(text[: TITLE_CHARS * 10].split())
    return line if len(line) <= TITLE_CHARS else line[: TITLE_CHARS - 1].rstrip() + "…"


def start_of(events: list[Event]) -> float:
    """Return when some events begin. A header's place may come with no time."""
    return next((event.time for event in events if event.time), 0.0)


def turn_events(parts: Iterable[Part]) -> Iterator[tuple[int, Event]]:
    return ((part.turn, event) for part in parts for event in part.events)
