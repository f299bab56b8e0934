"""Fills a data folder from a backup. Nothing changes until all of the file has been checked."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec
from msgspec import Struct

from pensieve.app.backup.archive import Reader, failing
from pensieve.app.backup.contents import ASIDE, DAMAGED, DATABASE, STORE, Places
from pensieve.blobs.opening import bucket_of, open_store
from pensieve.blobs.store import MOST_PARTS, Store
from pensieve.core.database_copy import filling, require_empty
from pensieve.core.errors import ConflictError, InvalidRequestError, NotFoundError, TooLargeError
from pensieve.core.lock import Lock
from pensieve.core.paths import (
    DataFolder,
    make_folder,
    real,
    relative,
    sync_descriptor,
    sync_folder,
    write_private,
)

_UNPACKED = "restoring.tmp"
_STAYING = ("daemon.lock", "start.lock", "start.log", "models", "lost+found", _UNPACKED)
_PART_BYTES = 16 * 1024 * 1024
_LOCK_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Restored:
    data: str
    made: str
    moved_aside: str | None
    """The folder that has what the data folder held."""
    damaged: list[str]
    """Versions of files that were already lost or changed when the backup was made."""


class _Mark(Struct):
    """Kept in the data folder while its files are exchanged, for a restore that must go on."""

    aside: str | None = None
    is_emptied: bool = False

    def save(self, data: DataFolder) -> None:
        write_private(data.restoring, json.dumps(msgspec.to_builtins(self)))
        sync_folder(data.path)


def restore(
    places: Places, backup: str, progress: Callable[[int, int], None], *, replace: bool = False
) -> Restored:
    """`progress` hears how many of the file's bytes have been read, and how many it has."""
    data = places.data
    if not os.path.isfile(backup):
        raise NotFoundError(f"There is no file {backup}. Name one that `pensieve backup` made.")
    with ExitStack() as stack:
        stack.enter_context(failing(f"The restore into {data.path}"))
        file = stack.enter_context(open(backup, "rb"))
        reader, size = Reader(file), os.fstat(file.fileno()).st_size
        stack.enter_context(_alone_in(data))
        if _occupants(data) and not (replace or os.path.exists(data.restoring)):
            raise ConflictError(
                f"{data.path} is not empty. With --replace, what it holds is moved aside."
            )
        if places.database:
            require_empty(places.database)
        store = _other_store(places)
        shutil.rmtree(unpacked := Path(data.path, _UNPACKED), ignore_errors=True)
        stack.callback(shutil.rmtree, unpacked, ignore_errors=True)
        _unpack(reader, unpacked, lambda: progress(file.tell(), size))
        listed = unpacked / DAMAGED
        damaged = json.loads(listed.read_bytes()) if listed.exists() else []
        if store:
            _send(unpacked / STORE, store, progress)
        if places.database:
            # These keep a personal daemon, and a backup, from looking for the database here.
            write_private(str(unpacked / os.path.basename(data.team_settings)), "{}")
            write_private(str(unpacked / os.path.basename(data.on_postgresql)), "")
        elsewhere = {DAMAGED, *[DATABASE] * bool(places.database), *[STORE] * bool(store)}
        arriving = [each for each in unpacked.iterdir() if each.name not in elsewhere]
        with (
            filling(places.database, str(unpacked / DATABASE)) if places.database else nullcontext()
        ):
            aside = _exchange(data, arriving)
        os.remove(data.restoring)
        sync_folder(data.path)
    return Restored(data.path, reader.label.made, aside, damaged)


def _other_store(places: Places) -> Store | None:
    if not places.store:
        return None
    if bucket_of(places.store) or relative(real(places.store), places.data.path) is None:
        return open_store(places.store)
    if real(places.store) != places.data.store:
        raise InvalidRequestError("--store must be outside the data folder, or be left out.")
    return None


@contextmanager
def _alone_in(data: DataFolder) -> Iterator[None]:
    data.create()
    if not (lock := Lock(data.daemon_lock)).acquire(_LOCK_SECONDS):
        raise ConflictError(f"Pensieve is running in {data.path}. Run `pensieve stop` first.")
    try:
        # With the lock held, a card that a crash left would send the token to its old port.
        Path(data.daemon_card).unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def _occupants(data: DataFolder) -> list[Path]:
    staying = (*_STAYING, os.path.basename(data.restoring))
    return [
        each
        for each in Path(data.path).iterdir()
        if each.name not in staying and not each.name.startswith(ASIDE)
    ]


def _unpack(reader: Reader, folder: Path, progress: Callable[[], None]) -> None:
    make_folder(folder)
    folders = set()
    for name, size, chunks in reader.members():
        if not _is_inside(name):
            raise InvalidRequestError(f"The backup is damaged: it names the file {name!r}.")
        if size > shutil.disk_usage(folder).free:
            raise TooLargeError(f"The disk of {folder.parent} has no room for this backup.")
        make_folder((path := folder / name).parent)
        folders.add(path.parent)
        with open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
            for chunk in chunks:
                file.write(chunk)
                progress()
            file.flush()
            sync_descriptor(file.fileno())
    for each in folders:
        sync_folder(each)


def _is_inside(name: str) -> bool:
    path = (PureWindowsPath if os.name == "nt" else PurePosixPath)(name)
    is_plain = path.parts and not path.anchor and ".." not in path.parts and "\0" not in name
    return bool(is_plain) and path.parts[0] not in _STAYING


def _send(folder: Path, store: Store, progress: Callable[[int, int], None]) -> None:
    sizes = {each: each.stat().st_size for each in folder.rglob("*") if each.is_file()}
    sent, total = 0, sum(sizes.values())
    for path, size in sizes.items():
        key = path.relative_to(folder).as_posix()
        if size <= _PART_BYTES:
            store.put(key, path.read_bytes())
        else:
            upload, part = store.begin(key), max(_PART_BYTES, size // MOST_PARTS + 1)
            with path.open("rb") as file:
                for number, content in enumerate(iter(partial(file.read, part), b""), 1):
                    store.put_part(upload, number, [content])
                    progress(sent + file.tell(), total)
            store.finish(upload)
        progress(sent := sent + size, total)


def _exchange(data: DataFolder, arriving: list[Path]) -> str | None:
    """From here until the mark is removed, no daemon starts on the folder."""
    file = Path(data.restoring)
    mark = _Mark(**json.loads(file.read_bytes())) if file.exists() else _Mark()
    if occupants := _occupants(data):
        mark.aside = mark.aside or _new_aside(data)
    mark.save(data)
    if aside := mark.aside:
        make_folder(aside)
        # What came since an earlier try is kept apart from the old data.
        later = [e for e in occupants if mark.is_emptied or os.path.lexists(Path(aside, e.name))]
        apart = tempfile.mkdtemp(prefix="unfinished-restore-", dir=aside) if later else aside
        for each in occupants:
            each.rename(Path(apart if each in later else aside, each.name))
        sync_folder(aside)
    mark.is_emptied = True
    mark.save(data)
    for each in arriving:
        each.rename(Path(data.path, each.name))
    sync_folder(data.path)
    return mark.aside


def _new_aside(data: DataFolder) -> str:
    """On the same disk, so that moving takes no room and no time."""
    parent, name = os.path.split(data.path)
    start = f"{ASIDE}{time.strftime('%Y%m%d')}-"
    # A folder on the same device can still be mounted here, and only a rename shows that.
    inside = tempfile.mkdtemp(prefix=start, dir=data.path)
    with suppress(OSError):
        os.rename(inside, beside := os.path.join(parent, name + os.path.basename(inside)))
        return beside
    return inside
