"""What has been collected. The database is the truth, and the Markdown files follow it."""

import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Engine, bindparam, delete, insert, select

from pensieve.core.paths import DataFolder
from pensieve.core.schema.personal import collected_changes, collected_items
from pensieve.sources.connections.items import Collected
from pensieve.sources.connections.storage import intake
from pensieve.sources.connections.storage.history import Change, changes_between, merged
from pensieve.sources.connections.storage.intake import Mask
from pensieve.sources.connections.storage.markdown import digest_of, file_names, render
from pensieve.sources.connections.storage.mirror import Mirror

AT_ONCE = 200
_MOST_MENTIONS = 50
_KEY = re.compile(r"(?<![A-Za-z0-9])[A-Z][A-Z0-9]{0,19}-\d{1,9}(?![A-Za-z0-9]|\.\d)")


class Kept(NamedTuple):
    """An item as it is held in memory, which is without its text."""

    connection: str
    path: str
    item: Collected
    mentions: tuple[str, ...]
    """Whatever in it looks like a ticket's key."""
    version: int

    @property
    def file(self) -> str:
        return os.path.basename(self.path)


class _Record(Struct, frozen=True):
    item: Collected
    file: str
    version: int
    mentions: tuple[str, ...] = ()


class _Whole(NamedTuple):
    record: _Record
    changes: list[Change]
    first_seen: float


@dataclass(slots=True)
class _Shelf:
    mirror: Mirror
    kept: dict[str, Kept] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)
    stamp: int | None = 0
    """The folder's, when every file was last known to be there."""


_decode = msgspec.json.Decoder(_Record).decode


