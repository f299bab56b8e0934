"""How a call to a workspace fails, and what to do about each."""

from typing import Any

from pensieve.core.errors import PensieveError


class NotConnectedError(PensieveError):
    """There is no credential to use, or the server no longer takes it."""

    code = "not_connected"


class UnavailableError(PensieveError):
    """No answer, or HTTP 429 or 5xx. Asking again may work."""

    code = "server_unavailable"

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds to wait, after a 429: the server has then done nothing."""


class RpcError(PensieveError):
    """The server answered with a JSON-RPC error."""

    code = "rpc_error"

    def __init__(self, message: str, number: int = 0, data: Any = None) -> None:
        super().__init__(message)
        self.number = number
        """Such as -32602."""
        self.data = data


class MissingScopeError(RpcError):
    """-32000: the token may not use tools, tables or files."""


class ToolNotConnectedError(RpcError):
    """-32001: the tool is gone, or this agent has no grant for the method."""


class MissingError(RpcError):
    """-32002: there is no such table, record or file."""


class ConflictError(RpcError):
    """-32003: someone else got there first, and nothing was changed."""


class TooLargeError(RpcError):
    """-32004: the request or its result is over a limit."""


class ToolFailedError(RpcError):
    """-32005: the tool was called, and failed."""


class InvalidParamsError(RpcError):
    """-32602: the arguments do not fit the method's schema."""


KINDS: dict[int, type[RpcError]] = {
    -32000: MissingScopeError,
    -32001: ToolNotConnectedError,
    -32002: MissingError,
    -32003: ConflictError,
    -32004: TooLargeError,
    -32005: ToolFailedError,
    -32602: InvalidParamsError,
}
REMEDIES = {
    -32000: "Run `pensieve connect` again, for a token that has it.",
    -32001: "Run `pensieve sdk sync`. If that does not help, a person has to grant the tool to "
    "this agent in the Workspace tab.",
    -32602: "The method's parameters are in its file under the SDK's services/ folder.",
}


def rpc_error(number: int, message: str, data: Any = None) -> RpcError:
    text = "\n".join(filter(None, (f"{number} {message}", REMEDIES.get(number))))
    return KINDS.get(number, RpcError)(text, number, data)
