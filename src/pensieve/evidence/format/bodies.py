"""What each kind of record says. A reader ignores the fields that it does not know."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from pensieve.evidence.format.canonical import Digest
from pensieve.evidence.format.keys import PublicKey
from pensieve.evidence.format.records import Count, Kind, Moment, Name, Record
from pensieve.evidence.format.refusals import RefusedError

ObjectId = Annotated[str, Meta(pattern=r"^(?:[0-9a-f]{40}|[0-9a-f]{64})\Z")]
InstallScope = Literal["managed", "launcher", "user", "project", "session"]
Attribution = Literal["run", "forge-generated", "human", "exempt", "unattested"]
Relation = Literal[
    "identical", "amended-from", "rebased-from", "cherry-picked-from", "squashed-from", "merge-of"
]


class Body(Struct, frozen=True, kw_only=True):
    pass


class Gap(Body, frozen=True, kw_only=True):
    missing: Name
    """The kind of record that was not captured."""
    reason: str


class SessionStart(Body, frozen=True, kw_only=True, tag="start", tag_field="phase"):
    harness: Name
    version: str | None
    arguments: tuple[str, ...] | None
    """The harness's own, and never the hook's. None if they could not be found."""
    events: tuple[str, ...]
    install_scope: InstallScope | None
    """None for an import. Only `managed` is authoritative."""
    managed_only: bool | None
    required: tuple[Name, ...]
    """The kinds that the capture profile asks for."""
    observes: tuple[Name, ...] = ()
    """The kinds that this collector records whenever they occur. To have none is then no gap."""
    session: Name | None = None
    """The agent's own id for it."""
    origin: str | None = None
    """Where an import came from."""
    source: str | None = None
    """Why it began, in the agent's word, such as `startup`, `resume` or `clear`."""
    privileged: bool | None = None
    """The agent ran as root, and so could have changed even a managed install."""


class SessionEnd(Body, frozen=True, kw_only=True, tag="end", tag_field="phase"):
    """The closing record. Its own sequence number is the count of those before it."""

    status: Literal["sealed", "failed-evidence"]
    outcome: str
    required: tuple[Name, ...]
    captured: tuple[Name, ...]
    gaps: tuple[Gap, ...]


class ToolCall(Body, frozen=True, kw_only=True):
    """The payload has the whole call and its result."""

    tool: str
    action: Literal["edit", "command", "other"]
    command: str | None = None
    paths: tuple[str, ...] = ()
    succeeded: bool | None = None
    """None where the harness does not say."""
    exit_status: int | None = None
    finished: bool = True
    """False for a call that began, and whose result never came."""
    call: str | None = None
    subagent: str | None = None
    """The agent's own ids for the call, and for the subagent that made it."""


class Approval(Body, frozen=True, kw_only=True):
    """The agent asked leave for a call. The payload has what it asked."""

    tool: str
    call: str | None
    decision: Literal["allowed", "refused", "unknown"]


class Change(Body, frozen=True, kw_only=True):
    sha: ObjectId
    tree: ObjectId
    parents: tuple[ObjectId, ...]
    patch_id: ObjectId | None
    """`--stable`, which ignores indentation. None for an empty diff."""
    verbatim_patch_id: ObjectId | None


class CommitEvidence(Body, frozen=True, kw_only=True):
    """Seals the records from `first` up to this one. The chain lets nothing be added later."""

    commit: Change | None
    """None for the terminal segment, which holds the work that no commit took."""
    first: Count
    status: Literal["sealed", "failed-evidence"]
    gaps: tuple[Gap, ...]


class Derivation(Body, frozen=True, kw_only=True):
    """A collector's claim, which a verifier checks against git."""

    relation: Relation
    commit: Change
    sources: tuple[ObjectId, ...]


class CaptureFailure(Body, frozen=True, kw_only=True):
    cause: Name
    gap: Gap | None
    """None when nothing was lost, as when records wait for a sink that is down."""
    sequence: Count | None = None
    record: Digest | None = None
    """The place and digest of a refused record, so that the chain holds across the hole."""


class Landed(Body, frozen=True, kw_only=True):
    sha: ObjectId
    attribution: Attribution
    rule: str | None = None
    relation: Relation | None = None
    exact: bool = False
    """No step from its evidence to it is a match by patch id."""
    sources: tuple[ObjectId, ...] = ()
    evidence: tuple[Digest, ...] = ()
    tree_delta: tuple[str, ...] = ()
    pending_until: Moment | None = None


class Landing(Body, frozen=True, kw_only=True):
    """A long list of commits goes on in the attempt's next records."""

    ref: Name
    before: ObjectId
    after: ObjectId
    forced: bool
    updater: str
    commits: tuple[Landed, ...]
    parts: Count = 1
    """How many records the attempt has, so that one that was cut short is seen."""


class ReleaseBundle(Body, frozen=True, kw_only=True):
    """The payload is the document that an auditor reads."""

    tag: Name
    previous_tag: Name | None
    head: ObjectId
    fresh_until: Moment
    passed: bool = False
    """A refusal is stored too."""


class Finding(Body, frozen=True, kw_only=True):
    finding: Name
    message: str
    ref: Name | None = None
    commits: tuple[ObjectId, ...] = ()


class Authorization(Body, frozen=True, kw_only=True):
    """A person's leave for one operation, once. `signature` is of the rest, in canonical form."""

    actor: Name
    operation: Name
    time: Moment
    nonce: Name
    request: Digest
    signer: PublicKey
    signature: str


class Custody(Body, frozen=True, kw_only=True):
    operation: Literal["extend", "hold", "release", "check", "dispose"]
    records: tuple[Digest, ...]
    payloads: tuple[Digest, ...]
    reason: str
    authorization: Authorization
    until: Moment | None = None
    missing: tuple[Digest, ...] = ()
    run: Name | None = None
    """The run that was named. A hold covers its later records too."""


class BreakGlass(Body, frozen=True, kw_only=True):
    commits: tuple[ObjectId, ...]
    reason: str
    until: Moment
    authorization: Authorization


class Key(Body, frozen=True, kw_only=True):
    """The old key signs this record, and the new one its statement, so each vouches for both."""

    key: PublicKey
    previous_key: PublicKey | None
    authorization: Authorization | None = None
    """None for the first key."""


_SHAPES: dict[Kind, object] = {
    Kind.SESSION: SessionStart | SessionEnd,
    Kind.TOOL_CALL: ToolCall,
    Kind.COMMIT_EVIDENCE: CommitEvidence,
    Kind.DERIVATION: Derivation,
    Kind.CAPTURE_FAILURE: CaptureFailure,
    Kind.LANDING: Landing,
    Kind.RELEASE_BUNDLE: ReleaseBundle,
    Kind.FINDING: Finding,
    Kind.CUSTODY: Custody,
    Kind.BREAK_GLASS: BreakGlass,
    Kind.KEY: Key,
}


def body_of(record: Record) -> Body | None:
    """None for a kind whose body is free. Raises `RefusedError` for one of the wrong shape."""
    if not (shape := _SHAPES.get(record.kind)):
        return None
    try:
        body: Body = msgspec.convert(record.body, shape)
    except msgspec.ValidationError as error:
        raise RefusedError.of(f"The body of a {record.kind} record", error) from None
    return body
