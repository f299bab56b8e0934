"""Fills a data folder from a backup. Nothing changes until all of the file has been checked."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from pensieve.app.backup.archive import Reader
from pensieve.app.backup.contents import DATABASE, STORE, Places
from pensieve.blobs.opening import open_store
from pensieve.blobs.store import MOST_PARTS, Store
from pensieve.core.database_copy import filling, require_empty
from pensieve.core.errors import ConflictError, InvalidRequestError, TooLargeError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder, make_folder, sync_folder, write_private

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


def restore(
    places: Places, backup: str, progress: Callable[[int, int], None], *, replace: bool = False
) -> Restored:
    """`progress` hears how many of the file's bytes have been read, and how many it has."""
    data = places.data
    with open(backup, "rb") as file, ExitStack() as stack:
        reader, size = Reader(file), os.fstat(file.fileno()).st_size
        stack.enter_context(_alone_in(data))
        if _occupants(data) and not (replace or os.path.exists(data.restoring)):
            raise ConflictError(
                f"{data.path} is not empty. With --replace, what it holds is moved aside."
            )
        if places.database:
            require_empty(places.database)
        is_elsewhere = places.store and os.path.realpath(places.store) != data.store
        store = open_store(places.store) if places.store and is_elsewhere else None
        shutil.rmtree(unpacked := Path(data.path, _UNPACKED), ignore_errors=True)
        stack.callback(shutil.rmtree, unpacked, ignore_errors=True)
        _unpack(reader, unpacked, lambda: progress(file.tell(), size))
        if store:
            _send(unpacked / STORE, store, progress)
        with ExitStack() as transaction:
            if places.database:
                transaction.enter_context(filling(places.database, str(unpacked / DATABASE)))
                # It keeps a personal daemon from starting here, on an empty database.
                if not (settings := unpacked / os.path.basename(data.team_settings)).exists():
                    write_private(str(settings), "{}")
            elsewhere = (DATABASE,) * bool(places.database) + (STORE,) * bool(store)
            aside = _move_in(data, unpacked, elsewhere)
        os.remove(data.restoring)
        sync_folder(data.path)
    return Restored(data.path, reader.label.made, aside)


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
    return [each for each in Path(data.path).iterdir() if each.name not in staying]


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
            os.fsync(file.fileno())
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


def _move_in(data: DataFolder, unpacked: Path, elsewhere: tuple[str, ...]) -> str | None:
    """From here until the mark is removed, no daemon starts on the folder."""
    aside = None
    if occupants := _occupants(data):
        parent, name = os.path.split(data.path)
        aside = tempfile.mkdtemp(prefix=f"{name}.before-{time.strftime('%Y%m%d')}-", dir=parent)
    Path(data.restoring).touch(0o600)
    sync_folder(data.path)
    if aside:
        for each in occupants:
            shutil.move(each, aside)
        sync_folder(aside)
    for each in unpacked.iterdir():
        if each.name not in elsewhere:
            each.rename(Path(data.path, each.name))
    sync_folder(data.path)
    return aside
