"""Lets a daemon that systemd started find the screen, to open editors and terminals on it.

At login the unit starts before the desktop has told systemd where the screen is, and the answer
differs from one login to the next, so it can be neither inherited nor recorded.
"""

import os
import time

from pensieve.app.service.manager import ask
from pensieve.app.service.systemd import SYSTEMCTL

_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE")
_LONGEST_PAUSE_SECONDS = 60


def follow_desktop() -> None:
    pause = 1
    while True:
        time.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
        for line in (ask(*SYSTEMCTL, "show-environment") or "").splitlines():
            name, _, value = line.partition("=")
            # A value that systemctl had to quote is left as it was inherited.
            if name in _VARIABLES and value != os.environ.get(name) and not value.startswith("$'"):
                os.environ[name] = value
