"""Puts a page or a program in front of the user. Commands import this, so it stays light."""

import subprocess
import sys
import threading
from collections.abc import Mapping


def has_screen(environ: Mapping[str, str], platform: str = sys.platform) -> bool:
    """Without one, `webbrowser` would spend the link on a text browser or on another's desk."""
    if environ.get("BROWSER") or environ.get("DISPLAY") or environ.get("WAYLAND_DISPLAY"):
        return True
    return platform in ("darwin", "win32") and not environ.get("SSH_CONNECTION")


def start_detached(command: list[str]) -> None:
    """Start a program that is the user's from then on, and may outlive the daemon."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    threading.Thread(target=process.wait, daemon=True).start()


def open_in_browser(url: str) -> None:
    """In a process of its own, since with `$BROWSER` set `webbrowser` waits for that program."""
    start_detached([sys.executable, "-I", "-m", "webbrowser", "-t", url])
