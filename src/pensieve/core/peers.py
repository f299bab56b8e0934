"""Tells whose program is at the other end of a loopback connection. Only Linux says."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_ROOT = 0


def is_another_user(their_port: int, our_port: int) -> bool:
    """Root is not one: it can read the token anyway, and WSL relays Windows' browser as root."""
    if sys.platform != "linux":
        return False
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path("/proc/net", table).read_text().splitlines()[1:]:
                _, near, far, _, _, _, _, owner, *_ = line.split()
                is_theirs = (int(near[-4:], 16), int(far[-4:], 16)) == (their_port, our_port)
                if is_theirs and int(owner) not in (os.getuid(), _ROOT):
                    return True
    return False
