"""What is common to asking any OpenAI-compatible server, for vectors or for text."""

from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, parse_qsl, urlsplit

from pensieve.core.errors import InvalidRequestError
from pensieve.core.origins import is_web_url
from pensieve.core.web import seconds_from

if TYPE_CHECKING:
    import httpx2


def endpoint(address: str, route: str, key: str, server: str) -> SplitResult:
    """Check a URL and its key, and end the URL in a route. `server` is what errors call it."""
    if not is_web_url(address):
        raise InvalidRequestError(f"The {server}'s URL needs http(s):// and a valid host and port.")
    if "@" in (parts := urlsplit(address)).netloc:
        raise InvalidRequestError(
            f"Leave the name and password out of the {server}'s URL, and set its key."
        )
    if not (key.isascii() and key.isprintable()):
        raise InvalidRequestError(f"The {server}'s key must be one line of ASCII text.")
    path = parts.path.rstrip("/") or "/v1"
    path = path if path.endswith(route) else path + route
    return parts._replace(netloc=parts.netloc.lower(), path=path, fragment="")


def shown(url: SplitResult) -> str:
    """Some gateways take a secret in the query, so that is sent and never shown."""
    return url._replace(query="").geturl()


def refusal(response: "httpx2.Response", url: str, key: str) -> str:
    """Say what the server did, as the rest of a sentence, with no secret in it."""
    if response.status_code in (401, 403):
        # OpenAI's answer quotes a part of the key.
        return "refused the key" if key else "wants a key"
    reason = _reason(response)
    for secret in filter(None, (key, *(value for _, value in parse_qsl(urlsplit(url).query)))):
        reason = reason.replace(secret, "…")
    return f"answered {response.status_code}: {reason[:200].rstrip('. ')}"


def retry_after(response: "httpx2.Response", default: float) -> float:
    seconds = seconds_from(response.headers.get("Retry-After", ""))
    return default if seconds is None else seconds


def _reason(response: "httpx2.Response") -> str:
    with suppress(ValueError):
        match response.json():
            case {"error": {"message": str(said)}} | {"error": str(said)} | {"message": str(said)}:
                return " ".join(said.split())
    return response.reason_phrase
