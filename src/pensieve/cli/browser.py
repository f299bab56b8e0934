"""Hands a sign-in link to the user's browser, and to the user."""

import os
import webbrowser

from pensieve.app.screen import has_screen
from pensieve.cli.terminal import tell


def show(link: str, *, opens: bool) -> None:
    """With `$BROWSER` set, this returns only when that program does."""
    opens = opens and has_screen(os.environ)
    lead = "If no browser opens, use this link" if opens else "Open this link in a browser"
    tell(f"{lead}. It works once, for 15 minutes:\n\n  {link}\n")
    if opens:
        webbrowser.open(link)
