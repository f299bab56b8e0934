"""Signs what the store has confirmed: a statement for each record, and a checkpoint over them."""

from collections.abc import Mapping, Sequence

from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.labels import labels_of
from pensieve.evidence.format.log import Checkpoint, seal_checkpoint
from pensieve.evidence.format.merkle import Frontier
from pensieve.evidence.format.records import record_key
from pensieve.evidence.format.statements import Storage, Stored, seal_statement
from pensieve.evidence.sink.screening import Arrival
from pensieve.evidence.sink.tip import Logged, Tip


def seal_block(
    tip: Tip, signer: Signer | None, arrivals: Sequence[Arrival], kept: Mapping[str, Stored]
) -> tuple[bytes, list[Logged]]:
    logged = [_stated(tip.sink, signer, each, kept) for each in arrivals]
    frontier = Frontier(tip.size, tip.edge)
    for each in logged:
        frontier.append(each.statement)
    claim = Checkpoint(tip.sink, frontier.size, frontier.root().hex(), arrivals[-1].received)
    return seal_checkpoint(claim, signer), logged


def _stated(
    sink: str, signer: Signer | None, arrival: Arrival, kept: Mapping[str, Stored]
) -> Logged:
    record, submission = arrival.record, arrival.submission
    storage = Storage(
        sink=sink,
        key_id=signer.id if signer else None,
        mechanism="s3-object-lock-compliance" if signer else "none",
        conforming=bool(signer),
        principal=record.identity,
        address=arrival.address,
        received_at=arrival.received,
        record=kept[record_key(arrival.digest)],
        record_signature=submission.signature,
        payload=kept[record.payload.locator] if record.payload else None,
        repository=record.repository,
        labels=labels_of(record),
    )
    return Logged(seal_statement(storage, signer), storage, submission.record, record, arrival.body)
