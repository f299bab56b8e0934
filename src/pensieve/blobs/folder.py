"""A store in a folder, which replicas may share. Each file is written aside, then renamed."""

import os
import secrets
import shutil
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pensieve.blobs.disk import failures, prepare_drafts, write_whole
from pensieve.blobs.store import CHUNK_BYTES, Presentation, Upload
from pensieve.core.errors import UnreachableError
from pensieve.core.paths import make_folder, replace_file, sync_folder


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root, self._drafts, self._uploads = root, root / ".drafts", root / ".uploads"
        with failures():
            prepare_drafts(self._drafts)

    def check(self) -> None:
        if not os.access(self._drafts, os.W_OK):
            raise UnreachableError(f"The store's folder {self._root} cannot be written to.")

    def put(self, key: str, content: bytes) -> None:
        with failures():
            make_folder((self._root / key).parent)
            write_whole(self._drafts, self._root / key, [content])

    def read(self, key: str, start: int = 0, stop: int | None = None) -> Generator[bytes]:
        with failures():
            yield from _chunks(self._root / key, start, stop)

    def delete(self, keys: Sequence[str]) -> None:
        with failures():
            for key in keys:
                (self._root / key).unlink(missing_ok=True)

    def begin(self, key: str) -> Upload:
        upload = Upload(key, secrets.token_hex(16))
        with failures():
            make_folder(self._open(upload))
        return upload

    def put_part(self, upload: Upload, number: int, chunks: Iterable[bytes]) -> None:
        with failures():
            self._open(upload).stat()
            write_whole(self._drafts, self._open(upload) / str(number), chunks)

    def parts(self, upload: Upload) -> dict[int, int]:
        with failures():
            return {int(each.name): each.stat().st_size for each in self._open(upload).iterdir()}

    def finish(self, upload: Upload) -> None:
        target, closed = self._root / upload.key, self._closed(upload)
        with failures():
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
        with failures(), suppress(FileNotFoundError):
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
        make_folder(target.parent)
        if len(parts) == 1:
            replace_file(parts[0], target)
            sync_folder(target.parent)
        else:
            write_whole(self._drafts, target, (chunk for part in parts for chunk in _chunks(part)))


def _chunks(path: Path, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        file.seek(start)
        left = (os.fstat(file.fileno()).st_size if stop is None else stop) - start
        while chunk := file.read(min(CHUNK_BYTES, left)):
            left -= len(chunk)
            yield chunk
