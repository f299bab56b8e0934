"""What is indexed, what was skipped, and whether work is left."""

from dataclasses import dataclass
from typing import Literal

from pensieve.app.freshness import Progress
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.meaning.report import MeaningStatus
from pensieve.app.sessions.report import AgentStatus
from pensieve.app.source import Origin, Source, SourceState
from pensieve.app.work.report import WorkStatus
from pensieve.sources.files.ledger import State
from pensieve.sources.files.rules import Skip

_EXAMPLES = 20


@dataclass(frozen=True, slots=True)
class SourceStatus:
    id: str
    name: str
    path: str
    kind: Literal["repo", "folder", "connection"]
    state: SourceState
    origin: Origin
    repo: str | None
    """The identity that worktrees and clones share."""
    branch: str | None
    base: str | None
    """The main checkout's id. Only files that differ from it count here."""
    files: int
    """Files whose text is indexed."""
    truncated: int
    """Of those, documents cut at `max_chunks`."""
    skipped: dict[str, int]
    """Files and folders whose text is not, by reason."""
    watched: bool
    """False when changes are found by polling."""
    indexing: Progress | None
    problem: str | None


@dataclass(frozen=True, slots=True)
class Status:
    pid: int
    version: str
    port: int
    data: str
    busy: bool
    problems: list[str]
    sources: list[SourceStatus]
    setup: Literal["threads", "developer"] | None
    """The mode that setup chose, if it has been run."""
    agents: list[AgentStatus]
    reading_sessions: Progress | None
    """Transcripts read, of those to read."""
    building_threads: Progress | None
    """Repos examined for their threads, of those to examine."""
    blaming: Progress | None
    """Files blamed, of those to blame, in the repo whose turn it is."""
    meaning: MeaningStatus
    mode: Literal["words", "hybrid"]
    """`hybrid` once there are vectors to search."""
    work: WorkStatus
    memory_server: str | None
    """The team's server that has the wiki, if that is not here."""


def source_status(source: Source, indexer: Indexer) -> SourceStatus:
    tracker = indexer.tracker(source.id)
    counts = indexer.storage.ledger.counts(source.id) if source.is_searchable else {}
    truncated = counts.get(State.TRUNCATED, 0)
    is_behind = tracker is not None and (tracker.served < tracker.requested or tracker.total > 0)
    return SourceStatus(
        id=source.id,
        name=source.name,
        path=source.root,
        kind="connection" if source.connection else "repo" if source.is_repo else "folder",
        state=source.state,
        origin=source.origin,
        repo=source.repo,
        branch=source.checkout.branch if source.checkout else None,
        base=source.base,
        files=counts.get(State.TEXT, 0) + truncated,
        truncated=truncated,
        skipped={str(reason): counts[reason] for reason in Skip if reason in counts},
        watched=tracker is not None and tracker.is_watched,
        indexing=Progress(tracker.done, tracker.total) if tracker and is_behind else None,
        problem=source.problem or (tracker.problem if tracker else None),
    )


def skipped_examples(source: Source, indexer: Indexer) -> dict[str, list[str]]:
    """Return some of the skipped paths for each reason."""
    examples = {}
    for reason in Skip:
        if paths := indexer.storage.ledger.in_state(source.id, reason, _EXAMPLES):
            examples[str(reason)] = [
                ascii(path) if reason == Skip.ODD_NAME else path for path in paths
            ]
    return examples
