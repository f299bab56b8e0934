"""How a team's server is asked to run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pensieve.app.evidence.options import EvidenceOptions
from pensieve.core.errors import InvalidRequestError
from pensieve.core.origins import USUAL_PORTS, is_origin, origin_of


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
    for url in map(str.strip, urls):
        if not is_origin(url):
            raise InvalidRequestError(
                "--url takes a scheme and a host with no path, such as https://memory.example.com."
            )
        parts = urlsplit(origin := origin_of(url))
        origins[parts.netloc] = origin
        if not parts.port:
            origins[f"{parts.netloc}:{USUAL_PORTS[parts.scheme]}"] = origin
    return origins
