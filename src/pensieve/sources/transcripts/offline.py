"""Reads transcripts straight into memory, with no archive, index or redaction."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import zstandard

from pensieve.agents.registry import AGENTS
from pensieve.sources.transcripts.events import Event, Relation
from pensieve.sources.transcripts.formats import PARSERS
from pensieve.sources.transcripts.lineage import Member, descents
from pensieve.sources.transcripts.listing import is_memory, transcripts_in
from pensieve.sources.transcripts.record import Facts, gather
from pensieve.sources.transcripts.turns import Head, Part, Reading, Turn, turn_events


@dataclass(frozen=True, slots=True)
class Session:
    agent: str
    path: str
    head: Head
    parent: str | None
    relation: Relation | None
    facts: Facts
    events: list[tuple[int, Event]]
    """Each with its turn."""


def read_transcript(agent: str, path: str | Path) -> Session:
    return _sessions(agent, [str(path)])[0]


def read_home(home: str | Path) -> list[Session]:
    """Return every agent's sessions under a home folder."""
    sessions = []
    for agent in AGENTS.values():
        folders = agent.session_folders({"HOME": str(home)})
        paths = (found.path for folder in folders for found in transcripts_in(agent.id, folder))
        sessions += _sessions(agent.id, sorted(path for path in paths if not is_memory(path)))
    return sessions


def _read(agent: str, path: str) -> tuple[Head, list[Turn], list[Part]]:
    parser, context = PARSERS[agent], {}
    with suppress(OSError, ValueError):
        context = parser.context_of(path)
    with zstandard.open(path) if path.endswith(".zst") else open(path, "rb") as file:
        data = file.read()
    lines = data.split(b"\n")
    if not path.removesuffix(".zst").endswith(".jsonl"):
        lines = list(map(msgspec.json.encode, parser.split(os.path.basename(path), data.decode())))
    reading = Reading(agent, path, context)
    turns, parts = reading.read(lines)
    reading.head.id = reading.id
    return reading.head, turns, parts


def _sessions(agent: str, paths: list[str]) -> list[Session]:
    read = [_read(agent, path) for path in paths]
    families = defaultdict(list)
    for number, (head, turns, _) in enumerate(read):
        families[turns[0].key if turns else None].append(Member(number, head, turns))
    descent = {n: each for family in families.values() for n, each in descents(family).items()}
    sessions = []
    for number, (head, _, parts) in enumerate(read):
        shared, guessed = descent[number]
        parent, events = head.parent or guessed or None, list(turn_events(parts))
        relation = head.relation or ("fork" if parent else None)
        elsewhere = PARSERS[agent].commands_elsewhere(paths[number], head.id)
        facts = gather(events, max(head.marked, shared), elsewhere)
        sessions.append(Session(agent, paths[number], head, parent, relation, facts, events))
    return sessions
