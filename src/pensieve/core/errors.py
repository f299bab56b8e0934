"""Expected failures. Each message is a sentence for the user, and says what to do if it can."""


class PensieveError(Exception):
    code = "error"
    status = 500


class InvalidRequestError(PensieveError):
    code = "invalid_request"
    status = 400


class SignInError(PensieveError):
    code = "bad_link"
    status = 403


class OutOfScopeError(PensieveError):
    code = "out_of_scope"
    status = 403


class NotFoundError(PensieveError):
    code = "not_found"
    status = 404


class UnauthorizedError(PensieveError):
    code = "unauthorized"
    status = 401


class ForbiddenError(PensieveError):
    code = "forbidden"
    status = 403


class MissingScopeError(PensieveError):
    code = "missing_scope"
    status = 403


class ConflictError(PensieveError):
    """Someone else got there first, and nothing was changed."""

    code = "conflict"
    status = 409


class TooLargeError(PensieveError):
    code = "too_large"
    status = 413


class TooManyRequestsError(PensieveError):
    code = "too_many_requests"
    status = 429


class UnreachableError(PensieveError):
    """Another server, which this one depends on, did not answer."""

    code = "unreachable"
    status = 502


class SettingsError(PensieveError):
    code = "bad_settings"
    status = 409


class DaemonError(PensieveError):
    """The daemon could not be started or reached."""

    code = "daemon_unavailable"
    status = 503


class DatabaseUnavailableError(PensieveError):
    code = "database_unavailable"
    status = 503


class DiskFullError(PensieveError):
    code = "disk_full"
    status = 503


class DamagedIndexError(PensieveError):
    code = "damaged_index"


class ModelError(PensieveError):
    """A search model could not be downloaded, loaded or run."""

    code = "model_unavailable"
    status = 503


class GitError(PensieveError):
    code = "git_failed"


class GitTimeoutError(GitError):
    pass


def error_from_code(code: str, message: str) -> PensieveError:
    """Rebuild the error that the daemon reported."""
    known = {kind.code: kind for kind in PensieveError.__subclasses__()}
    error = known.get(code, PensieveError)(message)
    error.code = code
    return error


def first_line(error: BaseException) -> str:
    """What a library's exception says, short enough to end a sentence of ours."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return f"{lines[0][:300].rstrip('. ')}."
