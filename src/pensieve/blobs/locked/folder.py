"""A folder in the place of a write-once store. It locks nothing, and a key has one version."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pensieve.blobs.disk import failures, prepare_drafts, write_whole
from pensieve.blobs.locked.store import MOST_BYTES, Lock, Locked, Version
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import make_folder, sync_folder

_VERSION = "1"
_NO_LOCK = Lock(None, is_held=False)
_KEY = re.compile(r"[\w-]+(/[\w-]+)*", re.ASCII)


class UnlockedFolder:
    is_locking = False

    def __init__(self, root: Path) -> None:
        self._root, self._drafts = root, root / ".drafts"

    def check(self) -> None:
        with failures():
            prepare_drafts(self._drafts)

    def put(self, key: str, content: bytes, until: datetime, *, again: bool = False) -> str | None:
        file = self._file(key)
        with failures():
            make_folder(self._drafts)
            make_folder(file.parent)
            try:
                write_whole(self._drafts, file, [content], replace=again)
            except FileExistsError:
                # Whoever wrote it may have been killed before its name was on disk.
                sync_folder(file.parent)
                return None
        return _VERSION

    def is_used(self, key: str) -> bool:
        with failures():
            return self._file(key).is_file()

    def head(self, key: str, version: str) -> Lock | None:
        return _NO_LOCK if version == _VERSION and self.is_used(key) else None

    def get(self, key: str, version: str, most: int = MOST_BYTES) -> Locked | None:
        with failures(), suppress(FileNotFoundError):
            if self.head(key, version):
                with self._file(key).open("rb") as file:
                    return Locked(file.read(min(most, os.fstat(file.fileno()).st_size)), _NO_LOCK)
        return None

    def versions(self, prefix: str, after: str = "") -> Iterator[Version]:
        folder, slash, _ = prefix.rpartition("/")
        with failures():
            for key in self._keys(folder + slash, prefix, after):
                yield Version(key, _VERSION, is_marker=False)

    def extend(self, key: str, version: str, until: datetime) -> None:
        pass

    def hold(self, key: str, version: str, *, on: bool) -> None:
        pass

    def dispose(self, key: str, version: str) -> None:
        with failures(), suppress(FileNotFoundError):
            (file := self._file(key)).unlink()
            sync_folder(file.parent)

    def _keys(self, folder: str, prefix: str, after: str) -> Iterator[str]:
        try:
            with os.scandir(self._root / folder) as listed:
                # A file manager's own files, such as .DS_Store, are not keys.
                named = (each for each in listed if (folder + each.name).startswith(prefix))
                keys = [folder + e.name + "/" * e.is_dir() for e in named if _KEY.fullmatch(e.name)]
        except FileNotFoundError:
            return
        for key in sorted(keys):
            if not key.endswith("/"):
                if key > after:
                    yield key
            elif key > after or after.startswith(key):
                yield from self._keys(key, prefix, after)

    def _file(self, key: str) -> Path:
        if not _KEY.fullmatch(key):
            raise InvalidRequestError(f"{key!r} is not a key of this store.")
        return self._root / key
