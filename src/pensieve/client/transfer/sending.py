"""Uploads: small files in batches, and a large one in parts that outlast a failure or a kill."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import md5
from pathlib import Path

import msgspec

from pensieve.client.transfer.remote import ATTEMPTS, Remote, RemoteFile, StaleUrlError
from pensieve.client.transfer.running import CHUNK_BYTES, checksum_of, in_parallel
from pensieve.client.transfer.tally import Copy
from pensieve.client.workspace.failures import ConflictError, InvalidParamsError, MissingError
from pensieve.core.errors import PensieveError

_FRUITLESS_ROUNDS = 3
_CHANGED = "It changed while it was being sent. Run the command again."


class _Part(msgspec.Struct):
    url: str
    offset: int
    size: int


class _Begun(msgspec.Struct, rename="camel"):
    version_id: str
    parts: list[_Part]


class Sending:
    def __init__(self, remote: Remote) -> None:
        self._remote, self._tally = remote, remote.tally

    def name(self, copy: Copy) -> str:
        return str(copy.local)

    def is_unchanged(self, copy: Copy) -> bool:
        return bool(copy.checksum) and checksum_of(copy.local, self._remote) == copy.checksum

    def move_small(self, copies: Sequence[Copy], attempts: int = ATTEMPTS) -> None:
        self._remote.call("writeMany", {"files": list(map(_inline, copies))}, dict, attempts)
        self._tally.advance(sum(copy.size for copy in copies))

    def move_large(self, copy: Copy) -> None:
        checksum = checksum_of(copy.local, self._remote)
        wanted = {"path": copy.remote, "size": copy.size, "checksum": checksum}
        fruitless, least_lacking, counted = 0, copy.size, [0]
        while True:
            _check_size(copy, copy.local.stat().st_size)
            begun = self._remote.call("uploadParts", wanted | self._remote.url_terms, _Begun)
            lacking = sum(part.size for part in begun.parts)
            fruitless = 1 if lacking < least_lacking else fruitless + 1
            least_lacking = min(lacking, least_lacking)
            self._tally.advance(copy.size - lacking - sum(counted))
            counted = [copy.size - lacking]
            try:
                send = partial(self._send_part, copy.local, counted)
                in_parallel(send, begun.parts, self._remote.concurrency)
                self._remote.call("commitUpload", {"versionId": begun.version_id}, RemoteFile)
                return
            except (StaleUrlError, ConflictError, MissingError, InvalidParamsError) as error:
                is_mismatch = isinstance(error, InvalidParamsError)
                if is_mismatch and checksum_of(copy.local, self._remote) != checksum:
                    raise PensieveError(_CHANGED) from None
                if fruitless >= _FRUITLESS_ROUNDS:
                    raise
                self._tally.count_retry()

    def _send_part(self, path: Path, counted: list[int], part: _Part) -> None:
        def put() -> None:
            length = {"Content-Length": str(part.size)}
            content = self._chunks(path, part)
            with self._remote.signed("PUT", part.url, content=content, headers=length) as response:
                response.read()

        self._remote.retrying(put)
        counted.append(part.size)
        self._tally.advance(part.size)

    def _chunks(self, path: Path, part: _Part) -> Iterator[bytes]:
        with path.open("rb", buffering=0) as file:
            file.seek(part.offset)
            left = part.size
            while left:
                self._remote.check_running()
                if not (chunk := file.read(min(CHUNK_BYTES, left))):
                    raise PensieveError(_CHANGED)
                left -= len(chunk)
                yield chunk


def _inline(copy: Copy) -> dict[str, str]:
    with copy.local.open("rb") as file:
        content = file.read(copy.size + 1)
    _check_size(copy, len(content))
    return {
        "path": copy.remote,
        "content": b64encode(content).decode(),
        "encoding": "base64",
        "checksum": md5(content, usedforsecurity=False).hexdigest(),
    }


def _check_size(copy: Copy, size: int) -> None:
    if size != copy.size:
        raise PensieveError(_CHANGED)
