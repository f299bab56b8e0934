"""Checkpoints kept outside the sink. A log that does not contain one was cut or rewritten."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pensieve.core.paths import DataFolder, write_private
from pensieve.evidence.format.canonical import digest_of, hex_of
from pensieve.evidence.format.log import Checkpoint, open_checkpoint


class Witness(NamedTuple):
    origin: str
    """The file that it came from."""
    sealed: bytes


class Witnesses:
    """A folder for each sink, with the largest checkpoint of each day.

    The newest alone would not do: a log that was cut grows again, and would replace it.
    """

    def __init__(self, data: DataFolder) -> None:
        self._folder = Path(data.path, "evidence", "checkpoints")

    def keep(self, sealed: bytes) -> None:
        """Raises `ValueError` for anything but a checkpoint."""
        _, checkpoint = open_checkpoint(sealed)
        file = self._file(checkpoint)
        with suppress(OSError, ValueError):
            if open_checkpoint(file.read_bytes())[1].size >= checkpoint.size:
                return
        for folder in (*reversed(file.parents[1:4]), file.parent):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        write_private(str(file), sealed.decode())

    def of(self, sink: str) -> list[Witness]:
        found = []
        for file in sorted(self._of(sink).glob("*.json")):
            with suppress(FileNotFoundError):
                found.append(Witness(str(file), file.read_bytes()))
        return found

    def advance(self, sealed: bytes, contained: list[Witness]) -> None:
        """Keep a checkpoint in place of the older ones that it was proven to contain."""
        self.keep(sealed)
        newest = self._file(open_checkpoint(sealed)[1])
        for file in (Path(each.origin) for each in contained):
            if file.parent == newest.parent and file.name < newest.name:
                file.unlink(missing_ok=True)

    def _of(self, sink: str) -> Path:
        return self._folder / hex_of(digest_of(sink.encode()))[:32]

    def _file(self, checkpoint: Checkpoint) -> Path:
        return self._of(checkpoint.sink) / f"{checkpoint.time.date()}.json"
