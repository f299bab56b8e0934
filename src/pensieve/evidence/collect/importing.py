"""Copies sessions from the transcript archive into evidence, marked as imported."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pensieve.core.database import open_database
from pensieve.core.errors import ConflictError, ForbiddenError
from pensieve.core.paths import DataFolder, relative
from pensieve.evidence.collect.attempt import Attempt
from pensieve.evidence.collect.courier import Courier
from pensieve.evidence.collect.drafts import Stream
from pensieve.evidence.collect.growing import PART_BYTES
from pensieve.evidence.collect.inbox import key_of
from pensieve.evidence.collect.masking import Masking, rule_of
from pensieve.evidence.format.bodies import SessionStart
from pensieve.evidence.format.records import Kind
from pensieve.evidence.harness.marks import root_of
from pensieve.evidence.harness.segments import repository_of
from pensieve.sources.git.checkout import normalise_remote
from pensieve.sources.transcripts.archive import Archive, Transcript
from pensieve.sources.transcripts.erasure import lines_of, read_opening
from pensieve.sources.transcripts.listing import is_memory
from pensieve.sources.transcripts.turns import Head

_MASK = re.compile(rb"\[(?:REDACTED:(?:token|password|private-key)|forgotten)\]")
"""What the archive left where it masked something."""
_MOST_AT_ONCE, _MOST_BYTES_AT_ONCE = 100, 32 * 2**20


class Choice(NamedTuple):
    sessions: Collection[str] = ()
    """The starts of their ids. None at all means every session."""
    folder: str | None = None

    def takes(self, head: Head) -> bool:
        is_named = not self.sessions or head.id.startswith(tuple(self.sessions))
        return is_named and (not self.folder or relative(head.cwd, self.folder) is not None)


@contextmanager
def open_archive(data: DataFolder) -> Iterator[Archive]:
    data.create()
    database = open_database(data.database)
    try:
        yield Archive(database)
    finally:
        database.dispose()


class Importer:
    def __init__(self, archive: Archive, courier: Courier, choice: Choice) -> None:
        self._archive, self._courier, self._choice = archive, courier, choice
        self._outbox, self._profile = courier.outbox, courier.spool.profile()
        if self._profile.prohibits(Kind.TRANSCRIPT):
            raise ForbiddenError("The capture profile prohibits transcripts.")
        if archive.unerased_kinds():
            raise ConflictError("`forget` has not finished erasing. Run `pensieve sync` first.")
        self._forgotten = archive.tombstones().texts
        self.transcripts = [
            each for each in archive.transcripts() if each.length and not is_memory(each.path)
        ]
        self.done = 0
        self.counts: Counter[str] = Counter()
        """By `imported`, `superseded`, `unchanged`, `not_chosen` and `changing`."""
        self.runs: list[str] = []
        self.waiting: str | None = None
        """Why it stopped, with imports left in the spool."""

    def run(self, *, is_dry: bool = False) -> None:
        """It stops when the sink fails, so the spool does not become a copy of the archive."""
        while self.done < len(self.transcripts) and not self.waiting:
            with self._courier.turn(), self._outbox.together():
                size = 0
                for transcript in self.transcripts[self.done : self.done + _MOST_AT_ONCE]:
                    outcome = self._import(transcript, is_dry)
                    self.counts[outcome] += 1
                    self.done += 1
                    size += transcript.length if outcome in ("imported", "superseded") else 0
                    if size > _MOST_BYTES_AT_ONCE:
                        break
            if not is_dry:
                self._courier.work()
                left = (head for head in self._outbox.attempts().values() if head.is_imported)
                self.waiting = next((self._courier.why_waiting(head.stream) for head in left), None)

    def _import(self, transcript: Transcript, is_dry: bool) -> str:
        head, origin = self._head_of(transcript), f"{transcript.agent}:{transcript.path}"
        if not self._choice.takes(head):
            return "not_chosen"
        run = f"import-{transcript.agent}-{_plain(head.id) or key_of(origin)}"
        # Two files may claim one session, and neither is a later version of the other.
        if (note := self._outbox.note(f"import/{run}")) and note[0] != key_of(origin):
            run = f"{run}-{key_of(origin)[:8]}"
            note = self._outbox.note(f"import/{run}")
        if note and note[1] == transcript.generation and note[2] >= transcript.length:
            return "unchanged"
        try:
            with self._outbox.together():
                if not is_dry:
                    length = self._write(transcript, head, run, origin)
                    state = [key_of(origin), transcript.generation, length]
                    self._outbox.set_note(f"import/{run}", state)
        except ConflictError:
            return "changing"
        self.runs.append(run)
        return "superseded" if note else "imported"

    def _head_of(self, transcript: Transcript) -> Head:
        blocks = map(self._archive.piece, self._archive.piece_ids(transcript.number))
        context = json.loads(transcript.context)
        return read_opening(transcript.agent, transcript.path, context, lines_of(blocks)).head

    def _write(self, transcript: Transcript, head: Head, run: str, origin: str) -> int:
        profile, stream = self._profile, Stream(key=key_of(run), run=run, collector="import")
        attempt = Attempt(self._outbox, stream, profile, time.time(), None)
        start = SessionStart(
            harness=transcript.agent,
            version=None,
            arguments=None,
            events=(),
            install_scope=None,
            managed_only=None,
            required=(),
            observes=(Kind.TRANSCRIPT,),
            session=_plain(head.id) or None,
            origin=attempt.mask(Masking((), self._forgotten).text(origin)),
        )
        remote = normalise_remote(head.remote) if head.remote else None
        if not remote and os.path.isabs(head.cwd) and os.path.isdir(head.cwd):
            remote = repository_of(root_of(head.cwd))
        attempt.begin(start, remote, is_whole=False)
        length = 0
        for part, lines in enumerate(self._parts(transcript)):
            masking = Masking((*profile.rules, *profile.prohibited_rules), self._forgotten)
            masked = masking.lines(lines)
            rules = tuple({*masking.fired, *map(rule_of, _MASK.findall(masked))})
            body = {"format": transcript.agent, "part": part}
            attempt.add(Kind.TRANSCRIPT, body, masked, "application/jsonl", masked_by=rules)
            length += len(lines)
        if length < transcript.length:
            raise ConflictError("It was rewritten while it was read.")
        attempt.end("imported")
        return length

    def _parts(self, transcript: Transcript) -> Iterator[bytes]:
        part = bytearray()
        for id in self._archive.piece_ids(transcript.number):
            if len(part) >= PART_BYTES:
                yield bytes(part)
                part.clear()
            part += self._archive.piece(id)
        yield bytes(part)


def _plain(session: str) -> str:
    return re.sub(r"[^\w.:-]", "_", session)[:200]
