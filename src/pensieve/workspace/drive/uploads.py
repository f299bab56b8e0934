"""Files that arrive at signed URLs, in one part or many, and are published by a commit."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import md5

from pensieve.blobs.store import MOST_PART_BYTES, MOST_PARTS, Store
from pensieve.core.access import Principal
from pensieve.core.drive_paths import file_path
from pensieve.core.errors import ConflictError, InvalidRequestError, NotFoundError, TooLargeError
from pensieve.workspace.drive.catalog import Arrival, Catalog, blob_key
from pensieve.workspace.drive.content import HEAD_BYTES, guess_type, why_unsearched
from pensieve.workspace.drive.drafts import KEPT_SECONDS, Draft, Drafts
from pensieve.workspace.drive.records import CommitUploadParams, FileInfo, UploadUrlParams

PART_BYTES = 16 * 1024 * 1024
_ENDED = "This upload has been committed or has expired, so its URL takes no more bytes."


def part_sizes(draft: Draft) -> dict[int, int | None]:
    """Return each part's size by its number. That of a lone part may be unknown."""
    if not (draft.size and draft.part_size):
        return {1: draft.size}
    offsets = enumerate(range(0, draft.size, draft.part_size), 1)
    return {number: min(draft.part_size, draft.size - offset) for number, offset in offsets}


def check_checksum(path: str, actual: str, expected: str | None) -> None:
    if expected and expected.lower() != actual:
        raise InvalidRequestError(f"The bytes for {path} have the MD5 {actual}, not {expected}.")


def arrival(
    version_id: str, path: str, content_type: str | None, chunks: Iterable[bytes]
) -> Arrival:
    digest, size, head = md5(usedforsecurity=False), 0, b""
    for chunk in chunks:
        digest.update(chunk)
        size += len(chunk)
        head += chunk[: HEAD_BYTES - len(head)]
    content_type = content_type or guess_type(path, head)
    unsearched = why_unsearched(path, content_type, size, head)
    return Arrival(version_id, path, size, digest.hexdigest(), content_type, unsearched)


class Uploads:
    def __init__(self, catalog: Catalog, drafts: Drafts, store: Callable[[], Store]) -> None:
        self._catalog, self._drafts, self._store = catalog, drafts, store

    def begin(self, params: UploadUrlParams, uploader: Principal) -> Draft:
        if (params.size or 0) > MOST_PART_BYTES:
            raise TooLargeError("One PUT takes at most 5 GiB. Use uploadParts.")
        return self._begin(_draft(params, uploader, None))

    def resume(self, params: UploadUrlParams, uploader: Principal) -> tuple[Draft, list[int]]:
        """Take up an upload of the same bytes, or begin one. Return the parts that it lacks."""
        wanted = _draft(params, uploader, max(PART_BYTES, -(-(params.size or 0) // MOST_PARTS)))
        if wanted.checksum and (draft := self._drafts.like(wanted)):
            self._drafts.prolong(draft.id)
            return draft, self._lacking(draft)
        return self._begin(wanted), list(part_sizes(wanted))

    def receive(self, version_id: str, number: int, chunks: Iterable[bytes]) -> None:
        if not (draft := self._drafts.get(version_id)):
            raise ConflictError(_ENDED)
        try:
            self._store().put_part(draft.upload, number, _sized(chunks, part_sizes(draft)[number]))
        except NotFoundError:
            raise ConflictError(_ENDED) from None

    def commit(self, params: CommitUploadParams, author: Principal) -> FileInfo:
        try:
            return self._publish(params, author)
        except NotFoundError:
            # An earlier call, whose answer may have been lost, has got there.
            if not (file := self._catalog.by_id([params.version_id]).get(params.version_id)):
                raise
        _check_path(file.path, params.path)
        check_checksum(file.path, file.checksum, params.checksum)
        return file

    def _begin(self, wanted: Draft) -> Draft:
        draft = wanted._replace(handle=self._store().begin(blob_key(wanted.id)).handle)
        self._drafts.add([draft])
        return draft

    def _lacking(self, draft: Draft) -> list[int]:
        with suppress(NotFoundError):
            arrived = self._store().parts(draft.upload)
            return [
                number
                for number, size in part_sizes(draft).items()
                if number not in arrived or size not in (None, arrived[number])
            ]
        # A commit has joined the parts, and is under way or was interrupted.
        return []

    def _publish(self, params: CommitUploadParams, author: Principal) -> FileInfo:
        if not (draft := self._drafts.get(params.version_id)):
            raise NotFoundError(
                f"There is no upload {params.version_id!r}. One is dropped after a day uncommitted."
            )
        _check_path(draft.path, params.path)
        if lacking := self._lacking(draft):
            raise ConflictError(
                f"The bytes for {draft.path} have not all arrived ({len(lacking)} of "
                f"{len(part_sizes(draft))} parts are missing). Send them, then commit again."
            )
        try:
            self._store().finish(draft.upload)
            # Read back, since a store gives no MD5 of joined parts, and the sender's is a claim.
            stored = self._store().read(draft.upload.key)
            found = arrival(draft.id, draft.path, draft.content_type, stored)
            if draft.size not in (None, found.size):
                raise InvalidRequestError(f"{found.size:,} bytes arrived, not {draft.size:,}.")
            for expected in (draft.checksum, params.checksum):
                check_checksum(draft.path, found.checksum, expected)
        except (InvalidRequestError, NotFoundError):
            self._drafts.discard(draft.id)
            raise
        return self._catalog.publish([found], author.name)[0]


def _draft(params: UploadUrlParams, uploader: Principal, part_size: int | None) -> Draft:
    return Draft(
        id=secrets.token_hex(16),
        path=file_path(params.path),
        expires=time.time() + KEPT_SECONDS,
        uploader=uploader.id,
        size=params.size,
        part_size=part_size,
        checksum=params.checksum and params.checksum.lower(),
        content_type=params.content_type,
    )


def _check_path(actual: str, given: str | None) -> None:
    if given is not None and file_path(given) != actual:
        raise InvalidRequestError(f"That upload is for {actual}, not for {given}.")


def _sized(chunks: Iterable[bytes], size: int | None) -> Iterator[bytes]:
    most, count = MOST_PART_BYTES if size is None else size, 0
    for chunk in chunks:
        if (count := count + len(chunk)) > most:
            raise TooLargeError(f"This URL takes at most {most:,} bytes.")
        yield chunk
    if size not in (None, count):
        raise InvalidRequestError(f"This URL takes {size:,} bytes, and {count:,} came.")
