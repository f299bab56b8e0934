"""JSON-RPC 2.0: bytes in, bytes out. It knows nothing of the methods that it is given."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from pydantic_core import from_json, to_json

from pensieve.core.errors import InvalidRequestError, PensieveError, first_line
from pensieve.core.failures import explained
from pensieve.core.text import encodable
from pensieve.workspace.broker.errors import ToolFailedError
from pensieve.workspace.services import Json

Methods = Mapping[str, Callable[[Json], object]]

MOST_IN_A_BATCH = 100
MOST_BATCH_BYTES, BATCH_SECONDS = 64_000_000, 300

_PARSE = (-32700, "Parse error")
_REQUEST = (-32600, "Invalid Request")
_METHOD = (-32601, "Method not found")
_INTERNAL = (-32603, "Internal error")
_KINDS = {
    "missing_scope": (-32000, "Token is missing the required scope"),
    "forbidden": (-32000, "Not allowed"),
    "not_connected": (-32001, "Tool is not connected"),
    "invalid_request": (-32602, "Invalid params"),
    "not_found": (-32002, "Not found"),
    "conflict": (-32003, "Conflict"),
    "too_large": (-32004, "Too large"),
    "tool_failed": (-32005, "Tool failed"),
    "unreachable": (-32005, "Tool failed"),
    "too_many_requests": (-32005, "Tool failed"),
}

log = logging.getLogger(__name__)


def parse(body: bytes) -> Any:
    """Unlike `json`, this parser bounds nesting, and refuses NaN and half a surrogate pair."""
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise InvalidRequestError(f"The body is not JSON: {first_line(error)}") from None


def answer(body: bytes, methods: Methods) -> bytes | None:
    """None is the answer to notifications alone."""
    try:
        message = parse(body)
    except InvalidRequestError as error:
        return _refusal(None, _PARSE, str(error))
    if not isinstance(message, list):
        return _one(message, methods)
    if not 0 < len(message) <= MOST_IN_A_BATCH:
        return _refusal(None, _REQUEST, f"A batch holds from 1 to {MOST_IN_A_BATCH} requests.")
    replies: list[bytes] = []
    deadline = time.monotonic() + BATCH_SECONDS
    for each in message:
        has_room = sum(map(len, replies)) < MOST_BATCH_BYTES and time.monotonic() < deadline
        if reply := _one(each, methods, has_room=has_room):
            replies.append(reply)
    return b"[" + b",".join(replies) + b"]" if replies else None


def _one(request: object, methods: Methods, *, has_room: bool = True) -> bytes | None:
    if not isinstance(request, dict):
        return _refusal(None, _REQUEST, "A request is an object.")
    id, name, params = request.get("id"), request.get("method"), request.get("params")
    if not (id is None or type(id) in (str, int) or (type(id) is float and math.isfinite(id))):
        return _refusal(None, _REQUEST, "`id` is a string, a number or null.")
    if request.get("jsonrpc") != "2.0" or not isinstance(name, str):
        return _refusal(id, _REQUEST, 'A request has `"jsonrpc": "2.0"` and a `method`.')
    if not isinstance(params, dict | list | None):
        return _refusal(id, _REQUEST, "`params` is an object.")
    if name not in methods:
        reply = _refusal(id, _METHOD, f"There are {', '.join(methods)}.")
    elif not has_room:
        reason = "The batch is at its limit of size or time, so this request was not run."
        reply = _refusal(id, _KINDS["too_large"], reason, "too_large")
    else:
        reply = _outcome(id, methods[name], params or {})
    return reply if "id" in request else None


def _outcome(id: object, method: Callable[[Json], object], params: Json | list[Any]) -> bytes:
    try:
        if isinstance(params, list):
            raise InvalidRequestError("`params` is an object, not a list.")
        return to_json({"jsonrpc": "2.0", "id": id, "result": method(params)}, inf_nan_mode="null")
    except PensieveError as error:
        details = error.details if isinstance(error, ToolFailedError) else {}
        return _refusal(id, _KINDS.get(error.code, _INTERNAL), str(error), error.code, details)
    except Exception as error:
        log.exception("An RPC method failed")
        if known := explained(error):
            return _refusal(id, _INTERNAL, str(known), known.code)
        reason = f"{type(error).__name__}. The server's log has more."
        return _refusal(id, _INTERNAL, reason, "internal")


def _refusal(
    id: object,
    kind: tuple[int, str],
    reason: str,
    code: str = InvalidRequestError.code,
    details: Mapping[str, object] | None = None,
) -> bytes:
    number, words = kind
    message = reason if reason.startswith(words) else f"{words}: {reason}"
    error = {
        "code": number,
        "message": encodable(message),
        "data": {"code": code, **(details or {})},
    }
    return to_json({"jsonrpc": "2.0", "id": id, "error": error}, inf_nan_mode="null")
