"""What an open page needs to stay current. It is read several times a second, so it never waits."""

import zlib
from dataclasses import dataclass

from pensieve.app.freshness import Progress
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.library import Library
from pensieve.app.map.records import MapStatus
from pensieve.app.map.topics import Topics
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.meaning.report import MeaningStatus
from pensieve.app.releases import Releases
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.threads.keeper import Keeper
from pensieve.app.threads.outcomes import OutcomeKeeper
from pensieve.app.threads.rows import Rows
from pensieve.app.work.control import Work
from pensieve.core.build import VERSION, last_changed
from pensieve.core.settings_file import SettingsFile


@dataclass(frozen=True, slots=True)
class Pulse:
    build: str
    threads: str
    sessions: str
    sources: str
    settings: str
    work: str
    """Each of these six is a mark, which differs when the thing does."""
    busy: bool
    reading: Progress | None
    """Transcripts."""
    building: Progress | None
    """Repos examined for their threads."""
    indexing: Progress | None
    """Files."""
    problems: list[str]
    newer_release: str | None
    meaning: MeaningStatus
    map: MapStatus


class Monitor:
    def __init__(
        self,
        settings: SettingsFile,
        library: Library,
        indexer: Indexer,
        recorder: Recorder,
        keeper: Keeper,
        embedding: Embedding,
        rows: Rows,
        releases: Releases,
        work: Work,
        topics: Topics,
        outcomes: OutcomeKeeper,
    ) -> None:
        self._outcomes = outcomes
        self._settings, self._library, self._indexer = settings, library, indexer
        self._recorder, self._keeper, self._rows, self._releases = recorder, keeper, rows, releases
        self._embedding, self._work, self._topics = embedding, work, topics
        self._build = f"{VERSION}+{last_changed()}"

    def pulse(self) -> Pulse:
        recorder, keeper, sources = self._recorder, self._keeper, self._library.sources
        store, storage, pipeline = recorder.store, self._indexer.storage, recorder.pipeline
        trackers = list(filter(None, (self._indexer.tracker(each.id) for each in sources)))
        indexing = Progress(sum(t.done for t in trackers), sum(t.total for t in trackers))
        settings, is_indexing = self._settings.current(), self._indexer.is_busy()
        is_reading = not recorder.is_resting or recorder.folders != recorder.lookout.folders
        states = [(each.id, each.state) for each in sources]
        problems = (self._settings.problem, recorder.problem, keeper.problem)
        return Pulse(
            build=self._build,
            threads=self._rows.mark(),
            sessions=_mark(
                id(store), store.revision, bool(pipeline.total), self._outcomes.revision
            ),
            sources=_mark(id(storage), storage.revision, is_indexing, states),
            settings=_mark(settings.model_dump_json(), self._releases.last),
            work=_mark(self._work.mark()),
            busy=is_reading or is_indexing or keeper.is_behind,
            reading=Progress(pipeline.done, pipeline.total) if pipeline.total else None,
            building=keeper.progress,
            indexing=indexing if indexing.total else None,
            problems=list(filter(None, problems)),
            newer_release=self._releases.last.newer,
            meaning=self._embedding.status(),
            map=self._topics.status(),
        )


def _mark(*facts: object) -> str:
    return f"{zlib.crc32(ascii(facts).encode()):08x}"
