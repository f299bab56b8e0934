"""Makes a backup, whether or not a daemon is running. The database is copied first, and what it
names is then read from stores in which nothing is ever changed, only added or removed."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import Column, ColumnElement, Engine, Row, Table, delete, func, inspect, select

from pensieve.app.backup.archive import Writer, failing
from pensieve.app.backup.contents import DAMAGED, DATABASE, STORE, Places, own_files
from pensieve.blobs.opening import bucket_of, open_store
from pensieve.blobs.store import CHUNK_BYTES, Store
from pensieve.core.database import engine_for
from pensieve.core.database_copy import snapshot
from pensieve.core.errors import ConflictError, InvalidRequestError, NotFoundError
from pensieve.core.lock import Lock
from pensieve.core.paths import (
    DataFolder,
    make_folder,
    real,
    relative,
    sync_file,
    sync_folder,
)
from pensieve.core.schema.drive import drive_drafts, drive_versions
from pensieve.core.schema.evidence import evidence_entries
from pensieve.core.schema.shared import server_facts
from pensieve.core.times import instant
from pensieve.core.vault import KEY_CHECK, KEY_VARIABLE
from pensieve.evidence.collect.spool import Spool
from pensieve.evidence.collect.status import all_spools, describe
from pensieve.workspace.drive.catalog import Catalog, blob_key

_OF_A_VERSION = ("id", "path", "version", "size", "checksum")
"""The database stays at its own revision, which may lack later columns and tables."""


@dataclass(slots=True)
class Saved:
    file: str
    made: str
    bytes: int = 0
    damaged: list[str] = field(default_factory=list)
    """Versions of the workspace's files that the store has lost or changed."""
    left_out: list[str] = field(default_factory=list)
    """Durable things that need a backup of their own."""


def back_up(places: Places, wanted: str, progress: Callable[[int], None]) -> Saved:
    """`progress` hears how many bytes have been read."""
    data, now = places.data, time.time()
    place = places.database or _own_database(data)
    if places.store and not (bucket_of(places.store) or os.path.isdir(real(places.store))):
        raise NotFoundError(f"There is no store at {places.store}.")
    saved = Saved(str(target := _target(data, wanted, now)), instant(now))
    with failing(f"The backup to {target.parent}"), _workroom(target) as room, ExitStack() as stack:
        revision = snapshot(place, str(room / DATABASE))
        copy, live = engine_for(str(room / DATABASE)), engine_for(place)
        stack.callback(copy.dispose)
        stack.callback(live.dispose)
        with open(draft := room / "archive", "xb", opener=partial(os.open, mode=0o600)) as file:
            packing = _Packing(Writer(file, saved.made, revision), progress)
            for name in own_files(data):
                with suppress(FileNotFoundError):
                    packing.add_file(name, Path(data.path, name))
            if _disposals(live) != _disposals(copy):
                raise ConflictError("Evidence was disposed of during the backup. Run it again.")
            if _has(copy, drive_versions):
                saved.damaged = packing.add_versions(places.store or data.store, copy, live)
            if saved.damaged:
                packing.archive.add_bytes(DAMAGED, json.dumps(saved.damaged).encode())
            saved.left_out = list(_left_out(data, copy))
            copy.dispose()
            packing.add_file(DATABASE, room / DATABASE)
            packing.archive.finish()
        sync_file(draft)
        draft.rename(target)
    sync_folder(target.parent)
    saved.bytes = target.stat().st_size
    return saved


