"""Where the sink is and whom to trust: the flags, the environment, the profile, or this machine."""

import ipaddress
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from pensieve.core.errors import InvalidRequestError
from pensieve.core.origins import is_origin, origin_of
from pensieve.core.paths import DataFolder
from pensieve.evidence.unreadable import why_unreadable

URL, TOKEN, KEY, STORE = (f"PENSIEVE_EVIDENCE_{name}" for name in ("URL", "TOKEN", "KEY", "STORE"))
TOKEN_FILE = f"{TOKEN}_FILE"
ENROLMENT_PREFIX = "pensieve_enrolment_"
_PUBLIC_KEY = re.compile(r"ed25519:[A-Za-z0-9+/]{43}=")
_MEANT_AS_KEY = re.compile(r"(?i)ed25519:|^[a-z0-9+/]{43}=$|^$")
_MOST_FILE_BYTES = 1_000_000


@dataclass(frozen=True, slots=True)
class Place:
    url: str | None = None
    """None is the local data folder."""
    token: str | None = field(default=None, repr=False)
    """An enrolment, an OIDC token, a workload token or, for reading, a person's token."""
    token_file: str | None = None
    """Read at each exchange, since Kubernetes replaces it."""
    keys: Sequence[str] = ()
    """Public keys, or files of them, for `read_keys`. Only a command that verifies reads them."""


def find_place(flags: Place, environment: Mapping[str, str], profile: Place | None = None) -> Place:
    """A token is used only for the sink that it was named with, or with none."""

    def variable(name: str) -> str | None:
        return environment.get(name, "").strip() or None

    given = Place(variable(URL), variable(TOKEN), variable(TOKEN_FILE), _listed(variable(KEY)))
    places = [flags, given, profile or Place()]
    url = next((sink_origin(each.url) for each in places if each.url), None)
    fitting = [each for each in (flags, given) if not each.url or _is_at(each.url, url)]
    if profile and _is_at(profile.url, url):
        fitting.append(profile)
    holder = next((each for each in fitting if each.token or each.token_file), Place())
    # Dropping the environment's keys for another sink would verify with less than was asked for.
    keys = next((each.keys for each in (flags, given, *fitting) if each.keys), ())
    return Place(url, holder.token, holder.token_file, tuple(keys))


def local_store(data: DataFolder, environment: Mapping[str, str]) -> str:
    """Where this data folder's daemon would keep evidence: a folder, or an `s3://` URL."""
    named = environment.get(STORE, "").strip()
    if not named and b"evidence_store" in _bytes_of(data.settings):
        # Only then, since the settings' models take longer to import than a `wrap` may.
        from pensieve.core.settings_file import read_settings

        named = read_settings(Path(data.settings)).get("evidence_store", "")
    return os.path.expanduser(named) or data.evidence_store


def sink_origin(url: str) -> str:
    """Raises for an address that is not an origin, or that would show a token to the network."""
    if not is_origin(url := url.strip()):
        raise InvalidRequestError(
            "A sink's address is a scheme and a host, such as https://pensieve.example.com."
        )
    if not is_confidential(origin := origin_of(url)):
        raise InvalidRequestError(
            f"{origin} is plain HTTP, and a token is never sent that way off this machine. "
            "Use https://, or a tunnel to 127.0.0.1."
        )
    return origin


def is_confidential(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and (
            parts.scheme == "https"
            or (parts.scheme == "http" and parts.hostname == "localhost")
            or (parts.scheme == "http" and ipaddress.ip_address(parts.hostname or "").is_loopback)
        )
    except ValueError:
        return False


def read_keys(named: Sequence[str]) -> tuple[str, ...]:
    """Each is what `pensieve evidence keys` printed, with `--json` or not, or a file of that."""
    keys: list[str] = []
    for each in named:
        is_file = not _MEANT_AS_KEY.search(each) or os.path.exists(each)
        words = _words_of(read_text(each, "The file of keys") if is_file else each.strip())
        if not words or not all(map(_PUBLIC_KEY.fullmatch, words)):
            raise InvalidRequestError(
                f"`{' '.join(each[:200].split())}` is not a public key or a file of them. A key is "
                "`ed25519:` and 44 characters, as `pensieve evidence keys` prints a sink's."
            )
        keys += words
    return tuple(dict.fromkeys(keys))


def read_text(path: str, what: str) -> str:
    """As an editor or a PowerShell redirection may have saved it."""
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(_MOST_FILE_BYTES + 1)
        if len(content) > _MOST_FILE_BYTES:
            raise ValueError("It is larger than 1 MB")
        return content.decode(json.detect_encoding(content)).strip()
    except (OSError, ValueError) as error:
        reason = why_unreadable(error)
        raise InvalidRequestError(f"{what} {path[:200]} cannot be read. {reason}.") from None


def _bytes_of(path: str) -> bytes:
    """Without the zeros of UTF-16."""
    try:
        return Path(path).read_bytes().replace(b"\0", b"")
    except OSError:
        return b""


def _words_of(text: str) -> list[str]:
    if text.startswith("{"):
        return _PUBLIC_KEY.findall(text)
    lines = text.replace(",", " ").splitlines()
    return [word.strip("'\"") for line in lines for word in line.partition("#")[0].split()]


def _listed(value: str | None) -> tuple[str, ...]:
    return (value,) if value else ()


def _is_at(named: str | None, origin: str | None) -> bool:
    try:
        return (named and sink_origin(named)) == origin
    except InvalidRequestError:
        return False
