"""For each agent: what is kept, and what could not be read."""

import json
import os
import sqlite3
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pensieve.agents.registry import AGENTS
from pensieve.app.sessions.lookout import is_switched_off, usual_and_added_folders
from pensieve.app.sessions.recorder import Recorder
from pensieve.core.paths import relative
from pensieve.core.settings import Settings

_EXAMPLES = 20


@dataclass(frozen=True, slots=True)
class AgentStatus:
    id: str
    agent: str
    name: str
    state: Literal["on", "off", "not_set_up"]
    folders: list[str]
    """Those that exist."""
    sessions: int
    memory_files: int
    archived: int
    """Transcripts that the agent has deleted."""
    archived_bytes: int
    """Everything kept of this agent, before compression."""
    masked: int
    """Texts in which a secret was masked."""
    malformed_lines: int
    unknown_records: dict[str, int]
    own_runs: int
    forgotten: int
    unreadable: int
    unreadable_files: dict[str, str]
    """Up to 20, each with the reason."""
    watched: bool


def agent_statuses(recorder: Recorder, settings: Settings) -> list[AgentStatus]:
    """Agents that have left no trace on this machine are left out."""
    kinds: Counter[tuple[str, str]] = Counter()
    malformed: Counter[str] = Counter()
    unknown: dict[str, Counter[str]] = {agent: Counter() for agent in AGENTS}
    # A status must be had even while the index is damaged, or being replaced.
    with suppress(sqlite3.Error):
        read = recorder.store.catalog.read
        totals = (
            "SELECT agent, kind, count(DISTINCT id), sum(malformed) FROM sessions GROUP BY 1, 2"
        )
        for agent, kind, count, lines in read(totals):
            kinds[agent, kind] = count
            malformed[agent] += lines
        for agent, names in read("SELECT agent, unknown FROM sessions WHERE unknown NOT NULL"):
            unknown[agent].update(json.loads(names))
    statuses = []
    for agent in AGENTS.values():
        usual, added = usual_and_added_folders(agent.id, settings)
        folders = list(filter(os.path.isdir, dict.fromkeys(usual + added)))
        files = recorder.shelf.of([agent.id])
        if not (folders or files):
            continue
        unreadable = {e.path: e.problem for e in files if e.problem and e.state == "present"}
        for path in sorted(recorder.lookout.unreadable.copy()):
            if any(relative(path, folder) is not None for folder in folders):
                unreadable[path] = "cannot be listed (Permission denied)"
        is_off = is_switched_off(agent.id, settings)
        statuses.append(
            AgentStatus(
                id=agent.source,
                agent=agent.id,
                name=agent.label,
                state="on" if agent.id in recorder.folders else "off" if is_off else "not_set_up",
                folders=folders,
                sessions=kinds[agent.id, "session"],
                memory_files=kinds[agent.id, "memory"],
                archived=sum(each.state == "gone" for each in files),
                archived_bytes=sum(each.length for each in files),
                masked=sum(each.masks for each in files),
                malformed_lines=malformed[agent.id],
                unknown_records=dict(unknown[agent.id].most_common(_EXAMPLES)),
                own_runs=kinds[agent.id, "own_run"],
                forgotten=sum(each.state == "forgotten" for each in files),
                unreadable=len(unreadable),
                unreadable_files=dict(list(unreadable.items())[:_EXAMPLES]),
                watched=recorder.lookout.is_watched,
            )
        )
    return statuses
