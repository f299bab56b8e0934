"""A backup's file: a tar under Zstandard, with a label first and a digest of the rest last."""

import hashlib
import tarfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, repeat, takewhile
from typing import IO, BinaryIO

import msgspec
import zstandard
from msgspec import Struct

from pensieve.blobs.store import CHUNK_BYTES
from pensieve.core.build import VERSION
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.schema import REVISION

FORMAT = 1
_LABEL, _DIGEST = "pensieve-backup.json", "pensieve-backup.sha256"
_MOST_LABEL_BYTES = 65_536


class Label(Struct, frozen=True):
    format: int
    revision: str
    version: str
    made: str


class Writer:
    def __init__(self, file: BinaryIO, made: str, revision: str) -> None:
        self._stream = zstandard.ZstdCompressor().stream_writer(file, closefd=False)
        self._digest = hashlib.sha256()
        self.add_bytes(_LABEL, msgspec.json.encode(Label(FORMAT, revision, VERSION, made)))

    def add_bytes(self, name: str, content: bytes) -> None:
        self.add(name, len(content), [content])

    def add(self, name: str, size: int, chunks: Iterable[bytes]) -> None:
        """Chunks that are not of that size are cut, or filled up with zeros."""
        # `TarFile` would keep a record of every member in memory.
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = size, 0o600, int(time.time())
        self._stream.write(member.tobuf(tarfile.PAX_FORMAT, "utf-8"))
        self._digest.update(_heading(member))
        zeros = takewhile(lambda _: size > 0, repeat(CHUNK_BYTES))
        for chunk in chain(chunks, map(bytes, zeros)):
            self._stream.write(fitted := chunk[:size])
            self._digest.update(fitted)
            size -= len(fitted)
        self._stream.write(bytes(-member.size % tarfile.BLOCKSIZE))

    def finish(self) -> None:
        self.add_bytes(_DIGEST, self._digest.hexdigest().encode())
        self._stream.write(bytes(2 * tarfile.BLOCKSIZE))
        self._stream.flush(zstandard.FLUSH_FRAME)


class Reader:
    """Nothing that it yields can be trusted until `members` has ended without an error."""

    def __init__(self, file: BinaryIO) -> None:
        self._name, self._digest = file.name, hashlib.sha256()
        foreign = InvalidRequestError(f"{file.name} is not a backup of Pensieve's, or is damaged.")
        with _failing_as(foreign):
            stream = zstandard.ZstdDecompressor().stream_reader(file, closefd=False)
            self._tar = tarfile.TarFile.open(fileobj=stream, mode="r|", encoding="utf-8")
            first = self._tar.next()
            if not first or first.name != _LABEL or first.size > _MOST_LABEL_BYTES:
                raise foreign
            self.label = msgspec.json.decode(b"".join(self._chunks(first)), type=Label)
        if self.label.format > FORMAT or self.label.revision > REVISION:
            raise PensieveError(
                f"{file.name} was made by a newer Pensieve ({self.label.version}). "
                "Upgrade to restore it."
            )

    def members(self) -> Iterator[tuple[str, int, Iterator[bytes]]]:
        """Each one's name, size and bytes, which must be read before the next."""
        with _failing_as(self._damage):
            while (member := self._tar.next()) and member.name != _DIGEST:
                self._tar.members.clear()  # type: ignore[attr-defined]
                yield member.name, member.size, self._chunks(member)
            expected = self._digest.hexdigest().encode()
            if not member or self._content(member).read(len(expected)) != expected:
                raise self._damage

    def _chunks(self, member: tarfile.TarInfo) -> Iterator[bytes]:
        self._digest.update(_heading(member))
        with _failing_as(self._damage):
            for chunk in iter(partial(self._content(member).read, CHUNK_BYTES), b""):
                self._digest.update(chunk)
                yield chunk

    def _content(self, member: tarfile.TarInfo) -> IO[bytes]:
        if not member.isfile() or not (content := self._tar.extractfile(member)):
            raise self._damage
        return content

    @property
    def _damage(self) -> PensieveError:
        return InvalidRequestError(f"{self._name} is damaged or cut short. Nothing was restored.")


def _heading(member: tarfile.TarInfo) -> bytes:
    return f"{member.name}\0{member.size}\0".encode(errors="surrogateescape")


@contextmanager
def failing(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" at {error.filename}" if error.filename else ""
        raise PensieveError(f"{what} failed{where}: {error.strerror}.") from error


@contextmanager
def _failing_as(failure: PensieveError) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zstandard.ZstdError, msgspec.MsgspecError, ValueError) as error:
        raise failure from error
