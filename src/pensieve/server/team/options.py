"""How a team's server is asked to run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pensieve.app.evidence.options import EvidenceOptions
from pensieve.core.errors import InvalidRequestError

_USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True, slots=True)
class Options:
    host: str
    port: int
    urls: Sequence[str]
    """Where people reach it. The first is the one in its links."""
    database: str | None
    store: str | None
    rate: int
    proxies: Sequence[str]
    meaning: bool
    secret_key: str | None
    shared_token: str | None
    evidence: EvidenceOptions = field(default_factory=EvidenceOptions)


def origins_of(urls: Sequence[str]) -> dict[str, str]:
    """Return the origin for each Host header that a client of these URLs may send."""
    origins: dict[str, str] = {}
    for url in urls:
        try:
            parts = urlsplit(url.strip())
            name = (parts.hostname or "").encode("idna").decode()
            port = parts.port or _USUAL_PORTS[parts.scheme]
            has_more = parts.path.strip("/") or parts.query or parts.username
            is_origin = name and parts.scheme in _USUAL_PORTS and not has_more
        except (ValueError, KeyError):
            is_origin = False
        if not is_origin:
            raise InvalidRequestError(
                "--url takes a scheme and a host with no path, such as https://memory.example.com."
            )
        name = f"[{name}]" if ":" in name else name
        host = name if port == _USUAL_PORTS[parts.scheme] else f"{name}:{port}"
        origins |= dict.fromkeys((host, f"{name}:{port}"), f"{parts.scheme}://{host}")
    return origins
