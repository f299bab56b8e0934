"""Walks the log's blocks in order, and stops at the first that does not continue it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby, islice
from typing import NamedTuple

import msgspec

from pensieve.blobs.locked.store import Version
from pensieve.evidence.format.bodies import body_of
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.log import (
    BLOCKS,
    block_key,
    open_checkpoint,
    parse_block,
    seal_checkpoint,
)
from pensieve.evidence.format.merkle import Node
from pensieve.evidence.format.records import Kind, parse_record, record_key
from pensieve.evidence.format.refusals import RefusedError
from pensieve.evidence.format.statements import open_statement
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.tip import Logged, Tip, advance
from pensieve.evidence.verify.problems import UNREADABLE, Problem, tampered

BLOCKS_AT_ONCE = 32
_KEY_LABEL = f"kind:{Kind.KEY}"


class Believed(NamedTuple):
    first: int
    tip: Tip
    digest: str
    logged: Sequence[Logged]
    nodes: dict[Node, bytes]

    @property
    def needed_until(self) -> datetime | None:
        return max(filter(None, (e.storage.record.locked_until for e in self.logged)), default=None)


def walk(objects: Objects, tip: Tip) -> Iterator[Believed | Problem]:
    """Yield the blocks after `tip`. A problem is the last thing yielded."""
    listed = objects.store.versions(BLOCKS, after=tip.block[0])
    keys = (list(versions) for _, versions in groupby(listed, lambda each: each.key))
    while some := list(islice(keys, BLOCKS_AT_ONCE)):
        wanted = [each for versions in some for each in versions if not each.is_marker]
        read = objects.each(lambda each: objects.store.get(each.key, each.id), wanted)
        contents = {v: each.content for v, each in zip(wanted, read, strict=True) if each}
        for versions in some:
            found = _next(objects, tip, {v: contents[v] for v in versions if v in contents})
            if isinstance(found, Believed):
                yield found
                tip = found.tip
            # A stranger's object cannot be deleted while it is locked, only put under a marker.
            elif not versions[-1].is_marker or _is_ours(tip, [contents.get(v) for v in versions]):
                yield _problem(tip, versions[0].key, found)
                return


def _next(objects: Objects, tip: Tip, versions: dict[Version, bytes]) -> Believed | str:
    """Of a key's versions, the oldest that continues the log is the block. Else say why none is."""
    fault = "it is not where a block belongs"
    for version, content in versions.items():
        if version.key != block_key(tip.size):
            break
        try:
            checkpoint, logged = _read(objects, content)
            after, nodes = advance(tip, checkpoint, logged, is_signed=objects.store.is_locking)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            fault = "it cannot be read"
        except ValueError as error:
            fault = str(error)
        else:
            after = msgspec.structs.replace(after, block=(version.key, version.id))
            return Believed(tip.size, after, digest_of(content), logged, nodes)
    return fault


def _read(objects: Objects, content: bytes) -> tuple[bytes, list[Logged]]:
    """No root covers a checkpoint's own bytes, so they must be the only ones that it could have."""
    block = parse_block(content)
    envelope, checkpoint = open_checkpoint(block.checkpoint)
    logged = [Logged(each, open_statement(each)[1]) for each in block.statements]
    exact = (
        msgspec.json.encode(envelope, order="sorted")
        if envelope.signatures
        else seal_checkpoint(checkpoint, None)
    )
    if not content.endswith(b"\n") or block.checkpoint != exact:
        raise ValueError("it is not as the sink writes one")
    if not envelope.signatures and logged and checkpoint.time != logged[-1].storage.received_at:
        raise ValueError("its time is not that of its last statement")
    return block.checkpoint, [_with_key(objects, each) for each in logged]


def _with_key(objects: Objects, logged: Logged) -> Logged:
    stored = logged.storage.record
    if _KEY_LABEL in logged.storage.labels:
        with suppress(RefusedError):
            if content := objects.read(record_key(stored.digest), stored.version, stored.digest):
                return logged._replace(content=content, body=body_of(parse_record(content)))
    return logged


def _is_ours(tip: Tip, contents: Sequence[bytes | None]) -> bool:
    for content in filter(None, contents if tip.keys else ()):
        with suppress(*UNREADABLE):
            if open_checkpoint(parse_block(content).checkpoint)[0].is_signed_by(tip.keys[-1]):
                return True
    return False


def _problem(tip: Tip, key: str, fault: str) -> Problem:
    rest = f"Nothing from entry {tip.size:,} on can be verified."
    if key > block_key(tip.size):
        return tampered("missing-block", f"The log's block {block_key(tip.size)} is gone. {rest}")
    return tampered("changed-block", f"The log's block {key} was changed: {fault}. {rest}")
