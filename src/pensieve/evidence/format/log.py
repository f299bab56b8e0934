"""The log: every statement in order, in blocks, each with a checkpoint of the tree so far.

A block's key is the position of its first statement. The store takes a key once, so it is the
store that decides between replicas, and the database merely follows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from pensieve.evidence.format.envelopes import Envelope, seal, unwrap
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.records import Moment

PAYLOAD_TYPE = "application/vnd.pensieve.checkpoint+json"
BLOCKS = "log/"


class Checkpoint(Struct, frozen=True):
    sink: str
    """Each store has a name of its own, by which its checkpoints are kept elsewhere."""
    size: int
    root: str
    """In hex: the RFC 9162 tree whose leaves are the statements' envelopes, byte for byte."""
    time: Moment
    """The `received_at` of its last statement. So even unsigned, no byte of a block is free."""


class Block(NamedTuple):
    checkpoint: bytes
    statements: Sequence[bytes]

    def encode(self) -> bytes:
        return b"\n".join([self.checkpoint, *self.statements, b""])


def block_key(first: int) -> str:
    """Keys sort as the log does. A folder has at most 1,000, since MinIO reads one whole."""
    return f"{BLOCKS}{first // 1000:013}/{first:016}"


def parse_block(content: bytes) -> Block:
    checkpoint, *statements = content.removesuffix(b"\n").split(b"\n")
    return Block(checkpoint, statements)


def seal_checkpoint(checkpoint: Checkpoint, signer: Signer | None) -> bytes:
    return seal(PAYLOAD_TYPE, checkpoint, signer)


def open_checkpoint(sealed: bytes) -> tuple[Envelope, Checkpoint]:
    """This checks no signature. Raises `ValueError` for anything but a checkpoint."""
    envelope = unwrap(sealed, PAYLOAD_TYPE)
    return envelope, msgspec.json.decode(envelope.payload, type=Checkpoint)
