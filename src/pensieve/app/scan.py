"""Looks for what could be a source, and measures it. Nothing that it reads is kept."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import zstandard

from pensieve.agents.registry import AGENTS
from pensieve.app.sessions.lookout import is_disabled_agent, usual_and_added_folders
from pensieve.app.sessions.projects import Projects
from pensieve.app.survey import discovery_roots, rules_for
from pensieve.core.errors import GitError
from pensieve.core.paths import join, real
from pensieve.core.settings import Settings
from pensieve.sources.files.rules import Rules, is_odd_name, is_off_limits
from pensieve.sources.git.checkout import is_root
from pensieve.sources.git.discovery import discover
from pensieve.sources.git.ignore import tracked_files
from pensieve.sources.transcripts.erasure import Opening, read_opening
from pensieve.sources.transcripts.formats import PARSERS
from pensieve.sources.transcripts.intake import opener, whole_lines
from pensieve.sources.transcripts.listing import Found, is_memory, transcripts_in

DOCUMENT_FOLDERS = ("~/Documents", "~/Desktop", "~/Downloads")
_MOST_FILES_COUNTED = 50_000
_MOST_SESSIONS_OPENED = 3000
_SAMPLE = 5


@dataclass(frozen=True, slots=True)
class Candidate:
    id: str
    kind: Literal["agent", "repo", "folder"]
    name: str
    paths: list[str]
    files: int
    """For an agent, its transcripts. A folder's are counted up to 50,000."""
    bytes: int
    recommended: bool
    sessions: int = 0
    """For a repo, how many agent sessions ran in it."""
    repos: int = 0
    """For a folder, the repos in it. They are indexed with it, and not counted in its size."""
    chosen: bool = True
    """Whether setup starts with it ticked: as recommended, unless the user decided before."""
    reason: str = ""
    """Why it does not."""


def scan_agents(settings: Settings) -> Iterator[tuple[Candidate, str, list[Found]]]:
    for agent in AGENTS.values():
        usual, added = usual_and_added_folders(agent.id, settings)
        if folders := list(filter(os.path.isdir, dict.fromkeys(usual + added))):
            found = [each for folder in folders for each in transcripts_in(agent.id, folder)]
            sessions = [each for each in found if not is_memory(each.path)]
            is_wanted = not is_disabled_agent(agent.id, settings)
            sizes = (len(sessions), sum(each.size for each in found))
            yield (
                Candidate(agent.source, "agent", agent.label, folders, *sizes, is_wanted),
                agent.id,
                sessions,
            )


def scan(settings: Settings, projects: Projects) -> list[Candidate]:
    candidates, worked_in = [], Counter[str]()
    for candidate, agent, found in scan_agents(settings):
        candidates.append(candidate)
        newest = sorted(found, key=lambda each: -each.modified)[:_MOST_SESSIONS_OPENED]
        openings = filter(None, (_opening(agent, each.path) for each in newest))
        for cwd, count in Counter(opening.head.cwd for opening in openings).items():
            worked_in[(projects.on_disk(cwd) or projects.of(cwd)).root] += count
    rules, home = rules_for(settings), real("~")
    roots = [root for root, _ in worked_in.most_common() if root != home and os.path.isabs(root)]
    for start in discovery_roots(settings, sweeps_home=True):
        roots += discover(start, settings.sweep_depth, rules)
    for root in dict.fromkeys(roots):
        if not (is_odd_name(root) or is_off_limits(root)) and is_root(root):
            with suppress(GitError):
                candidates.append(scan_repo(root, settings, worked_in[root]))
    folders = filter(os.path.isdir, map(real, DOCUMENT_FOLDERS))
    return [*candidates, *(scan_folder(folder, settings) for folder in folders)]


def scan_repo(root: str, settings: Settings, sessions: int = 0) -> Candidate:
    files = [join(root, path) for path in tracked_files(root)]
    is_wanted = sessions > 0 or len(files) <= settings.max_repo_files
    facts = (len(files), _size(files), is_wanted, sessions)
    return Candidate(f"repos/{root}", "repo", os.path.basename(root), [root], *facts)


def scan_folder(folder: str, settings: Settings) -> Candidate:
    rules, name = rules_for(settings), os.path.basename(folder)
    files = list(islice(_files_in(folder, rules), _MOST_FILES_COUNTED))
    repos = sum(1 for _ in discover(folder, settings.sweep_depth, rules))
    facts = (len(files), _size(files), True)
    return Candidate(f"files/{folder}", "folder", name, [folder], *facts, repos=repos)


def agent_of_folder(folder: str) -> str | None:
    """Tell whose transcripts a folder is full of, by which parser understands some of them."""
    if is_root(folder):
        return None
    for agent in PARSERS:
        found = (each for each in transcripts_in(agent, folder) if not is_memory(each.path))
        openings = [_opening(agent, each.path) for each in islice(found, _SAMPLE)]
        understood = sum(
            bool(each and each.head.turns and each.head.cwd and not each.head.malformed)
            for each in openings
        )
        if understood > len(openings) / 2:
            return agent
    return None


def _opening(agent: str, path: str) -> Opening | None:
    context = {}
    with suppress(OSError, ValueError):
        context = PARSERS[agent].context_of(path)
    with suppress(OSError, ValueError, LookupError, TypeError, zstandard.ZstdError):
        return read_opening(agent, path, context, whole_lines(opener(agent, path)[0], 1 << 15))
    return None


def _files_in(folder: str, rules: Rules) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not rules.skips_folder(name, path := os.path.join(parent, name))
            and not is_root(path)
        ]
        yield from (os.path.join(parent, name) for name in files)


def _size(files: Iterable[str]) -> int:
    total = 0
    for file in files:
        with suppress(OSError):
            total += os.lstat(file).st_size
    return total
