"""Why evidence was not taken. A refusal is final, and nothing of what it refuses is stored."""

from enum import StrEnum

from pensieve.core.errors import PensieveError, first_line


class Reason(StrEnum):
    MISSING_FIELD = "missing_field"
    INVALID_RECORD = "invalid_record"
    NOT_CANONICAL = "not_canonical"
    WRONG_DIGEST = "wrong_digest"
    MISSING_PAYLOAD = "missing_payload"
    OVERSIZED = "oversized"
    BAD_SIGNATURE = "bad_signature"
    FOREIGN_IDENTITY = "foreign_identity"
    FOREIGN_REPOSITORY = "foreign_repository"
    FORBIDDEN_KIND = "forbidden_kind"
    POSITION_TAKEN = "position_taken"
    BAD_RETENTION = "bad_retention"
    BAD_AUTHORIZATION = "bad_authorization"
    REPLAYED_AUTHORIZATION = "replayed_authorization"
    RETAINED = "retained"


_STATUSES = {
    Reason.OVERSIZED: 413,
    Reason.FOREIGN_IDENTITY: 403,
    Reason.FOREIGN_REPOSITORY: 403,
    Reason.FORBIDDEN_KIND: 403,
    Reason.BAD_AUTHORIZATION: 403,
    Reason.POSITION_TAKEN: 409,
    Reason.REPLAYED_AUTHORIZATION: 409,
    Reason.RETAINED: 409,
}


class RefusedError(PensieveError):
    def __init__(self, message: str, reason: Reason = Reason.INVALID_RECORD) -> None:
        super().__init__(message)
        self.reason, self.code, self.status = reason, reason.value, _STATUSES.get(reason, 422)

    @classmethod
    def of(cls, what: str, error: Exception) -> "RefusedError":
        """The refusal for something that msgspec could not read."""
        is_missing = str(error).startswith("Object missing required field")
        reason = Reason.MISSING_FIELD if is_missing else Reason.INVALID_RECORD
        return cls(f"{what} is not valid: {first_line(error)}", reason)


class DisposedError(PensieveError):
    """The payload was stored once, and a custody record says who disposed of it."""

    code = "disposed"
    status = 404
