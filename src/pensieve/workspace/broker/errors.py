from pensieve.core.errors import PensieveError


class NotConnectedError(PensieveError):
    """One answer for a tool that is gone and one that was never granted, so neither is revealed."""

    code = "not_connected"
    status = 403


class ToolFailedError(PensieveError):
    code = "tool_failed"
    status = 502

    def __init__(self, message: str, **details: object) -> None:
        """`details` are for code to act on: the service's `status`, `body` and `retryAfter`."""
        super().__init__(message)
        self.details = {name: value for name, value in details.items() if value is not None}
