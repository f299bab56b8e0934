"""The lines of an exported file, each one JSON object. Bytes are in base64."""

from typing import Literal

from msgspec import Struct

from pensieve.evidence.format.bodies import ObjectId
from pensieve.evidence.format.canonical import Digest
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES, Name

FORMAT: Literal["pensieve-evidence-export/1"] = "pensieve-evidence-export/1"
MOST_LINE_BYTES = MOST_PAYLOAD_BYTES * 4 // 3 + 4096
MOST_LINES = 5_000_000
MOST_COMMITS = 100_000


class _Line(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    pass


class Manifest(_Line, frozen=True, kw_only=True, tag="manifest"):
    """Nobody signs this. It only says what to verify, and the report repeats that."""

    format: Literal["pensieve-evidence-export/1"]
    run: Name | None = None
    repository: Name | None = None
    release: Name | None = None
    head: ObjectId | None = None
    runs: tuple[Name, ...] = ()
    """Where the evidence that landings cite is to be found."""


class CheckpointLine(_Line, frozen=True, kw_only=True, tag="checkpoint"):
    envelope: str


class EntryLine(_Line, frozen=True, kw_only=True, tag="entry"):
    position: int
    envelope: str
    proof: list[bytes]


class ConsistencyLine(_Line, frozen=True, kw_only=True, tag="consistency"):
    old: int
    proof: list[bytes]


class ObjectLine(_Line, frozen=True, kw_only=True, tag="object"):
    key: str
    content: bytes


class CommitLine(_Line, frozen=True, kw_only=True, tag="commit"):
    """Git's own bytes, which hash to the commit's id and so prove its tree and parents."""

    content: bytes


class End(_Line, frozen=True, kw_only=True, tag="end"):
    digest: Digest
    """Of the lines before it. It tells a damaged copy from a forgery, and proves nothing."""


Line = Manifest | CheckpointLine | EntryLine | ConsistencyLine | ObjectLine | CommitLine | End
