"""Reads the address of a server. No error may repeat one, since it may hold a password."""

import re
from urllib.parse import urlsplit

USUAL_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    """Return the scheme, host and port in one spelling, or nothing if this is no HTTP URL."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return ""
    is_host = re.fullmatch(r"[\w.:-]+", host) and "\\" not in parts.netloc
    if not is_host or parts.scheme not in USUAL_PORTS or port == 0:
        return ""
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + f":{port}" * (port not in (None, USUAL_PORTS[parts.scheme]))


def is_web_url(url: str) -> bool:
    return url.isprintable() and bool(origin_of(url))


def is_origin(url: str) -> bool:
    """It has no name, password, path, query or fragment."""
    if not origin_of(url):
        return False
    parts = urlsplit(url)
    return not ("@" in parts.netloc or parts.path.strip("/") or parts.query or parts.fragment)
