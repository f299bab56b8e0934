"""Which URLs, addresses and headers a tool may use. Pure functions."""

import re
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

from pensieve.core.errors import InvalidRequestError
from pensieve.core.origins import is_web_url, origin_of

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]{1,200}", re.ASCII)
PRIVATE = (
    "{host} is a private address, which a team's server contacts only for a tool for which an "
    "admin has allowed that."
)
_FRAMING = re.compile(
    "host|connection|upgrade|te|trailer|expect|keep-alive|transfer-encoding|proxy-.*"
    "|content-(length|type|encoding)"
)
_STEERING = re.compile(
    "authorization|cookie|accept|accept-encoding|forwarded|x-forwarded-.*"
    "|x-(original|rewrite)-ur[il]|x-http-method(-override)?|x-method-override"
)
_NAT64, _GLOBAL_UNICAST = IPv6Network("64:ff9b::/96"), IPv6Network("2000::/3")
_LONGEST_URL = 4_000


def is_framing_header(name: str) -> bool:
    return bool(_FRAMING.fullmatch(name.lower().replace("_", "-")))


def is_reserved_header(name: str) -> bool:
    """An argument may not set it, whatever the document says."""
    return is_framing_header(name) or bool(_STEERING.fullmatch(name.lower().replace("_", "-")))


def checked_url(url: str, what: str) -> str:
    """The URL is not repeated in an error, since it may hold a key."""
    url = url.strip().partition("#")[0]
    if not is_web_url(url) or len(url) > _LONGEST_URL:
        raise InvalidRequestError(f"{what} must be a URL that starts with http:// or https://.")
    parts = urlsplit(url)
    if "@" in parts.netloc:
        raise InvalidRequestError(f"{what} cannot hold a password. Give that as the credential.")
    return origin_of(url) + parts.path + f"?{parts.query}" * bool(parts.query)


def is_public(address: str) -> bool:
    found = ip_address(address)
    if isinstance(found, IPv6Address):
        carried = IPv4Address(found.packed[-4:]) if found in _NAT64 else None
        if inner := found.ipv4_mapped or found.sixtofour or carried:
            return is_public(str(inner))
        return found in _GLOBAL_UNICAST and found.is_global
    return found.is_global and not found.is_multicast


def is_plainly_private(url: str) -> bool:
    """An early answer, which needs no look-up. What counts is the check as a connection is made."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        return not is_public(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
