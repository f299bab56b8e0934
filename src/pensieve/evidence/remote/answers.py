"""The server's half of `sink.py`: what a sink's ports give, in the shapes that travel."""

from collections.abc import Iterator, Sequence

from pensieve.evidence import wire
from pensieve.evidence.format.keys import id_of
from pensieve.evidence.format.log import open_checkpoint
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES, MOST_RECORD_BYTES
from pensieve.evidence.ports import MOST_BYTES_AT_ONCE, Accepted, Receipt, Source
from pensieve.evidence.sink.sink import About

_MOST_READ_BYTES = 16 * MOST_PAYLOAD_BYTES
"""At once, if each object is as large as it may be."""


def description(about: About) -> wire.Description:
    keys = [wire.SinkKey(each, id_of(each), each == about.keys[-1]) for each in about.keys]
    if not about.checkpoint:
        return wire.Description(about.sink, 0, None, None, keys, None)
    _, said = open_checkpoint(about.checkpoint)
    sealed = about.checkpoint.decode()
    return wire.Description(about.sink, said.size, said.root, said.time, keys, sealed)


def outcomes(receipt: Receipt) -> wire.Outcomes:
    said = [
        wire.Stated(*each) if isinstance(each, Accepted) else wire.Declined(*each)
        for each in receipt.outcomes
    ]
    return wire.Outcomes(said, receipt.checkpoint)


def entries(source: Source, asked: wire.EntriesRequest) -> wire.Entries:
    found = source.entries(asked.labels, asked.size, asked.start)
    return wire.Entries([wire.ProvenEntry(at, said, list(proof)) for at, said, proof in found])


def objects(source: Source, asked: wire.ObjectsRequest) -> wire.Objects:
    found: list[wire.StoredObject] = []
    size = 0
    for some in _within_memory(asked.wanted) if asked.content else [asked.wanted]:
        for each in source.fetch(some, content=asked.content):
            size += len(each.content or b"")
            if found and size > MOST_BYTES_AT_ONCE:
                return wire.Objects(found)
            found.append(wire.StoredObject(*each))
    return wire.Objects(found)


def _within_memory(wanted: Sequence[tuple[str, str]]) -> Iterator[Sequence[tuple[str, str]]]:
    first = size = 0
    for at, (key, _) in enumerate(wanted):
        size += MOST_RECORD_BYTES if key.startswith("records/") else MOST_PAYLOAD_BYTES
        if size >= _MOST_READ_BYTES or at == len(wanted) - 1:
            yield wanted[first : at + 1]
            first, size = at + 1, 0
