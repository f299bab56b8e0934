"""One feed's folder under `index/`: its words, and how far they have followed the database.

The place is written after the words are committed. A kill between the two leaves changes that are
simply applied again.
"""

import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import tantivy

from pensieve.app.index_folders import READY, open_sound, start_afresh
from pensieve.core.changes import Head
from pensieve.core.errors import DamagedIndexError
from pensieve.core.text import encodable
from pensieve.search.documents import Prepared, prepare, tag
from pensieve.search.feeds import Entry
from pensieve.search.index import WordsIndex, schema_of
from pensieve.search.items import MEMORY
from pensieve.search.sections import prepare_page

log = logging.getLogger(__name__)

VERSION = 1
"""Raise this whenever the same entry would be indexed differently."""

_PLACE = "place.json"


class Place(msgspec.Struct, frozen=True):
    head: Head
    """The feed's head when it was last read. The index has no text that was purged by then."""
    position: int = 0
    """Every change up to here has been applied."""


class _Words(WordsIndex):
    writer_bytes = (15_000_000, 48_000_000)

    @staticmethod
    def passage_schema() -> tantivy.Schema:
        return schema_of(["names"], ["tags", "symbols", "pairs"], [], ["line"], ordered=["body"])


class FeedStore:
    def __init__(self, folder: Path, head: Head | None = None) -> None:
        """Given a head, start empty. Otherwise open the folder, or raise `DamagedIndexError`."""
        self._folder = folder
        self.words = _Words(folder, create=head is not None)
        if head is not None:
            self._save(Place(head))
            (folder / READY).touch()
        try:
            self.place = msgspec.json.decode((folder / _PLACE).read_bytes(), type=Place)
        except (FileNotFoundError, msgspec.MsgspecError) as error:
            raise DamagedIndexError(f"{_PLACE}: {error}") from error

    @classmethod
    def open(cls, index: Path, feed: str) -> "FeedStore | None":
        return open_sound(index, _name(feed), VERSION, cls)

    @classmethod
    def create(cls, index: Path, feed: str, head: Head) -> "FeedStore":
        return cls(start_afresh(index, _name(feed), VERSION), head)

    def exists(self) -> bool:
        return (self._folder / READY).exists()

    def is_damaged(self) -> bool:
        try:
            self.words.verify()
        except (DamagedIndexError, OSError):
            return True
        return not self.exists()

    def put(self, keys: Sequence[str], entries: Mapping[str, Entry]) -> None:
        for key in keys:
            # By the feed's key, since the id of an item that has gone is not known.
            self.words.remove_tagged(label := tag("feed", key))
            if entry := entries.get(key):
                prepared = _prepared(entry)
                for fields in (prepared.item, *prepared.passages):
                    fields["tags"] = f"{fields['tags']} {label}"
                self.words.add(prepared)

    def commit(self, place: Place) -> None:
        self.words.commit()
        self._save(place)

    def _save(self, place: Place) -> None:
        (draft := self._folder / f"{_PLACE}.new").write_bytes(msgspec.json.encode(place))
        draft.replace(self._folder / _PLACE)
        self.place = place


def _prepared(entry: Entry) -> Prepared:
    """One entry that cannot be analysed must not hold up every change behind it."""
    item, text = entry.item, encodable(entry.text)
    try:
        return (prepare_page if item.source == MEMORY else prepare)(item, text)
    except Exception:
        log.exception("%r will be found by its name alone.", item.id)
        return prepare(replace(item, unread="its text could not be analysed"), "")


def folders_of(index: Path, feed: str) -> list[Path]:
    return list(index.glob(f"{_name(feed)}-*/"))


def delete_folders(index: Path, feed: str) -> None:
    for folder in folders_of(index, feed):
        (folder / READY).unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)


def _name(feed: str) -> str:
    return f"feed-{feed}"
