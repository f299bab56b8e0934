"""Brings the index up to the end of the log, believing only the blocks that continue it."""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import groupby, islice
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, Engine

from pensieve.blobs.locked.store import Version
from pensieve.evidence.format.bodies import body_of
from pensieve.evidence.format.log import BLOCKS, block_key, parse_block
from pensieve.evidence.format.records import parse_record, record_key
from pensieve.evidence.format.refusals import RefusedError
from pensieve.evidence.format.statements import open_statement
from pensieve.evidence.sink import index
from pensieve.evidence.sink.keyring import Keyring
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.queries import snapshot
from pensieve.evidence.sink.tip import (
    REBUILD,
    DamagedLogError,
    Logged,
    Step,
    Tip,
    advance,
    is_sound,
)

_BLOCKS_AT_ONCE = 16

Progress = Callable[[int], None]
"""Hears how many entries the index has."""


class _Candidate(NamedTuple):
    version: Version
    locked_until: datetime | None
    checkpoint: bytes
    logged: list[Logged]


class Follower:
    def __init__(self, objects: Objects, database: Engine, keyring: Keyring) -> None:
        self._objects, self._store, self._database = objects, objects.store, database
        self._keyring, self._following = keyring, threading.Lock()
        self._has_listed = False
        self._empty = Tip(sink=f"sink:{secrets.token_hex(16)}")
        """If this process writes the first block, that is the log's name."""
        self.confirmed = self._empty
        """The last tip that was seen to be the store's."""

    def tip(self) -> Tip:
        """The index's, which may be behind the store's."""
        with self._database.connect() as connection:
            return index.read_tip(connection) or self._empty

    def catch_up(self, progress: Progress | None = None) -> Tip:
        """Raises `DamagedLogError` rather than answer from, or build on, a log that is broken."""
        self.confirm(tip := self.tip())
        # Only a listing shows a block that lies beyond a missing one.
        if progress or not self._has_listed or self._store.is_used(block_key(tip.size)):
            with self._following:
                self._has_listed = False
                while not (followed := self._follow(self.tip(), progress)):
                    pass
                index.end_rebuild(self._database)
                tip, self._has_listed = followed, True
        if tip.keys:
            # Anyone can make a log that is sound in itself. This one must be ours.
            self._keyring.signer(tip.sink, tip.keys)
        return tip

    @contextmanager
    def reading(self) -> Iterator[tuple[Connection, Tip]]:
        """The index as it stands at one moment, with all that any replica has acknowledged."""
        while True:
            size = self.catch_up().size
            with snapshot(self._database) as connection:
                # It is smaller only if a rebuild has just begun.
                if (tip := index.read_tip(connection) or self._empty).size >= size:
                    yield connection, tip
                    return

    def confirm(self, tip: Tip) -> None:
        """The sink signs on top of the tip, so the database's word for it is not enough."""
        if not tip.size or (tip == self.confirmed and self._store.head(*tip.block)):
            return
        # The index may be of another store, whose ids this one would take for a bad request.
        is_listed = any(each[:2] == tip.block for each in self._objects.versions(tip.block[0]))
        found = self._store.get(*tip.block) if is_listed else None
        checkpoint = parse_block(found.content).checkpoint if found else None
        if checkpoint != tip.checkpoint or not is_sound(tip, is_signed=self._store.is_locking):
            raise DamagedLogError(
                f"The index of evidence has {tip.size:,} entries, but the store does not have the "
                f"block that they end with, {tip.block[0]}. The log was cut or changed, or this "
                f"is another store. To go on with what the store has, run {REBUILD}."
            )
        self.confirmed = tip

    def _follow(self, tip: Tip, progress: Progress | None) -> Tip | None:
        """Return None if another process moved the index meanwhile."""
        listed = self._store.versions(BLOCKS, after=tip.block[0])
        keys = (list(versions) for _, versions in groupby(listed, lambda each: each.key))
        while some := list(islice(keys, _BLOCKS_AT_ONCE)):
            steps: list[Step] = []
            try:
                steps.extend(self._believed(tip, some))
            finally:
                is_ours = not steps or index.add(self._database, steps)
            if not is_ours:
                return None
            tip = steps[-1].tip if steps else tip
            if progress:
                progress(tip.size)
        return tip

    def _believed(self, tip: Tip, keys: Sequence[list[Version]]) -> Iterator[Step]:
        """Of a key's versions, the oldest that continues the log is the block."""
        candidates = self._read([each for key in keys for each in key if not each.is_marker])
        for versions in keys:
            key, due = versions[0].key, block_key(tip.size)
            try:
                if key > due:
                    raise ValueError(f"the block {due} before it is missing")
                if key == due:
                    step = self._step(tip, [each for each in candidates if each.version.key == key])
                    yield step
                    tip = step.tip
            except ValueError as fault:
                # A stranger's object cannot be deleted while it is locked, but can be marked so.
                if not versions[-1].is_marker:
                    message = f"The log of evidence is damaged at {key}: {fault}."
                    raise DamagedLogError(message) from None

    def _step(self, tip: Tip, candidates: Sequence[_Candidate]) -> Step:
        fault, is_signed = ValueError("it is not a block"), self._store.is_locking
        for version, locked_until, checkpoint, logged in candidates:
            try:
                after, nodes = advance(tip, checkpoint, logged, is_signed=is_signed)
            except ValueError as error:
                fault = error
            else:
                after = msgspec.structs.replace(after, block=(version.key, version.id))
                return Step(tip.size, after, logged, nodes, locked_until)
        raise fault

    def _read(self, versions: Sequence[Version]) -> list[_Candidate]:
        objects, candidates = self._objects, []
        found = objects.each(lambda each: self._store.get(each.key, each.id), versions)
        for version, locked in zip(versions, found, strict=True):
            if locked:
                checkpoint, statements = parse_block(locked.content)
                with suppress(ValueError):
                    logged = [Logged(each, open_statement(each)[1]) for each in statements]
                    candidates.append(_Candidate(version, locked.lock.until, checkpoint, logged))
        whole = iter(objects.each(self._with_record, (e for c in candidates for e in c.logged)))
        return [each._replace(logged=list(islice(whole, len(each.logged)))) for each in candidates]

    def _with_record(self, logged: Logged) -> Logged:
        stored = logged.storage.record
        content = self._objects.read(record_key(stored.digest), stored.version, stored.digest)
        with suppress(RefusedError):
            if content:
                record = parse_record(content)
                return logged._replace(content=content, record=record, body=body_of(record))
        return logged