class Store:
    """Any thread may call it. `masking` is asked again after each `erase`."""

    def __init__(self, database: Engine, data: DataFolder, masking: Callable[[], Mask]) -> None:
        self._database, self._data, self._masking = database, data, masking
        self.mask = masking()
        self._writing, self._holding = threading.RLock(), threading.Lock()
        """A reader takes only the second, so it never waits for the disk."""
        self._shelves: dict[str, _Shelf] = {}
        self.revision = 0
        query = select(*collected_items.c["connection", "digest", "record"])
        with database.connect() as connection:
            for name, digest, record in connection.execute(query):
                self._hold(name, digest, _decode(record))

    def names(self) -> list[str]:
        with self._holding:
            return list(self._shelves)

    def count(self, name: str) -> int:
        return len(shelf.kept) if (shelf := self._shelves.get(name)) else 0

    def kept(self, name: str) -> list[Kept]:
        with self._holding:
            return list(shelf.kept.values()) if (shelf := self._shelves.get(name)) else []

    def put(self, name: str, items: Sequence[Collected]) -> list[str]:
        """Keep up to `AT_ONCE` items, all or nothing. Return the files that changed."""
        with self._writing:
            now, digests = time.time(), [digest_of(each.id) for each in items]
            before = self._load(name, set(digests))
            after = dict(before)
            for digest, raw in zip(digests, items, strict=True):
                item = intake.cleaned(raw, self.mask)
                if not (known := after.get(digest)):
                    after[digest] = _Whole(_Record(item, "", 0), [], now)
                elif (item := merged(known.record.item, item)) != known.record.item:
                    changes = known.changes + changes_between(known.record.item, item, now)
                    file = known.record.file * (_key(item) == _key(known.record.item))
                    record = replace(known.record, item=item, file=file)
                    after[digest] = _Whole(record, changes, known.first_seen)
            return self._save(name, {d: e for d, e in after.items() if e is not before.get(d)})

    def restore(self, name: str, *, is_forced: bool = False) -> list[str]:
        """Write again the files that are gone or behind, and return them."""
        shelf, written = self._shelf(name), []
        if shelf.mirror.stamp() == shelf.stamp and not is_forced:
            return []
        with self._writing:
            shelf = self._shelf(name)
            shelf.mirror.create()
            found = shelf.mirror.versions()
            lost = [d for d, each in shelf.kept.items() if found.get(each.file) != each.version]
            for some in _batches(lost):
                written += [self._write(name, each) for each in self._load(name, some).values()]
            shelf.stamp = shelf.mirror.stamp()
        return written

    def drop(self, name: str) -> None:
        with self._writing:
            # The files go first: after a kill they come back, where the reverse would strand them.
            self._shelf(name).mirror.delete()
            with self._database.begin() as connection:
                for table in (collected_items, collected_changes):
                    connection.execute(delete(table).where(table.c.connection == name))
            with self._holding:
                del self._shelves[name]
                self.revision += 1

    def holding(self, mask: Mask) -> int:
        """Count the items that a mask would change, in themselves or in their history."""
        return sum(len(some) for name in self.names() for some in self._masked(name, mask))

    def erase(self) -> None:
        """Take what has since been forgotten out of every item, its history and its file."""
        with self._writing:
            self.mask = self._masking()
            for name in self.names():
                for some in self._masked(name, self.mask):
                    self._save(name, some)
                self._shelf(name).mirror.keep_only(self._shelf(name).files)
                self.restore(name, is_forced=True)

    def _masked(self, name: str, mask: Mask) -> Iterator[dict[str, _Whole]]:
        with self._holding:
            digests = list(shelf.kept) if (shelf := self._shelves.get(name)) else []
        for some in _batches(digests):
            changed = {}
            for digest, whole in self._load(name, some).items():
                item = intake.cleaned(whole.record.item, mask)
                past = [
                    c._replace(before=mask(c.before), after=mask(c.after)) for c in whole.changes
                ]
                if (item, past) != (whole.record.item, whole.changes):
                    # Its file may be named after what is forgotten.
                    record = replace(whole.record, item=item, file="")
                    changed[digest] = _Whole(record, past, whole.first_seen)
            yield changed

    def _load(self, name: str, digests: Collection[str]) -> dict[str, _Whole]:
        items, changes = collected_items.c, collected_changes.c
        past = select(changes.digest, *changes[Change._fields]).order_by(changes.id)
        past = past.where(changes.connection == name, changes.digest.in_(digests))
        present = select(items.digest, items.record, items.first_seen)
        present = present.where(items.connection == name, items.digest.in_(digests))
        history = defaultdict(list)
        with self._database.connect() as connection:
            for digest, *values in connection.execute(past):
                history[digest].append(Change(*values))
            return {
                digest: _Whole(_decode(record), history[digest], first_seen)
                for digest, record, first_seen in connection.execute(present)
            }

    def _save(self, name: str, changed: dict[str, _Whole]) -> list[str]:
        if not changed:
            return []
        shelf = self._shelf(name)
        final = dict(_finished(changed, shelf))
        self._commit(name, final)
        was_whole = shelf.mirror.stamp() == shelf.stamp
        old = {shelf.kept[digest].file for digest in final if digest in shelf.kept}
        for digest, whole in final.items():
            self._hold(name, digest, whole.record)
        shelf.stamp = 0
        shelf.mirror.create()
        for file in old - shelf.files:
            shelf.mirror.remove(file)
        written = [self._write(name, whole) for whole in final.values()]
        shelf.stamp = shelf.mirror.stamp() if was_whole else 0
        return list(old.union(written))

    def _commit(self, name: str, wholes: dict[str, _Whole]) -> None:
        """Nothing is read first: SQLite fails at once if another writer came in between."""
        items, changes = [], []
        for digest, (record, history, first_seen) in wholes.items():
            own, encoded = {"connection": name, "digest": digest}, msgspec.json.encode(record)
            items.append({**own, "record": encoded.decode(), "first_seen": first_seen})
            changes += [{**own, **each._asdict()} for each in history]
        with self._database.begin() as connection:
            for table, rows in ((collected_items, items), (collected_changes, changes)):
                old = delete(table).where(table.c.connection == name)
                old = old.where(table.c.digest == bindparam("old"))
                connection.execute(old, [{"old": digest} for digest in wholes])
                if rows:
                    connection.execute(insert(table), rows)

    def _write(self, name: str, whole: _Whole) -> str:
        record = whole.record
        text = render(record.item, whole.changes, whole.first_seen)
        self._shelf(name).mirror.write(record.file, text, record.version)
        return record.file

    def _shelf(self, name: str) -> _Shelf:
        with self._holding:
            if name not in self._shelves:
                self._shelves[name] = _Shelf(Mirror(self._data, name))
            return self._shelves[name]

    def _hold(self, name: str, digest: str, record: _Record) -> None:
        shelf = self._shelf(name)
        path, item = os.path.join(shelf.mirror.folder, record.file), replace(record.item, text="")
        with self._holding:
            if known := shelf.kept.get(digest):
                shelf.files.discard(known.file)
            shelf.kept[digest] = Kept(name, path, item, record.mentions, record.version)
            shelf.files.add(record.file)
            self.revision += 1


def _key(item: Collected) -> str:
    return item.ticket.key if item.ticket else ""


def _finished(changed: dict[str, _Whole], shelf: _Shelf) -> Iterable[tuple[str, _Whole]]:
    """Give each record a file of its own, a new version and its mentions."""
    given: set[str] = set()
    for digest, whole in changed.items():
        item, file = whole.record.item, whole.record.file
        if not file:
            own = shelf.kept[digest].file if digest in shelf.kept else None
            names = file_names(item, digest)
            free = (n for n in names if n == own or not (n in shelf.files or n in given))
            given.add(file := next(free, names[-1]))
        keys = dict.fromkeys(_KEY.findall(f"{item.title}\n{item.text}"))
        # By twos, since some file systems keep no odd second.
        version = max(int(time.time()) // 2 * 2, whole.record.version + 2)
        record = _Record(item, file, version, tuple(keys)[:_MOST_MENTIONS])
        yield digest, whole._replace(record=record)


def _batches(digests: list[str]) -> Iterator[list[str]]:
    return (digests[start : start + AT_ONCE] for start in range(0, len(digests), AT_ONCE))
