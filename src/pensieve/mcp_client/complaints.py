"""What a tool's error means. A server passes its service's refusal on as words."""

import re

from pensieve.core.web import LONGEST_WAIT
from pensieve.mcp_client.records import ServerError, Trouble


def _pattern(statuses: str, phrases: str) -> re.Pattern[str]:
    # Not the 429 of `ENG-429`, `#429` or `/issues/429`.
    start = r"(?:(?<![\w/#=.-])|(?<=status=)|(?<=code=))"
    return re.compile(rf"{start}(?:{statuses})(?![\w/-]|\.\d)|{phrases}", re.IGNORECASE)


_LIMITED = _pattern("429", r"too many requests|rate.?limit")
_SIGNED_OUT = _pattern(
    "401",
    r"unauthori[sz]ed|invalid_auth|not_authed|token.(?:expired|revoked)|bad credentials"
    r"|authentication failed",
)
_CUT_OFF = _pattern(
    "502|503|504",
    r"connection (?:refused|aborted|reset)|max retries exceeded|no such host"
    r"|\bE(?:CONNREFUSED|CONNRESET|NOTFOUND|AI_AGAIN)\b",
)
_MISSING = _pattern(
    "403|404|410", r"not.found|does(?: not|n't) exist|could not find|forbidden|missing_scope"
)
_FORBIDDEN = _pattern("403", "forbidden")
_WAIT = re.compile(
    r"(?:retry.?after|(?:try again|retry|resets?) in)\W{0,4}"
    r"(\d{1,6}+(?:\.\d++)?+)(?![\d:/-])\s*+(ms|milli|min|hour|hr|[mh](?![a-z]))?"
)
_UNITS = {"ms": 0.001, "milli": 0.001, "m": 60, "min": 60, "h": 3600, "hr": 3600, "hour": 3600}


def complaint(said: str, message: str, otherwise: Trouble = "tool_failed") -> ServerError:
    """Return an error with `message`, and with the trouble that the tool's own words show."""
    if _LIMITED.search(said):
        wait = _WAIT.search(said.lower())
        seconds = min(float(wait[1]) * _UNITS.get(wait[2], 1), LONGEST_WAIT) if wait else None
        return ServerError("rate_limited", message, seconds)
    if _CUT_OFF.search(said):
        return ServerError("unreachable", f"Its service could not be reached. {message}")
    return ServerError("sign_in" if _SIGNED_OUT.search(said) else otherwise, message)


def is_missing(error: ServerError) -> bool:
    """Whether the thing asked for is gone, or out of the user's sight."""
    if error.trouble == "sign_in":
        # mcp-atlassian calls a 403 a failure to authenticate.
        return bool(_FORBIDDEN.search(str(error)))
    return error.trouble == "tool_failed" and bool(_MISSING.search(str(error)))
