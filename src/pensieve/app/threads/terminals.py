"""Starts a command in a new window of the user's terminal.

Terminals split, expand and quote arguments each in its own way. So none sees the command:
each runs `pensieve.core.handover` on a private file that holds it.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

_FAILS_WITHIN_SECONDS = 1
_UNCLAIMED_SECONDS = 120
_BEFORE_COMMAND = {
    "xdg-terminal-exec": (),
    "x-terminal-emulator": ("-e",),
    "gnome-terminal": ("--",),
    "ptyxis": ("--",),
    "konsole": ("-e",),
    "xfce4-terminal": ("-x",),
    "kitty": (),
    "ghostty": ("-e",),
    "alacritty": ("-e",),
    "wezterm": ("start", "--"),
    "foot": (),
    "xterm": ("-e",),
}


def terminal_command(
    choice: str,
    handover: Sequence[str],
    script: Callable[[], str],
    environ: Mapping[str, str],
    platform: str = sys.platform,
) -> list[str] | None:
    """`script` writes the handover as an executable file. None means that there is no terminal."""
    is_auto, path = choice.lower() == "auto", environ.get("PATH")
    if choice.lower() == "none":
        return None
    if choice.lower() == "tmux" or (is_auto and environ.get("TMUX")):
        return ["tmux", "new-window", "--", *handover]
    if platform == "darwin":
        return ["open", "-a", "Terminal" if is_auto else choice, script()]
    if platform == "win32":
        has_wt = choice.lower() in ("auto", "wt") and shutil.which("wt", path=path)
        escaped = [word.replace(";", r"\;") for word in handover]
        return ["wt", "new-tab", "--", *escaped] if has_wt else ["conhost", "--", *handover]
    if not (environ.get("DISPLAY") or environ.get("WAYLAND_DISPLAY")):
        return None
    for name in filter(None, (environ.get("TERMINAL"), *_BEFORE_COMMAND)) if is_auto else [choice]:
        if shutil.which(name, path=path):
            return [name, *_BEFORE_COMMAND.get(os.path.basename(name), ("-e",)), *handover]
    return None


def open_terminal(choice: str, command: Sequence[str], folder: str) -> str | None:
    """Return the terminal's name, or None if none could be opened."""
    box = tempfile.mkdtemp(prefix="pensieve-start-")
    with open(file := os.path.join(box, "command.json"), "w", encoding="utf-8") as written:
        json.dump({"command": command, "folder": folder}, written)
    handover = [sys.executable, "-P", "-m", "pensieve.core.handover", file]

    def script() -> str:
        path = os.path.join(box, "agent.command")
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o700), "w", encoding="utf-8") as text:
            text.write(f"#!/bin/sh\nexec {shlex.join(handover)}\n")
        return path

    words = terminal_command(choice.strip(), handover, script, os.environ)
    has_opened = words is not None and _starts(words)
    seconds = _UNCLAIMED_SECONDS if has_opened else 0
    cleaner = threading.Timer(seconds, shutil.rmtree, [box, True])
    cleaner.daemon = True
    cleaner.start()
    return words[0] if words and has_opened else None


def _starts(words: list[str]) -> bool:
    quiet = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            words, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
    except OSError:
        return False
    with suppress(subprocess.TimeoutExpired):
        return process.wait(_FAILS_WITHIN_SECONDS) == 0
    threading.Thread(target=process.wait, daemon=True).start()
    return True
