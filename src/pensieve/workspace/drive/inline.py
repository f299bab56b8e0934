"""Small files, whose bytes travel in the call itself."""

import secrets
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pensieve.blobs.store import Store
from pensieve.core.drive_paths import file_path
from pensieve.core.errors import InvalidRequestError, TooLargeError
from pensieve.workspace.drive.catalog import Arrival, Catalog, blob_key
from pensieve.workspace.drive.content import is_textual
from pensieve.workspace.drive.drafts import KEPT_SECONDS, Draft, Drafts
from pensieve.workspace.drive.records import (
    INLINE_BYTES,
    Encoding,
    FileContent,
    FileInfo,
    WriteParams,
)
from pensieve.workspace.drive.uploads import arrival, check_checksum

_STORE_CALLS_AT_ONCE = 4

T = TypeVar("T")
R = TypeVar("R")


class Inline:
    def __init__(self, catalog: Catalog, drafts: Drafts, store: Callable[[], Store]) -> None:
        self._catalog, self._drafts, self._store = catalog, drafts, store

    def write(
        self, files: Sequence[WriteParams], author: str, *, only_changed: bool
    ) -> list[FileInfo]:
        contents = [_decoded(each) for each in files]
        _check_size(sum(map(len, contents)), "uploadUrl and commitUpload")
        arrivals = [_checked(*pair) for pair in zip(files, contents, strict=True)]
        paths = [each.path for each in arrivals]
        if len(set(paths)) < len(paths):
            twice = next(path for path in paths if paths.count(path) > 1)
            raise InvalidRequestError(f"{twice} is in the batch twice.")
        known = self._catalog.newest(paths) if only_changed else {}
        changed = {
            each: content
            for each, content in zip(arrivals, contents, strict=True)
            if not _is_same(each, known.get(each.path))
        }
        if changed:
            expires, store = time.time() + KEPT_SECONDS, self._store()
            self._drafts.add([Draft(each.id, each.path, expires) for each in changed])
            at_once(lambda each: store.put(blob_key(each.id), changed[each]), list(changed))
            known |= {each.path: each for each in self._catalog.publish(list(changed), author)}
        return [known[path] for path in paths]

    def read(
        self, files: Sequence[FileInfo], encodings: Sequence[Encoding | None]
    ) -> list[FileContent]:
        _check_size(sum(each.size for each in files), "download")
        return list(map(_encoded, files, at_once(self.bytes_of, files), encodings))

    def bytes_of(self, file: FileInfo) -> bytes:
        return b"".join(self._store().read(blob_key(file.version_id)))


def at_once(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """A batch has threads of its own, or one person's read would queue behind another's upload."""
    if len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(_STORE_CALLS_AT_ONCE) as pool:
        return list(pool.map(work, items))


def _check_size(size: int, instead: str) -> None:
    if size > INLINE_BYTES:
        raise TooLargeError(
            f"{size:,} bytes is past the inline cap of {INLINE_BYTES:,}. Use {instead}."
        )


def _decoded(file: WriteParams) -> bytes:
    try:
        if file.encoding == "utf8":
            return file.content.encode()
        return b64decode("".join(file.content.split()), validate=True)
    except ValueError:
        message = f"The content for {file_path(file.path)} is not valid {file.encoding}."
        raise InvalidRequestError(message) from None


def _checked(file: WriteParams, content: bytes) -> Arrival:
    found = arrival(secrets.token_hex(16), file_path(file.path), file.content_type, [content])
    check_checksum(found.path, found.checksum, file.checksum)
    return found


def _is_same(new: Arrival, old: FileInfo | None) -> bool:
    return old is not None and (old.checksum, old.content_type) == (new.checksum, new.content_type)


def _encoded(file: FileInfo, content: bytes, encoding: Encoding | None) -> FileContent:
    if encoding == "utf8" or (not encoding and is_textual(file.content_type)):
        try:
            return FileContent(**dict(file), content=content.decode(), encoding="utf8")
        except UnicodeDecodeError:
            if encoding:
                raise InvalidRequestError(f"{file.path} is not UTF-8. Ask for base64.") from None
    return FileContent(**dict(file), content=b64encode(content).decode(), encoding="base64")
