"""What every HTTP client here must read in the same way."""

import math
import time
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

LONGEST_WAIT = 86_400


def is_loopback(url: str) -> bool:
    """What is sent there stays on this machine, unless a proxy is given it."""
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def seconds_from(retry_after: str) -> float | None:
    """Read a `Retry-After` header, which is a number of seconds or a date."""
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return None if math.isnan(seconds) else min(max(seconds, 0), LONGEST_WAIT)
