"""The end of the log, and the rule by which a block is believed to come next."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct

from pensieve.core.errors import PensieveError
from pensieve.evidence.format import bodies
from pensieve.evidence.format.keys import is_signed_by
from pensieve.evidence.format.log import open_checkpoint
from pensieve.evidence.format.merkle import Frontier, Node
from pensieve.evidence.format.records import Kind, Record
from pensieve.evidence.format.statements import Storage

REBUILD = "`pensieve evidence rebuild --force`"


class DamagedLogError(PensieveError):
    code = "damaged_log"
    status = 503

    @classmethod
    def of_index(cls) -> "DamagedLogError":
        return cls(f"The index of evidence is damaged. Run {REBUILD}.")


class DamagedStoreError(PensieveError):
    code = "damaged_store"
    status = 502


class Tip(Struct, frozen=True):
    size: int = 0
    sink: str = ""
    checkpoint: bytes = b""
    edge: tuple[bytes, ...] = ()
    """The hashes of the tree's right edge."""
    keys: tuple[str, ...] = ()
    """The oldest first. The last one signs."""
    block: tuple[str, str] = ("", "")
    """The key and version of the last block."""
    horizon: datetime = datetime.fromtimestamp(0, UTC)
    """The latest deadline of any record, until which the whole log is needed."""


class Logged(NamedTuple):
    statement: bytes
    storage: Storage
    content: bytes | None = None
    """The record's. None if the store no longer has the bytes that the statement names."""
    record: Record | None = None
    body: bodies.Body | None = None


class Step(NamedTuple):
    """A block that was believed."""

    first: int
    tip: Tip
    logged: Sequence[Logged]
    nodes: dict[Node, bytes]
    locked_until: datetime | None


def advance(
    tip: Tip, checkpoint: bytes, logged: Sequence[Logged], *, is_signed: bool
) -> tuple[Tip, dict[Node, bytes]]:
    """Raises `ValueError`, with the reason, unless this block continues the log.

    The checkpoint's signature covers each statement through the root.
    """
    envelope, claimed = open_checkpoint(checkpoint)
    frontier, nodes = Frontier(tip.size, tip.edge), {}
    keys, horizon = tip.keys, tip.horizon
    for each in logged:
        nodes.update(frontier.append(each.statement))
        if f"kind:{Kind.KEY}" in each.storage.labels:
            keys = (*keys, _next_key(keys, each))
        extended = each.body.until if isinstance(each.body, bodies.Custody) else None
        horizon = max(horizon, each.storage.record.locked_until or horizon, extended or horizon)
    if not logged or (claimed.size, claimed.root) != (frontier.size, frontier.root().hex()):
        raise ValueError("its root is not that of the statements up to it")
    if tip.size and claimed.sink != tip.sink:
        raise ValueError("it is another sink's")
    if (is_signed or keys) and not (keys and envelope.is_signed_by(keys[-1])):
        raise ValueError("it is not signed by the sink's key")
    return Tip(frontier.size, claimed.sink, checkpoint, frontier.edge, keys, horizon=horizon), nodes


def is_sound(tip: Tip, *, is_signed: bool) -> bool:
    """Tell whether its checkpoint bears out its name, its tree and its key."""
    envelope, claimed = open_checkpoint(tip.checkpoint)
    own = tip.sink, tip.size, Frontier(tip.size, tip.edge).root().hex()
    is_vouched_for = envelope.is_signed_by(tip.keys[-1]) if tip.keys else not is_signed
    return is_vouched_for and own == (claimed.sink, claimed.size, claimed.root)


def _next_key(keys: Sequence[str], logged: Logged) -> str:
    content, body = logged.content, logged.body
    if not content or not isinstance(body, bodies.Key):
        raise ValueError("its key record is missing")
    previous = keys[-1] if keys else None
    is_vouched_for = is_signed_by(previous or body.key, content, logged.storage.record_signature)
    if body.previous_key != previous or not is_vouched_for:
        raise ValueError("its new key is not vouched for by the one before")
    return body.key
