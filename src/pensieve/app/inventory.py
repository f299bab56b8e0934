"""Everything that is read, and how large it is."""

import os
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from pensieve.app.indexing.indexer import Indexer
from pensieve.app.library import Library
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.sessions.report import AgentStatus, agent_statuses
from pensieve.app.source import CONNECTIONS, Source
from pensieve.app.status import SourceStatus, source_status
from pensieve.app.survey import discovers
from pensieve.core.paths import DataFolder
from pensieve.core.settings import source_path
from pensieve.core.settings_file import SettingsFile

_MOST_TYPES = 100
_BAND_ENDS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)


@dataclass(frozen=True, slots=True)
class FileType:
    extension: str
    files: int
    bytes: int
    index: str


@dataclass(frozen=True, slots=True)
class Band:
    fewest: int
    most: int
    documents: int


@dataclass(frozen=True, slots=True)
class Lengths:
    bands: list[Band]
    """The documents that were read whole, by their number of passages, up to the limit."""
    cut: int
    """Those that pass `max_chunks`. Reading stops there, so their length is not known."""


@dataclass(frozen=True, slots=True)
class Holdings:
    agents: list[AgentStatus]
    sources: list[SourceStatus]
    source_bytes: dict[str, int]
    """Of each source's files that are found by their text or their name."""
    discovers: bool
    """Repos that turn up later are indexed unasked."""
    file_types: list[FileType]
    """The hundred commonest, and all that have a setting."""
    stored_bytes: int
    """The whole data folder."""
    document_lengths: Lengths


@dataclass(frozen=True, slots=True)
class _Census:
    of: object
    by_source: Counter[str]
    files: Counter[str]
    bytes: Counter[str]
    lengths: list[tuple[int, bool, int]]


class Inventory:
    def __init__(
        self,
        data: DataFolder,
        settings: SettingsFile,
        library: Library,
        indexer: Indexer,
        recorder: Recorder,
    ) -> None:
        self._data, self._settings, self._library = data, settings, library
        self._indexer, self._recorder = indexer, recorder
        self._census: _Census | None = None

    def holdings(self) -> Holdings:
        sources, settings, census = self._library.current(), self._settings.current(), self._count()
        chosen = {extension: each.index for extension, each in settings.file_types.items()}
        common = (extension for extension, _ in census.files.most_common(_MOST_TYPES))
        # Nothing else lists a source once it is only in `disabled`, and its switch would be gone.
        off = [
            Source(root, "settings", "off", name.startswith("repos/"))
            for name in settings.disabled
            if (root := source_path(name)) and not sources.at(root) and os.path.isdir(root)
        ]
        return Holdings(
            agents=agent_statuses(self._recorder, settings),
            sources=[source_status(s, self._indexer) for s in (*sources, *off) if not s.connection],
            source_bytes=dict(census.by_source),
            discovers=discovers(settings),
            file_types=[
                FileType(each, census.files[each], census.bytes[each], chosen.get(each, "content"))
                for each in dict.fromkeys([*common, *chosen])
            ],
            stored_bytes=_size(self._data.path),
            document_lengths=_lengths(census.lengths, settings.max_chunks),
        )

    def _count(self) -> _Census:
        storage = self._indexer.storage
        if (census := self._census) and census.of == (storage, storage.revision):
            return census
        now = (storage, storage.revision)
        census = _Census(now, Counter(), Counter(), Counter(), storage.ledger.lengths())
        for source in storage.ledger.sources():
            if source.startswith(f"{CONNECTIONS}/"):
                continue
            for path, size in storage.ledger.sizes(source):
                census.by_source[source] += size
                if extension := os.path.splitext(path)[1][1:].lower():
                    census.files[extension] += 1
                    census.bytes[extension] += size
        self._census = census
        return census


def _lengths(counts: list[tuple[int, bool, int]], limit: int) -> Lengths:
    whole = {passages: documents for passages, is_cut, documents in counts if not is_cut}
    longest = max([limit, *whole])
    ends = [end for end in _BAND_ENDS if end < longest] + [longest] * bool(longest)
    banded = Counter[int]()
    for passages, documents in whole.items():
        banded[bisect_left(ends, passages)] += documents
    return Lengths(
        [Band(ends[n - 1] + 1 if n else 1, end, banded[n]) for n, end in enumerate(ends)],
        sum(documents for _, is_cut, documents in counts if is_cut),
    )


def _size(folder: str) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
