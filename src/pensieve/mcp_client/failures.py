"""Turns whatever went wrong into one `ServerError`, with no secret in its message."""

import logging
import re

import httpx2
from mcp.client.oauth import (
    AuthorizationFailedError,
    AuthorizationRequiredError,
    OAuthError,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
)
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR

from pensieve.core.errors import ForbiddenError
from pensieve.core.web import seconds_from
from pensieve.mcp_client.complaints import complaint
from pensieve.mcp_client.records import APP_REDIRECT_URI, Server, ServerError, Trouble
from pensieve.mcp_client.secrets import masked
from pensieve.mcp_client.stdio import ExitedError
from pensieve.mcp_client.watch import Watch

_MOST_CHARACTERS, _MOST_READ, _LAST_LINES = 400, 20_000, 4
_MISFITS = (INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR)
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


def keep_out_of_the_log() -> None:
    """The SDK's log quotes URLs and replies. What matters reaches the caller, masked."""
    for name in ("mcp.client", "client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


def failure(error: BaseException, server: Server, watch: Watch) -> ServerError:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, MCPError) and isinstance(error.__cause__, OAuthError):
        error = error.__cause__
    if isinstance(error, ServerError):
        return error
    if isinstance(fenced := error.__cause__ or error, ForbiddenError):
        return ServerError("unreachable", str(fenced))
    if isinstance(error, OAuthError):
        return _of_oauth(error, server)
    if isinstance(error, ExitedError):
        message = f"The server stopped with exit status {watch.exit_code}."
        return ServerError("died", message + last_words(server, watch))
    if refusal := _of_status(watch):
        return refusal
    cause = error.__cause__ if isinstance(error.__cause__, httpx2.RequestError) else error
    said = quoted(str(cause) or type(cause).__name__, server)
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return ServerError("unreachable", f"The server could not be reached: {said}")
    if isinstance(cause, ConnectionClosedError | httpx2.TransportError):
        return ServerError("died", f"The server dropped the connection: {said}")
    if watch.status >= 300 and watch.status != 400:
        trouble: Trouble = "unreachable" if watch.status >= 500 else "misfit"
        hint = " Check its URL." * (trouble == "misfit")
        return ServerError(trouble, f"The server answered with HTTP {watch.status}.{hint}")
    if isinstance(error, MCPError) and error.code not in _MISFITS:
        return of_tool("The server", str(error), server)
    return ServerError("misfit", f"The server's answer cannot be used: {said}")


def of_tool(subject: str, text: str, server: Server) -> ServerError:
    said = quoted(text, server)
    return complaint(said, f"{subject} failed: {said or 'it gave no reason.'}")


def silence(seconds: float, server: Server, watch: Watch) -> ServerError:
    """Some servers sit out their service's rate limit, and at most say so in their log."""
    said = last_words(server, watch) if watch.has_muttered else ""
    message = f"The server did not answer within {seconds:g} seconds."
    limited = complaint(said, message + said)
    if limited.trouble == "rate_limited":
        return limited
    return ServerError("hung", message + (said or " Its service may be slow, or limiting calls."))


def last_words(server: Server, watch: Watch) -> str:
    # Masked whole before it is cut, since a key can span lines.
    text = masked(_ESCAPES.sub("", watch.stderr.decode(errors="replace")), server)
    tail = " ".join(" ".join(text.strip().splitlines()[-_LAST_LINES:]).split())
    return f" It last said: {tail[-_MOST_CHARACTERS:]}" if tail else ""


def quoted(text: str, server: Server) -> str:
    # From a word's end: half a secret would not be recognised.
    start = text if len(text) <= _MOST_READ else text[:_MOST_READ].rpartition(" ")[0]
    text = " ".join(masked(_ESCAPES.sub("", start), server).split())
    # The cause of a long error is as often at its end.
    half = _MOST_CHARACTERS // 2
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:half]}…{text[-half:]}"


def _of_status(watch: Watch) -> ServerError | None:
    wait = seconds_from(watch.retry_after)
    if watch.status == 429:
        return ServerError("rate_limited", "The server is limiting requests (HTTP 429).", wait)
    if watch.status in (401, 403):
        return ServerError("sign_in", f"The server refused the credentials (HTTP {watch.status}).")
    if watch.status == 503:
        return ServerError("unreachable", "The server is unavailable (HTTP 503).", wait)
    return None


def _of_oauth(error: OAuthError, server: Server) -> ServerError:
    said = quoted(": ".join(filter(None, (str(error), error.description))), server).rstrip(".")
    if isinstance(error, OAuthUnavailableError):
        is_throttled = error.response is not None and error.response.status_code == 429
        trouble: Trouble = "rate_limited" if is_throttled else "unreachable"
        message = f"The sign-in service is unavailable: {said}."
        return ServerError(trouble, message, error.retry_after)
    if isinstance(error, PreRegistrationRequiredError):
        message = (
            "This service signs in only apps that are registered with it. Register one with the "
            f"redirect URL {APP_REDIRECT_URI}, and give its client id and secret."
        )
    elif isinstance(error, AuthorizationRequiredError):
        message = "The server needs you to sign in."
        if error.reason != "no_tokens":
            message = f"The sign-in no longer works, so sign in again. {said}."
    elif isinstance(error, AuthorizationFailedError) and error.reason == "access_denied":
        message = "The sign-in was declined."
    else:
        message = f"The sign-in failed: {said}."
    return ServerError("sign_in", message)
