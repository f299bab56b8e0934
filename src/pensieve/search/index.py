"""The words index: two tantivy indexes, one of whole items and one of their passages.

They are separate because BM25 compares a text's length with the average of its kind. One thread
writes; any number read, each from a `Snapshot` that later commits do not change.
"""

import json
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import log
from pathlib import Path
from typing import Any, TypeVar

import tantivy
from tantivy import DocAddress, Occur, Query

from pensieve.core.errors import DamagedIndexError
from pensieve.search.documents import (
    EVERYTHING,
    OPENING,
    Entry,
    Prepared,
    tag,
    unpack_entry,
    unpack_passage,
)
from pensieve.search.items import Passage, item_key

_WRITER_BYTES = 96_000_000
_FEW_KEYS = 100
_MOST_REMEMBERED = 64

T = TypeVar("T")


def schema_of(
    scored: Sequence[str],
    plain: Sequence[str],
    exact: Sequence[str],
    numbers: Sequence[str] = (),
    ordered: Sequence[str] = (),
) -> tantivy.Schema:
    """The fields in `ordered` are scored, and can be searched for phrases too."""
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_integer_field("role", fast=True)
    builder.add_integer_field("time", fast=True)
    for name in numbers:
        builder.add_integer_field(name, fast=True)
    builder.add_bytes_field("stored", stored=True)
    for name in scored:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    for name in ordered:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="position")
    for name in plain:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    for name in exact:
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    return builder.build()


def all_of(*queries: Query, without: Iterable[Query] = ()) -> Query:
    wanted = [(Occur.Must, query) for query in queries or [Query.all_query()]]
    return Query.boolean_query(wanted + [(Occur.MustNot, query) for query in without])


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def idf(containing: int, total: int) -> float:
    return log(1 + (max(total - containing, 0) + 0.5) / (containing + 0.5))


@dataclass(frozen=True)
class Table:
    """One of the two indexes as it stood at a commit."""

    schema: tantivy.Schema
    searcher: tantivy.Searcher
    _memo: dict[Hashable, Any] = field(default_factory=dict)

    def remembered(self, question: Hashable, answer: Callable[[], T]) -> T:
        """Work something out once for this commit, such as how many documents a scope holds."""
        found: T | None = self._memo.get(question)
        if found is None:
            if len(self._memo) >= _MOST_REMEMBERED:
                self._memo.clear()
            found = self._memo[question] = answer()
        return found

    def term(self, field: str, value: str | int) -> Query:
        return Query.term_query(self.schema, field, value, "freq")

    def keys(self, keys: Iterable[int]) -> Query:
        wanted = list(keys)
        if len(wanted) > _FEW_KEYS:
            return Query.term_set_query(self.schema, "key", wanted)
        # A set query walks the term dictionary, which for a few keys is ten times the work.
        return Query.const_score_query(any_of(self.term("key", key) for key in wanted), 1.0)

    def frequency(self, field: str, term: str) -> int:
        return self.searcher.doc_freq(field, term)

    def count(self, query: Query) -> int:
        # An aggregation, because a search that counts also scores, and takes four times as long.
        counted = self.searcher.aggregate(query, {"all": {"value_count": {"field": "role"}}})
        return int(counted["all"]["value"])

    def top(self, query: Query, limit: int) -> list[tuple[float, DocAddress]]:
        return self.searcher.search(query, limit, count=False).hits

    def every(self, query: Query) -> list[DocAddress]:
        return [address for _, address in self.top(query, self.count(query) or 1)]

    def numbers(self, field: str, addresses: list[DocAddress]) -> list[int]:
        return self.searcher.fast_field_values(field, addresses)  # type: ignore[return-value]

    def stored(self, address: DocAddress) -> bytes:
        stored: bytes = self.searcher.doc(address)["stored"][0]
        return stored

    @cached_property
    def slots(self) -> int:
        """The number of documents as tantivy's own statistics count them, deleted ones included."""
        return self.frequency("tags", EVERYTHING)


@dataclass(frozen=True)
class Snapshot:
    items: Table
    passages: Table

    def entry(self, address: DocAddress) -> Entry:
        return unpack_entry(self.items.stored(address))

    def passage(self, address: DocAddress) -> Passage:
        return unpack_passage(self.passages.stored(address))

    def find(self, item_id: str) -> Entry | None:
        return self.with_key(item_key(item_id))

    def with_key(self, key: int) -> Entry | None:
        found = self.items.top(self.items.term("key", key), 1)
        return self.entry(found[0][1]) if found else None

    def passage_at(self, key: int, line: int) -> Passage | None:
        addresses = self.passages.every(self.passages.term("key", key))
        starts = self.passages.numbers("line", addresses)
        before = [n for n, start in enumerate(starts) if start <= line]
        return self.passage(addresses[max(before, key=starts.__getitem__)]) if before else None

    def opening(self, key: int) -> Passage | None:
        """Return an item's first passage, if it has any text."""
        first = all_of(self.passages.term("key", key), self.passages.term("tags", OPENING))
        found = self.passages.top(first, 1)
        return self.passage(found[0][1]) if found else None

    def text(self, item_id: str) -> str:
        addresses = self.passages.every(self.passages.term("key", item_key(item_id)))
        return "".join(piece.text[: piece.length] for piece in sorted(map(self.passage, addresses)))


