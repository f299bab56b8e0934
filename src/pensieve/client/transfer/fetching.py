"""Downloads. Each is written beside its place, checked, and only then renamed into it."""

import os
import secrets
import shutil
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from hashlib import md5
from pathlib import Path
from typing import BinaryIO

import msgspec

from pensieve.client.transfer.remote import ATTEMPTS, Remote, StaleUrlError
from pensieve.client.transfer.running import CHUNK_BYTES, checksum_of
from pensieve.client.transfer.tally import Copy
from pensieve.client.workspace.failures import UnavailableError
from pensieve.core.errors import PensieveError
from pensieve.core.lossless import as_bytes
from pensieve.core.paths import replace_file

PARTIAL_SUFFIX = ".pensieve-part"
_FRUITLESS_ROUNDS = 3
_DAMAGED = "What arrived does not have the file's checksum."
_FLAGS = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


class _Content(msgspec.Struct):
    content: str


class _Contents(msgspec.Struct):
    files: list[_Content]


class _Link(msgspec.Struct):
    url: str


class Fetching:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def name(self, copy: Copy) -> str:
        return copy.remote

    def is_unchanged(self, copy: Copy) -> bool:
        is_alike = copy.local.exists() and copy.local.stat().st_size == copy.size
        return is_alike and checksum_of(copy.local, self._remote) == copy.checksum

    def move_small(self, copies: Sequence[Copy], attempts: int = ATTEMPTS) -> None:
        wanted = [_version(copy) | {"encoding": "base64"} for copy in copies]
        files = self._remote.call("readMany", {"files": wanted}, _Contents, attempts).files
        try:
            contents = [b64decode(each.content) for each in files]
        except ValueError:
            raise PensieveError(_DAMAGED) from None
        checksums = [md5(each, usedforsecurity=False).hexdigest() for each in contents]
        if checksums != [copy.checksum for copy in copies]:
            raise PensieveError(_DAMAGED)
        for folder in {copy.local.parent for copy in copies}:
            folder.mkdir(parents=True, exist_ok=True)
        for copy, content in zip(copies, contents, strict=True):
            partial = copy.local.with_name(f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
            try:
                with partial.open("xb") as file:
                    file.write(content)
                _put_in_place(partial, copy.local)
            except OSError:
                partial.unlink(missing_ok=True)
                raise
        self._remote.tally.advance(sum(copy.size for copy in copies))

    def move_large(self, copy: Copy) -> None:
        """The partial file is named for its bytes, so that a later run takes it up."""
        stem = md5(as_bytes(copy.local.name), usedforsecurity=False).hexdigest()[:16]
        partial = copy.local.with_name(f".{stem}-{copy.checksum}{PARTIAL_SUFFIX}")
        partial.parent.mkdir(parents=True, exist_ok=True)
        for _ in range(2):
            with open(os.open(partial, _FLAGS, 0o666), "r+b") as file:
                growing = _Growing(self._remote, copy, file)
                growing.complete()
            if growing.is_intact():
                _put_in_place(partial, copy.local)
                for outdated in partial.parent.glob(f".{stem}-*{PARTIAL_SUFFIX}"):
                    outdated.unlink(missing_ok=True)
                return
            partial.unlink()
            self._remote.tally.advance(-growing.size)
        raise PensieveError(_DAMAGED)


class _Growing:
    """A large file as far as it has come."""

    def __init__(self, remote: Remote, copy: Copy, file: BinaryIO) -> None:
        self._remote, self._copy, self._file = remote, copy, file
        self._digest, self.size = md5(usedforsecurity=False), 0
        while chunk := file.read(CHUNK_BYTES):
            self._count(chunk)

    def is_intact(self) -> bool:
        return self._digest.hexdigest() == self._copy.checksum

    def complete(self) -> None:
        fruitless, url = 0, ""
        while self.size < self._copy.size:
            asked = _version(self._copy) | self._remote.url_terms
            url = url or self._remote.call("download", asked, _Link).url
            try:
                self._remote.retrying(lambda: self._fetch(url))  # noqa: B023
                fruitless = 0
            except StaleUrlError:
                fruitless, url = fruitless + 1, ""
                if fruitless >= _FRUITLESS_ROUNDS:
                    raise

    def _fetch(self, url: str) -> None:
        """Fails only if it got no further, so that a long download has no end of attempts."""
        start = self.size
        headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
        try:
            with self._remote.signed("GET", url, headers=headers) as response:
                # A proxy may drop the range, and then the whole file comes.
                surplus = 0 if response.status_code == 206 else start
                for chunk in response.iter_raw():
                    fresh, surplus = chunk[surplus:], max(0, surplus - len(chunk))
                    if self.size + len(fresh) > self._copy.size:
                        raise PensieveError("More arrived than the file's size.")
                    self._file.write(fresh)
                    self._count(fresh)
        except UnavailableError:
            if self.size == start:
                raise
            self._remote.tally.count_retry()
        if self.size == start:
            raise UnavailableError("The download ended early.")

    def _count(self, chunk: bytes) -> None:
        self._remote.check_running()
        self._digest.update(chunk)
        self.size += len(chunk)
        self._remote.tally.advance(len(chunk))


def _version(copy: Copy) -> dict[str, object]:
    return {"path": copy.remote, "versionId": copy.version}


def _put_in_place(partial: Path, target: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.copymode(target, partial)
    replace_file(partial, target)
