"""Appends to the log: payloads and records first, then the block, and the index last.

A kill before the block leaves objects that the same records reuse when they are sent again. A kill
after it leaves a block that the next follower indexes.
"""

import logging
import os
import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import msgspec
from sqlalchemy import Engine

from pensieve.core.errors import UnreachableError
from pensieve.evidence.format import bodies
from pensieve.evidence.format.canonical import canonical, digest_of
from pensieve.evidence.format.chain import Chain, Submission
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.log import Block, block_key
from pensieve.evidence.format.records import Environment, Kind, payload_key
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.format.statements import Stored
from pensieve.evidence.ports import Accepted, Refused
from pensieve.evidence.sink import anchors, index
from pensieve.evidence.sink.admission import Known, look_up
from pensieve.evidence.sink.follower import Follower
from pensieve.evidence.sink.keyring import Keyring
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.retention import Limits, with_slack
from pensieve.evidence.sink.screening import Arrival, arrival_of
from pensieve.evidence.sink.sealing import seal_block
from pensieve.evidence.sink.tip import Step, Tip, advance
from pensieve.evidence.sink.turns import Turns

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
        turns: Turns,
        keyring: Keyring,
        limits: Limits,
    ) -> None:
        self._objects, self._store, self._database = objects, objects.store, database
        self._follower, self._keyring, self._limits = follower, keyring, limits
        self._turns = turns

    def append(self, arrivals: Sequence[Arrival]) -> tuple[list[Outcome], Tip]:
        kept: dict[str, Stored] = {}
        for _ in range(_MOST_TRIES):
            with self._follower.reading() as (connection, tip):
                known = look_up(connection, arrivals)
            refusals, new = self._admit(tip, known, arrivals)
            if new:
                self._keep(new, known, kept)
                if not (step := self._put_block(tip, new, kept)):
                    continue
                index.add(self._database, [step])
                self._follower.confirmed = tip = step.tip
                self._renew(tip)
                for position, each in enumerate(step.logged, step.first):
                    known.logged[each.storage.record.digest] = Accepted(each.statement, position)
            return [refusals.get(e.digest) or known.logged[e.digest] for e in arrivals], tip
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

    def _keep(self, arrivals: Sequence[Arrival], known: Known, kept: dict[str, Stored]) -> None:
        contents, deadlines, held = {}, dict[str, datetime](), set()
        for each in arrivals:
            for key, content, until in each.objects():
                contents[key], deadlines[key] = content, max(until, deadlines.get(key, until))
                if each.record.run in known.held:
                    held.add(key)
        reused, now = set(map(payload_key, known.payloads)), datetime.now(UTC)

        def keep(key: str) -> None:
            until = self._limits.deadline(deadlines[key], now)
            kept[key] = self._objects.keep(key, contents[key], until, is_known=key in reused)
            if key in held:
                self._store.hold(key, kept[key].version, on=True)

        self._objects.each(keep, contents.keys() - kept.keys())

    def _put_block(
        self, tip: Tip, arrivals: Sequence[Arrival], kept: Mapping[str, Stored]
    ) -> Step | None:
        """Return None if another writer has taken this place in the log."""
        if self._turns.queue_for_the_end() and self._follower.tip() != tip:
            return None
        if tip != self._follower.confirmed:
            self._follower.confirm(tip)
        keys = [*tip.keys, *(e.body.key for e in arrivals if isinstance(e.body, bodies.Key))]
        signer = self._keyring.signer(tip.sink, keys) if self._store.is_locking else None
        checkpoint, logged = seal_block(tip, signer, arrivals, kept)
        after, nodes = advance(tip, checkpoint, logged, is_signed=self._store.is_locking)
        key, until = block_key(tip.size), with_slack(after.horizon, datetime.now(UTC))
        block = Block(checkpoint, [each.statement for each in logged])
        version = self._store.put(key, block.encode(), until)
        # A delete marker frees a key that was taken. Then the follower says which block counts.
        if not version or (signer and self._objects.versions(key)[0].id != version):
            return None
        after = msgspec.structs.replace(after, block=(key, version))
        return Step(tip.size, after, logged, nodes, until)

    def _renew(self, tip: Tip) -> None:
        """The records are in the log by now, so a failure here must not be taken for theirs."""
        try:
            if self._store.is_locking:
                anchors.renew(self._objects, self._database, tip.horizon, _ANCHORS_IN_A_ROUND)
        except UnreachableError as error:
            logging.getLogger(__name__).warning("The log's locks were not extended. %s", error)


def own(submission: Submission, address: str) -> Arrival:
    return arrival_of(submission, address, datetime.now(UTC))


def key_run(tip: Tip) -> str:
    return f"key-{len(tip.keys) + 1:016}"