@contextmanager
def catching_panics() -> Iterator[None]:
    """Make a Rust panic an ordinary exception. Its own class is a BaseException with no import."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ == "PanicException":
            raise ValueError(f"tantivy panicked: {error}") from error
        raise


class WordsIndex:
    writer_bytes = (_WRITER_BYTES, _WRITER_BYTES)

    @staticmethod
    def passage_schema() -> tantivy.Schema:
        return schema_of(["body", "names"], ["tags", "symbols", "pairs"], [], ["line"])

    def __init__(self, folder: Path, *, create: bool) -> None:
        """Open the index in a folder, or raise `DamagedIndexError`."""
        schemas = {
            "items": schema_of(
                ["name", "folder"], ["tags", "people"], ["path", "file"], ["revision"]
            ),
            "passages": self.passage_schema(),
        }
        self._indexes: list[tantivy.Index] = []
        self._writers: list[tantivy.IndexWriter] = []
        for name, schema in schemas.items():
            if create:
                (folder / name).mkdir(parents=True)
                index = tantivy.Index(schema, str(folder / name))
            else:
                index = _open_checked(folder / name)
            index.config_reader(reload_policy="manual")
            self._indexes.append(index)
        self._folders = [folder / name for name in schemas]
        self.snapshot = self._take_snapshot()

    def verify(self) -> None:
        """Raise `DamagedIndexError` unless every file matches its checksum."""
        for folder in self._folders:
            _open_checked(folder)

    def add(self, prepared: Prepared) -> None:
        items, passages = self._open_writers()
        items.add_document(tantivy.Document(**prepared.item))
        for fields in prepared.passages:
            passages.add_document(tantivy.Document(**fields))

    def remove(self, item_id: str) -> None:
        for index, writer in zip(self._indexes, self._open_writers(), strict=True):
            writer.delete_documents_by_query(
                Query.term_query(index.schema, "key", item_key(item_id))
            )

    def remove_source(self, source: str) -> None:
        self.remove_tagged(tag(source, ""))

    def remove_tagged(self, label: str) -> None:
        for writer in self._open_writers():
            writer.delete_documents_by_term("tags", label)

    def commit(self) -> None:
        """Put everything added or removed on disk, and show it to new searches."""
        for writer in self._writers:
            writer.commit()
        self.snapshot = self._take_snapshot()

    @property
    def is_writing(self) -> bool:
        return bool(self._writers)

    def see_merges(self) -> None:
        """Move searches on to the merged segments, which are quicker."""
        if self._writers:
            self.snapshot = self._take_snapshot()

    def rest(self) -> None:
        """Finish merging and give the writers' memory back. What is not committed is dropped."""
        writers, self._writers = self._writers, []
        for writer in writers:
            writer.wait_merging_threads()
        if writers:
            self.snapshot = self._take_snapshot()

    def close(self) -> None:
        """Let go of the write lock at once. Merges under way are dropped, and redone later."""
        self._writers = []

    def _open_writers(self) -> list[tantivy.IndexWriter]:
        if not self._writers:
            self._writers = [
                index.writer(budget, 1)
                for index, budget in zip(self._indexes, self.writer_bytes, strict=True)
            ]
            # What a killed commit left has the very names that the next may want.
            for writer in self._writers:
                writer.garbage_collect_files()
        return self._writers

    def _take_snapshot(self) -> Snapshot:
        for index in self._indexes:
            index.reload()
        return Snapshot(*(Table(index.schema, index.searcher()) for index in self._indexes))


def _open_checked(folder: Path) -> tantivy.Index:
    try:
        with catching_panics():
            for segment, deletions in _segments(folder).items():
                # Tantivy opens a segment without this one file, and fails only when it is read.
                if not (folder / f"{segment}.pos").exists() and segment in _segments(folder):
                    raise ValueError(f"{segment}.pos is missing")
                for file in folder.glob(f"{segment}.*"):
                    # A kill in mid-commit leaves a list of deletions that no commit names.
                    if file.suffix == ".del" and file.name != f"{segment}.{deletions}.del":
                        continue
                    # A merge may delete a file meanwhile. One that is really missing fails below.
                    with suppress(FileNotFoundError):
                        _check_sum(file)
            index = tantivy.Index.open(str(folder))
            index.searcher()
    except (ValueError, FileNotFoundError, KeyError, TypeError) as error:
        raise DamagedIndexError(f"{folder.name}: {error}") from error
    return index


def _segments(folder: Path) -> dict[str, int | None]:
    """Each with the number of its list of deletions, if it has one."""
    listed = json.loads((folder / "meta.json").read_bytes())["segments"]
    return {
        each["segment_id"].replace("-", ""): (each["deletes"] or {}).get("opstamp")
        for each in listed
    }


def _check_sum(file: Path) -> None:
    """Verify tantivy's footer, which its Python binding never does: JSON, its length, a marker."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        stream.seek(max(size - 8, 0))
        footer_size = int.from_bytes(stream.read(4), "little")
        left = size - 8 - footer_size
        if left < 0:
            raise ValueError(f"{file.name} is cut short")
        stream.seek(0)
        checksum = 0
        while left and (block := stream.read(min(left, 1 << 20))):
            checksum = zlib.crc32(block, checksum)
            left -= len(block)
        if json.loads(stream.read(footer_size))["crc"] != checksum:
            raise ValueError(f"{file.name} does not match its checksum")