class _Packing:
    def __init__(self, archive: Writer, progress: Callable[[int], None]) -> None:
        self.archive, self._progress, self._read = archive, progress, 0

    def add_file(self, name: str, path: Path) -> None:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # One that is appended to meanwhile is taken as far as it went.
            self._add(name, size, iter(partial(file.read, CHUNK_BYTES), b""))
            if file.tell() < size:
                raise ConflictError(f"{path} shrank while it was read. Run the backup again.")

    def add_versions(self, place: str, copy: Engine, live: Engine) -> list[str]:
        """Return those that are damaged. A file that was deleted meanwhile leaves the copy too."""
        damaged, deleted, store = [], set(), None
        with copy.connect() as connection:
            for version in connection.execute(select(*drive_versions.c[_OF_A_VERSION])):
                if self._add_version(store := store or open_store(place), version):
                    continue
                if _is_any(live, drive_versions.c.id, drive_versions.c.id == version.id):
                    damaged.append(f"{version.path}, version {version.version}")
                else:
                    deleted.add(version.path)
        for path in deleted:
            Catalog(copy).remove(path, 1)
        with copy.begin() as connection:
            # Their parts stay behind, so an upload that was under way must start again.
            connection.execute(delete(drive_drafts).where(drive_drafts.c.handle.is_not(None)))
        return damaged

    def _add_version(self, store: Store, version: Row[Any]) -> bool:
        key, digest = blob_key(version.id), hashlib.md5(usedforsecurity=False)
        chunks = store.read(key) if version.size else iter(())
        try:
            first = next(chunks, b"")
        except NotFoundError:
            return False

        def hashed() -> Iterator[bytes]:
            for chunk in chain([first], chunks):
                digest.update(chunk)
                yield chunk

        self._add(f"{STORE}/{key}", version.size, hashed())
        return bool(version.checksum == digest.hexdigest())

    def _add(self, name: str, size: int, chunks: Iterator[bytes]) -> None:
        def counted() -> Iterator[bytes]:
            for chunk in chunks:
                self._read += len(chunk)
                self._progress(self._read)
                yield chunk

        self.archive.add(name, size, counted())


def _own_database(data: DataFolder) -> str:
    if os.path.exists(data.restoring):
        raise ConflictError(f"A restore into {data.path} has not finished.")
    if os.path.exists(data.on_postgresql):
        raise InvalidRequestError(
            f"The server of {data.path} is on PostgreSQL. Give --database, or delete "
            f"{data.on_postgresql} if it no longer is."
        )
    if not os.path.exists(data.database):
        raise NotFoundError(f"{data.path} has no database to back up.")
    return data.database


def _target(data: DataFolder, wanted: str, now: float) -> Path:
    given = Path(wanted).expanduser()
    if wanted == "-" or (given.exists() and not given.is_dir()):
        raise ConflictError(f"{wanted} is there already. Name a new file, or a folder.")
    target = Path(real(wanted))
    if is_folder := given.is_dir() or wanted.endswith(("/", os.sep)):
        target /= time.strftime("pensieve-%Y%m%dT%H%M%SZ.tar.zst", time.gmtime(now))
    if relative(str(target), data.path) is not None:
        raise InvalidRequestError("A backup must be kept outside the data folder.")
    if target.exists():
        raise ConflictError(f"{target} is there already. Try again in a second.")
    # A missing disk's mount point must not be made, so only the last folder is.
    if not (above := target.parents[is_folder and not target.parent.exists()]).is_dir():
        raise NotFoundError(f"There is no folder {above}.")
    return target


@contextmanager
def _workroom(target: Path) -> Iterator[Path]:
    """One for each folder of backups, so that the next backup clears what a kill has left."""
    make_folder(target.parent)
    (room := target.parent / ".pensieve-backup").mkdir(0o700, exist_ok=True)
    if not (lock := Lock(str(room / "lock"))).acquire():
        raise ConflictError(f"Another backup is being written to {target.parent}.")
    try:
        shutil.rmtree(work := room / "work", ignore_errors=True)
        work.mkdir(0o700)
        yield work
    finally:
        shutil.rmtree(room / "work", ignore_errors=True)
        lock.release()
        with suppress(OSError):
            (room / "lock").unlink()
            room.rmdir()


def _has(database: Engine, table: Table) -> bool:
    return inspect(database).has_table(table.name)


def _is_any(database: Engine, column: Column[Any], *conditions: ColumnElement[bool]) -> bool:
    if not _has(database, column.table):
        return False
    with database.connect() as connection:
        return connection.scalar(select(column).where(*conditions).limit(1)) is not None


def _disposals(database: Engine) -> int:
    if not _has(database, evidence_entries):
        return 0
    with database.connect() as connection:
        return connection.scalar(select(func.count(evidence_entries.c.disposed_by))) or 0


def _left_out(data: DataFolder, copy: Engine) -> Iterator[str]:
    has_key = _is_any(copy, server_facts.c.name, server_facts.c.name == KEY_CHECK)
    has_evidence = _is_any(copy, evidence_entries.c.digest)
    if has_key and not os.path.exists(data.secret_key):
        yield f"The secret key, which is in {KEY_VARIABLE}."
    if has_evidence and not Path(data.evidence_store, "log").exists():
        yield "The store of evidence, which is outside the data folder."
    if os.path.isdir((spool := Spool(data)).root):
        waiting = sum(each["events"] + each["records"] for each in map(describe, all_spools(spool)))
        if waiting:
            yield f"Evidence in the spool ({waiting:,}), which `pensieve evidence push` delivers."
