"""Appends to the log: payloads and records first, then the block, and the index last.

A kill before the block leaves objects that the same records reuse when they are sent again. A kill
after it leaves a block that the next follower indexes.
"""

import os
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
from sqlalchemy import Engine

from pensieve.core.errors import UnreachableError
from pensieve.evidence.format import bodies
from pensieve.evidence.format.canonical import canonical, digest_of
from pensieve.evidence.format.chain import Chain, Submission
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.labels import labels_of
from pensieve.evidence.format.log import Block, Checkpoint, block_key, seal_checkpoint
from pensieve.evidence.format.merkle import Frontier
from pensieve.evidence.format.records import Environment, Kind, payload_key, record_key
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.format.statements import Storage, Stored, seal_statement
from pensieve.evidence.ports import Accepted, Refused
from pensieve.evidence.sink import anchors, index
from pensieve.evidence.sink.admission import Known, look_up
from pensieve.evidence.sink.follower import Follower
from pensieve.evidence.sink.keyring import Keyring
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.queries import snapshot
from pensieve.evidence.sink.retention import Limits, with_slack
from pensieve.evidence.sink.screening import Arrival, arrival_of
from pensieve.evidence.sink.tip import Logged, Step, Tip, advance

_MOST_TRIES = 100
_ANCHORS_IN_A_ROUND = 16

Outcome = Accepted | Refused


