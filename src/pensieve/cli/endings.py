"""The signals that ask a command to end."""

import signal
import sys
import threading

ENDINGS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_AGAIN_SECONDS = 0.1


def unwind_on_ending() -> None:
    """Clean up as after Ctrl-C. A signal that is ignored, as under `nohup`, stays so."""
    for each in ENDINGS:
        if signal.getsignal(each) is signal.SIG_DFL:
            signal.signal(each, lambda number, _: sys.exit(128 + number))
    if sys.platform != "win32":
        sys.unraisablehook = _signal_again


def _signal_again(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops what a handler raises if the signal comes while a finalizer runs."""
    error = dropped.exc_value
    status = error.code if isinstance(error, SystemExit) else None
    status = 128 + signal.SIGINT if isinstance(error, KeyboardInterrupt) else status
    number = next((each for each in ENDINGS if status == 128 + each), None)
    if sys.platform != "win32" and number and (main := threading.main_thread().ident):
        again = threading.Timer(_AGAIN_SECONDS, signal.pthread_kill, (main, number))
        again.daemon = True
        again.start()
    else:
        sys.__unraisablehook__(dropped)
