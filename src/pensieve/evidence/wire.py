"""What the server and `remote/` say to each other. Each shape travels as JSON or MessagePack."""

from typing import Annotated

from msgspec import Meta, Struct

from pensieve.evidence.format.records import Moment, Name
from pensieve.evidence.format.refusals import Reason
from pensieve.evidence.ports import Role

ROUTES = "/api/v1/evidence"
MESSAGEPACK = "application/vnd.msgpack"
"""Payloads are most of the traffic, and JSON would have to spell them in base64."""
CONFORMING = "Pensieve-Conforming"
MOST_ASKED = 500
"""Labels or objects in one request."""

Size = Annotated[int, Meta(ge=0, lt=2**53)]
Text = Annotated[str, Meta(pattern=r"^[^\x00]{0,1024}\Z")]


class SinkKey(Struct):
    key: str
    id: str
    is_current: bool


class Description(Struct):
    sink: str | None
    """None for a folder that has nothing yet."""
    size: int
    root: str | None
    time: Moment | None
    keys: list[SinkKey]
    """All that it has had, oldest first. A folder has none."""
    checkpoint: str | None
    """The envelope that says the size, the root and the time, byte for byte."""


class TokenRequest(Struct, forbid_unknown_fields=True):
    """Each narrows what the credential allows. None takes what it gives."""

    role: Role | None = None
    identity: Name | None = None
    repositories: Annotated[list[Name], Meta(max_length=100)] | None = None


class WorkloadToken(Struct):
    token: str
    identity: str
    role: Role
    repositories: list[str] | None
    expires_at: Moment
    expires_in: int
    """In seconds, for a client whose clock is not the server's."""


class Submitted(Struct, forbid_unknown_fields=True):
    record: bytes
    signature: str
    payload: bytes | None = None


class Batch(Struct, forbid_unknown_fields=True):
    submissions: list[Submitted]


class Stated(Struct, tag="accepted", tag_field="outcome"):
    statement: bytes
    position: int


class Declined(Struct, tag="refused", tag_field="outcome"):
    code: Reason
    message: str
    next_attempt: int | None = None


class Outcomes(Struct):
    outcomes: list[Stated | Declined]
    checkpoint: bytes | None


class Newest(Struct):
    checkpoint: bytes | None


class EntriesRequest(Struct, forbid_unknown_fields=True):
    labels: Annotated[list[Text], Meta(max_length=MOST_ASKED)]
    size: Size
    start: Size = 0
    """The first position that is wanted."""


class ProvenEntry(Struct):
    position: int
    statement: bytes
    proof: list[bytes]


class Entries(Struct):
    entries: list[ProvenEntry]
    """A page. One with fewer than 200 is the last."""


class Proof(Struct):
    proof: list[bytes]


class ObjectsRequest(Struct, forbid_unknown_fields=True):
    wanted: Annotated[list[tuple[Text, Text]], Meta(max_length=MOST_ASKED)]
    """Keys and versions."""
    content: bool = True


class StoredObject(Struct):
    content: bytes | None
    is_present: bool
    locked_until: Moment | None
    is_held: bool
    is_hidden: bool
    is_overwritten: bool


class Objects(Struct):
    objects: list[StoredObject]
    """The first of those wanted, at least one. The client asks again for the rest."""