class Writer:
    """Call it only during a turn."""

    def __init__(
        self,
        objects: Objects,
        database: Engine,
        follower: Follower,
        keyring: Keyring,
        limits: Limits,
    ) -> None:
        self._objects, self._store, self._database = objects, objects.store, database
        self._follower, self._keyring, self._limits = follower, keyring, limits

    def append(self, arrivals: Sequence[Arrival]) -> tuple[list[Outcome], Tip]:
        kept: dict[str, tuple[datetime, Stored]] = {}
        for _ in range(_MOST_TRIES):
            seen = self._follower.catch_up()
            with snapshot(self._database) as connection:
                tip, known = self._follower.read_tip(connection), look_up(connection, arrivals)
            if tip != seen:
                continue
            refusals, new = self._admit(tip, known, arrivals)
            if new:
                self._keep(new, known, kept)
                if not (step := self._put_block(tip, new, kept)):
                    continue
                index.add(self._database, [step])
                self._follower.confirmed = tip = step.tip
                if tip.keys:
                    anchors.renew(self._objects, self._database, tip.horizon, _ANCHORS_IN_A_ROUND)
                for position, each in enumerate(step.logged, step.first):
                    known.logged[each.storage.record.digest] = Accepted(each.statement, position)
            return [
                refusals.get(each.digest) or known.logged[each.digest] for each in arrivals
            ], tip
        raise UnreachableError("Other writers keep getting to the log first. Try again.")

    def chain(self, tip: Tip, run: str, until: datetime | None = None) -> Chain:
        """For the sink's own records, which are kept as long as any that they may concern."""
        if not self._store.is_locking:
            # A sink on a folder has no key, but every record has a signer.
            signer = Signer(os.urandom(32))
        elif tip.keys:
            signer = self._keyring.signer(tip.sink, tip.keys)
        else:
            signer = self._keyring.successor(tip.sink, ())
        left = max(tip.horizon, until or tip.horizon) - datetime.now(UTC)
        retention = min(max(left, self._limits.floor), self._limits.ceiling)
        return Chain(
            run=run,
            attempt=1,
            identity=tip.sink,
            environment=Environment("server", tip.sink),
            policy_digest=digest_of(canonical(self._limits)),
            record_retention=retention,
            payload_retention=retention,
            signer=signer,
        )

    def add_key(
        self, tip: Tip, address: str = "", authorization: bodies.Authorization | None = None
    ) -> list[Outcome]:
        """The first key, or the next. Of several replicas that add one together, one does."""
        new, previous = self._keyring.successor(tip.sink, tip.keys), (None, *tip.keys)[-1]
        body = bodies.Key(key=new.public, previous_key=previous, authorization=authorization)
        return self.append([own(self.chain(tip, key_run(tip)).add(Kind.KEY, body), address)])[0]

    def _admit(
        self, tip: Tip, known: Known, arrivals: Sequence[Arrival]
    ) -> tuple[dict[str, Refused], list[Arrival]]:
        refusals, new = {}, []
        for digest, arrival in {each.digest: each for each in arrivals}.items():
            if digest in known.logged:
                continue
            try:
                self._limits.check(arrival.record, arrival.received)
                known.admit(arrival)
            except RefusedError as error:
                is_taken = error.reason == Reason.POSITION_TAKEN
                free = known.next_attempt(arrival.record.run) if is_taken else None
                refusals[digest] = Refused(error.reason, str(error), free)
                continue
            new.append(arrival)
            if finding := known.contest(arrival):
                run, until = (
                    f"finding-{secrets.token_hex(16)}",
                    arrival.record.retention.record_until,
                )
                chain = self.chain(tip, run, until)
                chain.repository = arrival.record.repository
                new.append(own(chain.add(Kind.FINDING, finding), arrival.address))
        return refusals, new

    def _keep(
        self, arrivals: Sequence[Arrival], known: Known, kept: dict[str, tuple[datetime, Stored]]
    ) -> None:
        wanted: dict[str, tuple[bytes, datetime]] = {}
        held, now = set(), datetime.now(UTC)
        for each in arrivals:
            asked, payload = each.record.retention, each.record.payload
            objects = [(record_key(each.digest), each.submission.record, asked.record_until)]
            if payload:
                objects.append(
                    (payload.locator, each.submission.payload or b"", asked.payload_until)
                )
            for key, content, until in objects:
                until = self._limits.deadline(until, now)
                wanted[key] = content, max(until, wanted.get(key, (content, until))[1])
                if each.record.run in known.held:
                    held.add(key)
        reused = set(map(payload_key, known.payloads))

        def keep(key: str) -> None:
            content, until = wanted[key]
            kept[key] = until, self._objects.keep(key, content, until, is_known=key in reused)
            if key in held:
                self._store.hold(key, kept[key][1].version, on=True)

        self._objects.each(keep, wanted.keys() - kept.keys())

    def _put_block(
        self, tip: Tip, arrivals: Sequence[Arrival], kept: dict[str, tuple[datetime, Stored]]
    ) -> Step | None:
        """Return None if another writer has taken this place in the log."""
        keys = [*tip.keys, *(e.body.key for e in arrivals if isinstance(e.body, bodies.Key))]
        signer = self._keyring.signer(tip.sink, keys) if self._store.is_locking else None
        logged = [_stated(tip.sink, signer, each, kept) for each in arrivals]
        frontier, now = Frontier(tip.size, tip.edge), datetime.now(UTC)
        for each in logged:
            frontier.append(each.statement)
        claim = Checkpoint(tip.sink, frontier.size, frontier.root().hex(), arrivals[-1].received)
        checkpoint = seal_checkpoint(claim, signer)
        after, nodes = advance(tip, checkpoint, logged, is_signed=self._store.is_locking)
        key, until = block_key(tip.size), with_slack(after.horizon, now)
        block = Block(checkpoint, [each.statement for each in logged])
        version = self._store.put(key, block.encode(), until)
        # A delete marker frees a key that was taken. Then the follower says which block counts.
        if not version or (signer and self._objects.versions(key)[0].id != version):
            return None
        after = msgspec.structs.replace(after, block=(key, version))
        return Step(tip.size, after, logged, nodes, until)


def own(submission: Submission, address: str) -> Arrival:
    return arrival_of(submission, address, datetime.now(UTC))


def key_run(tip: Tip) -> str:
    return f"key-{len(tip.keys) + 1:016}"


def _stated(
    sink: str, signer: Signer | None, arrival: Arrival, kept: dict[str, tuple[datetime, Stored]]
) -> Logged:
    record = arrival.record
    storage = Storage(
        sink=sink,
        key_id=signer.id if signer else None,
        mechanism="s3-object-lock-compliance" if signer else "none",
        conforming=bool(signer),
        principal=record.identity,
        address=arrival.address,
        received_at=arrival.received,
        record=kept[record_key(arrival.digest)][1],
        record_signature=arrival.submission.signature,
        payload=kept[record.payload.locator][1] if record.payload else None,
        repository=record.repository,
        labels=labels_of(record),
    )
    content = arrival.submission.record
    return Logged(seal_statement(storage, signer), storage, content, record, arrival.body)
