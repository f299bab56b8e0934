"""Hands a sign-in link to the user's browser, and to the user."""

import os
import sys
import webbrowser
from collections.abc import Mapping

from pensieve.cli.terminal import tell


def has_screen(environ: Mapping[str, str], platform: str = sys.platform) -> bool:
    """Without one, `webbrowser` would spend the link on a text browser or on another's desk."""
    if environ.get("BROWSER") or environ.get("DISPLAY") or environ.get("WAYLAND_DISPLAY"):
        return True
    return platform in ("darwin", "win32") and not environ.get("SSH_CONNECTION")


def show(link: str, *, opens: bool) -> None:
    """With `$BROWSER` set, this returns only when that program does."""
    opens = opens and has_screen(os.environ)
    lead = "If no browser opens, use this link" if opens else "Open this link in a browser"
    tell(f"{lead}. It works once, for 15 minutes:\n\n  {link}\n")
    if opens:
        webbrowser.open(link)
