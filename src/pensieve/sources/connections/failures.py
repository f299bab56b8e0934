"""What a tool's complaint means. Servers pass their service's status on as words."""

import re
from typing import Any

from pensieve.mcp_client.records import ServerError, Trouble
from pensieve.sources.connections.values import as_line, pick

_SHOWN_CHARS = 300


def _pattern(statuses: str, phrases: str) -> re.Pattern[str]:
    # Not the 429 of `ENG-429`, `#429` or `/issues/429`.
    return re.compile(rf"(?<![\w/#=.-])(?:{statuses})(?![\w/-]|\.\d)|{phrases}", re.IGNORECASE)


_LIMITED = _pattern("429", r"too many requests|rate.?limit")
_SIGNED_OUT = _pattern(
    "401", r"unauthori[sz]ed|invalid_auth|not_authed|token.(?:expired|revoked)|bad credentials"
)
_MISSING = _pattern(
    "403|404|410", r"not.found|does(?: not|n't) exist|could not find|forbidden|missing_scope"
)
_FORBIDDEN = _pattern("403", "forbidden")
_WAIT = re.compile(r"(?:retry.?after|(?:try again|retry|reset) in)\W{0,4}(\d{1,6})\s*(ms|m)?", re.I)


def failure(tool: str, words: str, otherwise: Trouble = "tool_failed") -> ServerError:
    said = as_line(words[: 10 * _SHOWN_CHARS])
    shown = said[:_SHOWN_CHARS].rstrip(".") or "nothing"
    if _LIMITED.search(said):
        wait = _WAIT.search(said)
        seconds = int(wait[1]) * {"ms": 0.001, "m": 60}.get(wait[2], 1) if wait else None
        return ServerError("rate_limited", f"The service is limiting calls: {shown}.", seconds)
    if _SIGNED_OUT.search(said):
        return ServerError("sign_in", f"The service refused the credentials: {shown}.")
    if otherwise == "misfit" and not said.lower().startswith(("error", "failed")):
        return ServerError("misfit", f"The reply of {tool} is not in a known form: {shown}.")
    return ServerError(otherwise, f"{shown}." if tool in shown else f"{tool} failed: {shown}.")


def is_complaint(body: Any) -> bool:
    """Whether a reply that was sent as a success is the service's error."""
    marks = "error || errors || errorMessages || object == 'error' || success == `false`"
    return isinstance(body, dict) and bool(pick(f"{marks} || status == 'error'", body))


def is_missing(error: ServerError) -> bool:
    """Whether the thing asked for is gone, or out of the user's sight."""
    if error.trouble == "sign_in":
        # mcp-atlassian calls a 403 a failure to authenticate.
        return bool(_FORBIDDEN.search(str(error)))
    return error.trouble == "tool_failed" and bool(_MISSING.search(str(error)))
