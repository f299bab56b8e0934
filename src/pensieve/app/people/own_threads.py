"""What the user's threads say about who they work with."""

import os
from dataclasses import dataclass

from pensieve.app.source import Sources
from pensieve.app.threads.board import Board, Item
from pensieve.app.views import View
from pensieve.core.paths import relative
from pensieve.sources.github import PullRequest

_MOST_THREADS = 300


@dataclass(frozen=True, slots=True)
class OwnThread:
    id: str
    title: str
    started: float
    updated: float
    files: tuple[tuple[str, str], ...]
    """Each as its repo's id and its path there."""
    tickets: tuple[str, ...]
    pulls: tuple[tuple[str, PullRequest], ...]
    """Each with its repo's name."""


def own_threads(board: Board, view: View, sources: Sources) -> list[OwnThread]:
    """Return the latest in a view that have a session."""
    seen = (e for e in board.items.values() if e.story.sessions and view.allows(e.story.cwd))
    latest = sorted(seen, key=lambda each: (-each.story.updated, each.story.id))[:_MOST_THREADS]
    return [_thread(each, view, sources) for each in latest]


def _thread(item: Item, view: View, sources: Sources) -> OwnThread:
    story, evidence, source = item.story, item.evidence, sources.owner(item.story.cwd)
    paths = (relative(path, source.root) for path in story.files) if source else ()
    findings = (each for each in evidence.findings if view.allows(each.root))
    return OwnThread(
        *(story.id, story.title, story.started, story.updated),
        tuple((source.repo, path) for path in paths if path and source and source.repo),
        tuple(each.key for each in evidence.tickets),
        tuple((os.path.basename(each.root), pull) for each in findings for pull in each.pulls),
    )
