"""Where an app may have a browser sent with its code (RFC 8252)."""

from collections.abc import Iterable
from urllib.parse import urlencode, urlsplit

LONGEST_URI = 2000
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_BROWSERS_OWN = frozenset(
    "about blob data file filesystem ftp intent javascript vbscript view-source ws wss".split()
)


def redirect_problem(uri: str) -> str | None:
    """HTTPS, loopback HTTP and an app's own scheme, such as `vscode:`, have none."""
    parts = urlsplit(uri)
    if len(uri) > LONGEST_URI:
        return f"A redirect URI may have {LONGEST_URI} characters."
    if "#" in uri or "@" in parts.netloc:
        return "A redirect URI cannot have a fragment or a user name."
    if parts.scheme in _BROWSERS_OWN:
        return f"A redirect URI cannot start with {parts.scheme}:."
    if parts.scheme == "http" and not is_loopback(uri):
        return "A redirect URI must use https, unless its host is 127.0.0.1, [::1] or localhost."
    return None


def is_loopback(uri: str) -> bool:
    parts = urlsplit(uri)
    return parts.scheme == "http" and parts.hostname in _LOOPBACK and "@" not in parts.netloc


def is_registered(uri: str, registered: Iterable[str]) -> bool:
    """A program on the user's machine listens on whichever port is free that day."""
    return "#" not in uri and _portless(uri) in map(_portless, registered)


def with_answer(uri: str, **fields: str | None) -> str:
    answer = urlencode({name: value for name, value in fields.items() if value is not None})
    return f"{uri}{'&' if '?' in uri else '?'}{answer}"


def _portless(uri: str) -> object:
    parts = urlsplit(uri)
    return (parts.hostname, parts.path or "/", parts.query) if is_loopback(uri) else uri
