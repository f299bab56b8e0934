"""The signals that ask a command to end."""

import signal
import sys

ENDINGS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def unwind_on_ending() -> None:
    """Clean up as after Ctrl-C. A signal that is ignored, as under `nohup`, stays so."""
    for each in ENDINGS:
        if signal.getsignal(each) is signal.SIG_DFL:
            signal.signal(each, lambda number, _: sys.exit(128 + number))
