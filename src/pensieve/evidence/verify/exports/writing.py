"""Writes down whatever a verification reads, so that it can be done again from the file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import BinaryIO

import msgspec

from pensieve.core.errors import InvalidRequestError, TooLargeError
from pensieve.core.paths import replace_file, sync_descriptor
from pensieve.evidence.ports import Entry, Fetched, Source
from pensieve.evidence.verify.exports import lines


class Recorder:
    """A `Source` that passes another one on."""

    def __init__(self, source: Source, file: BinaryIO) -> None:
        self._source, self._file = source, file
        self._hash, self._count = sha256(), 0
        self._written: set[int | str] = set()

    def checkpoint(self) -> bytes | None:
        if (sealed := self._source.checkpoint()) is not None:
            self.write(lines.CheckpointLine(envelope=_text(sealed)))
        return sealed

    def entries(self, labels: Sequence[str], size: int, start: int = 0) -> list[Entry]:
        entries = self._source.entries(labels, size, start)
        for position, statement, proof in entries:
            if self._is_new(position):
                line = lines.EntryLine(position=position, envelope=_text(statement), proof=[*proof])
                self.write(line)
        return entries

    def consistency(self, old: int, size: int) -> list[bytes]:
        proof = self._source.consistency(old, size)
        self.write(lines.ConsistencyLine(old=old, proof=proof))
        return proof

    def fetch(self, wanted: Sequence[tuple[str, str]], *, content: bool = True) -> list[Fetched]:
        fetched = self._source.fetch(wanted, content=content)
        for (key, _), each in zip(wanted, fetched, strict=True):
            if each.content is not None and self._is_new(key):
                self.write(lines.ObjectLine(key=key, content=each.content))
        return fetched

    def write(self, line: lines.Line) -> None:
        self._count += 1
        if self._count > lines.MOST_LINES:
            raise TooLargeError(f"An export may have {lines.MOST_LINES:,} lines. Export less.")
        encoded = msgspec.json.encode(line) + b"\n"
        self._hash.update(encoded)
        self._file.write(encoded)

    def close(self) -> None:
        self.write(lines.End(digest=f"sha256:{self._hash.hexdigest()}"))

    def _is_new(self, name: int | str) -> bool:
        is_new = name not in self._written
        self._written.add(name)
        return is_new


@contextmanager
def recording(source: Source, path: str) -> Iterator[Recorder]:
    """The file appears whole or not at all, and only its owner can read it."""
    if os.path.lexists(path) and not os.path.isfile(path):
        raise InvalidRequestError(f"{path} is not a file. Name the file to write.")
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o600)
    except OSError as error:
        raise InvalidRequestError(f"{path} cannot be written: {error.strerror}.") from None
    try:
        with open(descriptor, "wb") as file:
            yield (recorder := Recorder(source, file))
            recorder.close()
            file.flush()
            sync_descriptor(descriptor)
        replace_file(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


_BINARY: int = getattr(os, "O_BINARY", 0)


def _text(envelope: bytes) -> str:
    return envelope.decode(errors="replace")
