"""A store in a folder, which replicas may share. Each file is written aside, then renamed."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pensieve.blobs.store import CHUNK_BYTES, Presentation, Upload
from pensieve.core.errors import NotFoundError, UnreachableError

_STALE_DRAFT_SECONDS = 86_400


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root, self._drafts, self._uploads = root, root / ".drafts", root / ".uploads"
        with self._failures():
            _make_folder(self._drafts)
            for draft in self._drafts.iterdir():
                # Only a process that was killed leaves one. A recent one may be a replica's.
                with suppress(FileNotFoundError):
                    if draft.stat().st_mtime < time.time() - _STALE_DRAFT_SECONDS:
                        draft.unlink()

    def check(self) -> None:
        if not os.access(self._drafts, os.W_OK):
            raise UnreachableError(f"The store's folder {self._root} cannot be written to.")

    def put(self, key: str, content: bytes) -> None:
        with self._failures():
            _make_folder((self._root / key).parent)
            self._write(self._root / key, [content])

    def read(self, key: str, start: int = 0, stop: int | None = None) -> Generator[bytes]:
        with self._failures():
            yield from _chunks(self._root / key, start, stop)

    def delete(self, keys: Sequence[str]) -> None:
        with self._failures():
            for key in keys:
                (self._root / key).unlink(missing_ok=True)

    def begin(self, key: str) -> Upload:
        upload = Upload(key, secrets.token_hex(16))
        with self._failures():
            _make_folder(self._open(upload))
        return upload

    def put_part(self, upload: Upload, number: int, chunks: Iterable[bytes]) -> None:
        with self._failures():
            self._open(upload).stat()
            self._write(self._open(upload) / str(number), chunks)

    def parts(self, upload: Upload) -> dict[int, int]:
        with self._failures():
            return {int(each.name): each.stat().st_size for each in self._open(upload).iterdir()}

    def finish(self, upload: Upload) -> None:
        target, closed = self._root / upload.key, self._closed(upload)
        with self._failures():
            # From here on a part that is still on its way has nowhere to land, so whoever else
            # is finishing this upload joins the same bytes.
            with suppress(FileNotFoundError):
                self._open(upload).rename(closed)
            try:
                self._join(closed, target)
            except FileNotFoundError:
                target.stat()
            shutil.rmtree(closed, ignore_errors=True)

    def abandon(self, upload: Upload) -> None:
        with self._failures(), suppress(FileNotFoundError):
            self._open(upload).rename(self._closed(upload))
        shutil.rmtree(self._closed(upload), ignore_errors=True)

    def get_url(self, key: str, seconds: int, shown: Presentation) -> None:
        return None

    def part_url(self, upload: Upload, number: int, seconds: int) -> None:
        return None

    def _open(self, upload: Upload) -> Path:
        return self._uploads / upload.handle

    def _closed(self, upload: Upload) -> Path:
        return self._uploads / f"{upload.handle}.closed"

    def _join(self, folder: Path, target: Path) -> None:
        parts = sorted(folder.iterdir(), key=lambda each: int(each.name))
        # Checked after the listing, since parts are removed only once the blob is there.
        if target.exists():
            return
        _make_folder(target.parent)
        if len(parts) == 1:
            parts[0].replace(target)
            _sync_folder(target.parent)
        else:
            self._write(target, (chunk for part in parts for chunk in _chunks(part)))

    def _write(self, target: Path, chunks: Iterable[bytes]) -> None:
        draft = self._drafts / secrets.token_hex(16)
        try:
            with draft.open("xb") as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        _sync_folder(target.parent)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise NotFoundError("The store does not have these bytes.") from error
        except OSError as error:
            raise UnreachableError(f"The store's folder failed: {error.strerror}.") from error


def _chunks(path: Path, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        file.seek(start)
        left = (os.fstat(file.fileno()).st_size if stop is None else stop) - start
        while chunk := file.read(min(CHUNK_BYTES, left)):
            left -= len(chunk)
            yield chunk


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    """A new name is on disk only once its folder is. Windows has no such call."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
