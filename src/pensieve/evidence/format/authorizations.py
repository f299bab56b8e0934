"""What a person asks the sink to do with evidence, and their signed leave to do it once."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from pensieve.evidence.format.bodies import Authorization, ObjectId
from pensieve.evidence.format.canonical import canonical, digest_of
from pensieve.evidence.format.keys import Signer, is_signed_by
from pensieve.evidence.format.records import Moment, Name
from pensieve.evidence.format.refusals import RefusedError

_NEEDED = {
    "extend": ("run", "until"),
    "hold": ("run",),
    "release": ("run",),
    "check": ("run",),
    "break-glass": ("repository", "commits", "until"),
}


class Request(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    operation: Literal["extend", "hold", "release", "check", "dispose", "break-glass", "rotate"]
    reason: Annotated[str, Meta(min_length=1, max_length=2000)]
    run: Name | None = None
    """A disposal without one takes whatever has expired."""
    until: Moment | None = None
    """An extension's new deadline, or the end of a break-glass."""
    repository: Name | None = None
    commits: Annotated[tuple[ObjectId, ...], Meta(max_length=1000)] = ()
    """With `repository`, what a break-glass lets through."""

    def __post_init__(self) -> None:
        needed = _NEEDED.get(self.operation, ())
        allowed = ("run",) if self.operation == "dispose" else needed
        for name in "run", "until", "repository", "commits":
            if not getattr(self, name) and name in needed:
                raise ValueError(f"{self.operation} needs `{name}`")
            if getattr(self, name) not in (None, ()) and name not in allowed:
                raise ValueError(f"{self.operation} takes no `{name}`")

    @property
    def digest(self) -> str:
        return digest_of(canonical(self))


def checked(request: object) -> Request:
    """From a request or its fields. Only decoding applies the limits on them."""
    try:
        return msgspec.json.decode(msgspec.json.encode(request), type=Request)
    except ValueError as error:
        raise RefusedError.of("The request", error) from None


def authorize(request: Request, actor: str, signer: Signer) -> Authorization:
    unsigned = Authorization(
        actor=actor,
        operation=request.operation,
        time=datetime.now(UTC),
        nonce=secrets.token_hex(16),
        request=request.digest,
        signer=signer.public,
        signature="",
    )
    return msgspec.structs.replace(unsigned, signature=signer.sign(_signed_part(unsigned)))


def is_authentic(authorization: Authorization) -> bool:
    return is_signed_by(authorization.signer, _signed_part(authorization), authorization.signature)


def _signed_part(authorization: Authorization) -> bytes:
    fields = msgspec.to_builtins(authorization)
    del fields["signature"]
    return canonical(fields)
