"""The durable copy of every transcript, and the record of what must stay out of it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

from sqlalchemy import Connection, Engine, bindparam, delete, func, insert, select, update

from pensieve.core.redaction.fingerprints import Fingerprint
from pensieve.core.schema.personal import forgotten, transcripts
from pensieve.core.schema.personal import transcript_pieces as pieces
from pensieve.sources.transcripts.erasure import Tombstones
from pensieve.sources.transcripts.intake import SMALL_PIECE_BYTES, Intake, Mark, decompress

TombstoneKind = Literal["text", "session", "heir", "turn"]

_CURRENT = ~pieces.c.is_replaced


@dataclass(slots=True)
class Transcript:
    number: int
    agent: str
    path: str
    stamp: str = ""
    """The file's size and times when it was last read to its end."""
    modified: float = 0.0
    generation: int = 0
    """Goes up when the archived lines change other than by growing."""
    length: int = 0
    """The size of the archived lines, before compression."""
    context: str = "{}"
    state: Literal["present", "gone", "forgotten"] = "present"
    problem: str = ""
    masks: int = 0


class Stored(NamedTuple):
    id: int
    position: int
    length: int
    mark: Mark


class Archive:
    """One thread writes. A piece that a rewrite of its file replaced is kept, and marked."""

    def __init__(self, database: Engine) -> None:
        self._database = database

    def transcripts(self) -> list[Transcript]:
        with self._database.connect() as connection:
            return [Transcript(*row) for row in connection.execute(select(transcripts))]

    def layout(self, transcript: Transcript) -> tuple[list[Stored], bytes | None]:
        """Return a transcript's pieces, and the data of the last if more should join it."""
        if not transcript.length:
            return [], None
        query = select(*pieces.c["id", "position", "length", "source_end", "checksum"])
        query = query.where(pieces.c.transcript == transcript.number, _CURRENT)
        with self._database.connect() as connection:
            rows = connection.execute(query.order_by(pieces.c.position))
            stored = [Stored(id, at, length, Mark(*mark)) for id, at, length, *mark in rows]
            if not stored or stored[-1].length >= SMALL_PIECE_BYTES:
                return stored, None
            last = select(pieces.c.data).where(pieces.c.id == stored[-1].id)
            return stored, connection.scalar(last)

    def store(self, arrivals: Sequence[tuple[Transcript, list[Stored], Intake]]) -> None:
        """Save some transcripts with what was just read of each, all or nothing."""
        added = []
        replaced: list[dict[str, int]] = []
        dropped: list[dict[str, int]] = []
        for transcript, before, intake in arrivals:
            position = sum(piece.length for piece in before[: intake.kept])
            for piece in intake.pieces:
                added.append(
                    {
                        "transcript": transcript.number,
                        "is_replaced": False,
                        "position": position,
                        "length": piece.length,
                        "data": piece.data,
                        **piece.mark._asdict(),
                    }
                )
                position += piece.length
            # A document is rewritten for every message, and all its versions would be too many.
            has_only_grown = intake.is_document and position >= transcript.length
            is_worth_keeping = intake.is_rewritten and not has_only_grown
            outdated = [{"old": piece.id} for piece in before[intake.kept :]]
            (replaced if is_worth_keeping else dropped).extend(outdated)
            transcript.length = position
            transcript.generation += intake.is_rewritten
        is_old = pieces.c.id == bindparam("old")
        with self._database.begin() as connection:
            if dropped:
                connection.execute(delete(pieces).where(is_old), dropped)
            if replaced:
                connection.execute(update(pieces).where(is_old).values(is_replaced=True), replaced)
            if added:
                connection.execute(insert(pieces), added)
            _save(connection, [transcript for transcript, _, _ in arrivals])

    def save(self, changed: Sequence[Transcript]) -> None:
        with self._database.begin() as connection:
            _save(connection, changed)

    def frames(self, wanted: Sequence[tuple[int, int, int]]) -> dict[int, list[tuple[int, bytes]]]:
        """For each transcript, start and end, return the pieces there with their positions."""
        query = (
            select(pieces.c.position, pieces.c.data)
            .where(pieces.c.transcript == bindparam("number"), _CURRENT)
            .where(pieces.c.position < bindparam("end"))
            .where(pieces.c.position + pieces.c.length > bindparam("start"))
            .order_by(pieces.c.position)
        )
        found: dict[int, list[tuple[int, bytes]]] = defaultdict(list)
        with self._database.connect() as connection:
            for number, start, end in wanted:
                rows = connection.execute(query, {"number": number, "start": start, "end": end})
                found[number] += [(position, data) for position, data in rows]
        return found

    def piece_ids(self, number: int, *, replaced: bool | None = False) -> list[int]:
        """List the current pieces of a transcript, the replaced ones or, with None, both."""
        query = select(pieces.c.id).where(pieces.c.transcript == number)
        if replaced is not None:
            query = query.where(pieces.c.is_replaced == replaced)
        with self._database.connect() as connection:
            return list(connection.scalars(query.order_by(pieces.c.position, pieces.c.id)))

    def piece(self, id: int) -> bytes:
        with self._database.connect() as connection:
            data = connection.scalar(select(pieces.c.data).where(pieces.c.id == id))
        return decompress(data) if data else b""

    def rewrite(self, transcript: Transcript, changed: dict[int, tuple[int, bytes]]) -> None:
        """Give some pieces, by id, another length and other data."""
        with self._database.begin() as connection:
            for id, (length, data) in changed.items():
                change = update(pieces).where(pieces.c.id == id)
                connection.execute(change.values(length=length, data=data))
            query = select(pieces.c.id, pieces.c.length).order_by(pieces.c.position)
            query = query.where(pieces.c.transcript == transcript.number, _CURRENT)
            transcript.length = 0
            for id, length in connection.execute(query).all():
                change = update(pieces).where(pieces.c.id == id)
                connection.execute(change.values(position=transcript.length))
                transcript.length += length
            transcript.generation += 1
            _save(connection, [transcript])

    def drop(self, transcript: Transcript, *, only_replaced: bool = False) -> None:
        doomed = delete(pieces).where(pieces.c.transcript == transcript.number)
        with self._database.begin() as connection:
            connection.execute(doomed.where(pieces.c.is_replaced) if only_replaced else doomed)
            if not only_replaced:
                transcript.state, transcript.context, transcript.problem = "forgotten", "{}", ""
                transcript.length = transcript.masks = 0
                _save(connection, [transcript])

    def replaced_bytes(self, number: int) -> int:
        query = select(func.sum(pieces.c.length))
        query = query.where(pieces.c.transcript == number, pieces.c.is_replaced)
        with self._database.connect() as connection:
            return int(connection.scalar(query) or 0)

    def tombstones(self) -> Tombstones:
        marks: dict[str, list[str]] = defaultdict(list)
        with self._database.connect() as connection:
            for kind, mark in connection.execute(select(forgotten.c.kind, forgotten.c.mark)):
                marks[kind].append(mark)
        texts = [json.loads(mark) for mark in marks["text"]]
        return Tombstones(
            tuple(Fingerprint(length, *map(bytes.fromhex, rest)) for length, *rest in texts),
            frozenset(marks["session"]),
            frozenset(marks["heir"]),
            frozenset(map(int, marks["turn"])),
        )

    def bury(self, tombstones: Tombstones, *, is_erased: bool = False) -> None:
        """Add to what is forgotten. Until `finish_erasing`, the archive may still hold it."""
        marks: list[tuple[TombstoneKind, Iterable[object]]] = [
            ("text", (json.dumps([t[0], *map(bytes.hex, t[1:])]) for t in tombstones.texts)),
            ("session", tombstones.sessions),
            ("heir", tombstones.heirs),
            ("turn", tombstones.turns),
        ]
        rows = [
            {"kind": kind, "mark": str(mark), "is_erased": is_erased}
            for kind, each in marks
            for mark in each
        ]
        with self._database.begin() as connection:
            connection.execute(insert(forgotten), rows)

    def unerased_kinds(self) -> set[str]:
        query = select(forgotten.c.kind).where(~forgotten.c.is_erased).distinct()
        with self._database.connect() as connection:
            return set(connection.scalars(query))

    def finish_erasing(self) -> None:
        with self._database.begin() as connection:
            connection.execute(update(forgotten).values(is_erased=True))


def _save(connection: Connection, changed: Sequence[Transcript]) -> None:
    if changed:
        old = transcripts.c.number == bindparam("old")
        connection.execute(delete(transcripts).where(old), [{"old": t.number} for t in changed])
        connection.execute(insert(transcripts), [asdict(each) for each in changed])
