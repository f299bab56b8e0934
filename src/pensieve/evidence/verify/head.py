"""The checkpoint that a verification works under, and whether the log only grew to get there."""

from collections.abc import Iterator
from typing import NamedTuple

from pensieve.evidence.format.envelopes import Envelope
from pensieve.evidence.format.log import Checkpoint, open_checkpoint
from pensieve.evidence.format.merkle import is_consistent, is_included
from pensieve.evidence.ports import Entry, Source
from pensieve.evidence.verify.problems import UNREADABLE, Problem, day, tampered
from pensieve.evidence.witnesses import Witness

_MOST_ENTRIES = 2**53


class Head(NamedTuple):
    sealed: bytes
    envelope: Envelope
    checkpoint: Checkpoint
    root: bytes

    @classmethod
    def read(cls, sealed: bytes) -> "Head | None":
        try:
            envelope, checkpoint = open_checkpoint(sealed)
            root = bytes.fromhex(checkpoint.root)
        except UNREADABLE:
            return None
        is_valid = 0 < checkpoint.size < _MOST_ENTRIES and root.hex() == checkpoint.root
        return cls(sealed, envelope, checkpoint, root) if is_valid else None

    def includes(self, entry: Entry) -> bool:
        size = self.checkpoint.size
        return is_included(entry.statement, entry.position, size, entry.proof, self.root)


def against_witness(head: Head | None, witness: Witness, source: Source) -> Iterator[Problem]:
    """Its signature is not checked: it is the user's own, and can only make a log fail."""
    if not (old := Head.read(witness.sealed.strip())):
        yield tampered("bad-witness", f"{witness.origin} does not hold a checkpoint.")
        return
    was, size = old.checkpoint, head.checkpoint.size if head else 0
    seen = f"on {day(was.time)}, as {witness.origin} shows"
    if head and was.sink != head.checkpoint.sink:
        said = (
            f"{witness.origin} is a checkpoint of {was.sink}, and this is {head.checkpoint.sink}."
        )
        yield tampered("other-sink", said)
    elif not head or was.size > size:
        said = f"The log was cut: it has {size:,} entries, and had {was.size:,} {seen}."
        yield tampered("cut-log", said)
    else:
        proof = source.consistency(was.size, size) if was.size < size else []
        if not is_consistent(was.size, old.root, size, head.root, proof):
            said = f"The log was rewritten: its first {was.size:,} entries were different {seen}."
            yield tampered("rewritten-log", said)
