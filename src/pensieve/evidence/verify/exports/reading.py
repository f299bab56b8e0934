"""An exported file as a `Source`. It comes from a stranger, so every part of it has a limit."""

import codecs
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from typing import BinaryIO, TypeVar

import msgspec

from pensieve.core.errors import InvalidRequestError, PensieveError, first_line
from pensieve.evidence.format.records import MOST_RECORD_BYTES
from pensieve.evidence.format.statements import open_statement
from pensieve.evidence.ports import MOST_AT_ONCE, MOST_BYTES_AT_ONCE, Entry, Fetched
from pensieve.evidence.verify.exports import lines
from pensieve.evidence.verify.exports.commits import Commit, parse_commit
from pensieve.evidence.verify.labelled import LABELS, positions_with
from pensieve.evidence.verify.problems import UNREADABLE

T = TypeVar("T")

_MOST_FETCHED_BYTES = max(MOST_BYTES_AT_ONCE, MOST_AT_ONCE * MOST_RECORD_BYTES)
_MOST_ENTRY_BYTES = 2 * MOST_RECORD_BYTES
_MOST_PARENTS = 4 * lines.MOST_COMMITS
_SCHEMA = f"{LABELS}; CREATE TABLE lines (name PRIMARY KEY, offset, is_read) WITHOUT ROWID"


class DamagedFileError(PensieveError):
    code = "damaged_file"


class Exported:
    def __init__(self, file: BinaryIO, index: sqlite3.Connection) -> None:
        self._file, self._index = file, index
        self._decoder = msgspec.json.Decoder(lines.Line)
        self._sealed: bytes | None = None
        self._parents = 0
        self.commits: dict[str, Commit] = {}
        index.executescript(_SCHEMA)
        read = self._lines()
        if not isinstance(manifest := next(read, (0, None))[1], lines.Manifest):
            raise DamagedFileError("It does not begin with a manifest.")
        self.manifest = manifest
        for offset, line in read:
            self._note(offset, line)

    def checkpoint(self) -> bytes | None:
        return self._sealed

    def entries(self, labels: Sequence[str], size: int, start: int = 0) -> list[Entry]:
        positions = positions_with(self._index, labels, start, size)
        found = (self._line(f"entry {position}", lines.EntryLine) for position in positions)
        return [Entry(e.position, e.envelope.encode(), e.proof) for e in found if e]

    def consistency(self, old: int, size: int) -> list[bytes]:
        if not (line := self._line(f"consistency {old}", lines.ConsistencyLine)):
            raise InvalidRequestError(
                "The file has no proof for that checkpoint. Have it exported again, with the "
                "same --checkpoint."
            )
        return line.proof

    def fetch(self, wanted: Sequence[tuple[str, str]], *, content: bool = True) -> list[Fetched]:
        fetched, held = [], 0
        for key, _ in wanted:
            line = self._line(f"object {key}", lines.ObjectLine)
            if (held := held + (len(line.content) if line else 0)) > _MOST_FETCHED_BYTES:
                raise DamagedFileError("Its objects are larger than its records say.")
            kept = line.content if line and content else None
            fetched.append(Fetched(kept, line is not None, None, False, False, False))
        return fetched

    def has_unread(self) -> bool:
        """Whoever reads the file with other tools would take such a line for verified."""
        query = "SELECT 1 FROM lines WHERE NOT is_read AND name NOT GLOB 'consistency *'"
        return bool(self._index.execute(query).fetchone())

    def _lines(self) -> Iterator[tuple[int, lines.Line]]:
        start = self._file.read(3)
        if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            raise DamagedFileError("It was saved as UTF-16. Copy the exported file as it is.")
        self._file.seek(3 if start == codecs.BOM_UTF8 else 0)
        hashed = sha256()
        for number in range(1, lines.MOST_LINES + 1):
            offset, text = self._file.tell(), self._file.readline(lines.MOST_LINE_BYTES)
            if not text:
                raise DamagedFileError("It was cut short: its last line is missing.")
            try:
                line = self._decoder.decode(text)
            except UNREADABLE as error:
                raise DamagedFileError(
                    f"Line {number:,} cannot be read: {first_line(error)}"
                ) from None
            if isinstance(line, lines.End):
                if line.digest != f"sha256:{hashed.hexdigest()}" or self._file.read(64).strip():
                    raise DamagedFileError("It was changed after it was exported.")
                return
            if isinstance(line, lines.EntryLine) and len(text) > _MOST_ENTRY_BYTES:
                raise DamagedFileError(f"Line {number:,} is too long for an entry.")
            # Git may have given the file other line endings.
            hashed.update(text.rstrip(b"\r\n") + b"\n")
            yield offset, line
        raise DamagedFileError(f"It has more than {lines.MOST_LINES:,} lines.")

    def _note(self, offset: int, line: lines.Line) -> None:
        match line:
            case lines.CheckpointLine() if self._sealed is None:
                self._sealed = line.envelope.encode()
            case lines.EntryLine() if 0 <= line.position < 2**53:
                self._place(f"entry {line.position}", offset)
                with suppress(*UNREADABLE):
                    labels = open_statement(line.envelope.encode())[1].labels
                    rows = ((label, line.position) for label in set(labels))
                    self._index.executemany("INSERT INTO labels VALUES (?, ?)", rows)
                    return
                raise DamagedFileError(f"The statement of entry {line.position} cannot be read.")
            case lines.ObjectLine():
                self._place(f"object {line.key}", offset)
            case lines.ConsistencyLine():
                self._place(f"consistency {line.old}", offset)
            case lines.CommitLine() if commit := parse_commit(line.content):
                self.commits[commit.sha] = commit
                self._parents += len(commit.parents)
                if len(self.commits) > lines.MOST_COMMITS or self._parents > _MOST_PARENTS:
                    raise DamagedFileError(f"It has more than {lines.MOST_COMMITS:,} commits.")
            case _:
                raise DamagedFileError(f"The line at byte {offset:,} has no place in an export.")

    def _place(self, name: str, offset: int) -> None:
        try:
            self._index.execute("INSERT INTO lines VALUES (?, ?, 0)", (name, offset))
        except sqlite3.IntegrityError:
            # A reader with other tools might be shown the copy that was not verified.
            raise DamagedFileError(f"It has {name[:100]} twice.") from None

    def _line(self, name: str, shape: type[T]) -> T | None:
        row = self._index.execute("SELECT offset FROM lines WHERE name = ?", (name,)).fetchone()
        if not row:
            return None
        self._index.execute("UPDATE lines SET is_read = 1 WHERE name = ?", (name,))
        self._file.seek(row[0])
        try:
            return msgspec.json.decode(self._file.readline(lines.MOST_LINE_BYTES), type=shape)
        except UNREADABLE:
            raise DamagedFileError("It changed while it was being read.") from None


@contextmanager
def open_exported(path: str) -> Iterator[Exported]:
    # A database with no name spills to a temporary file, so memory does not follow the export.
    with open(path, "rb") as file, closing(sqlite3.connect("")) as index:
        yield Exported(file, index)
