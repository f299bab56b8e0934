"""`pythonw -m pensieve.app.service.supervisor NAME`: runs the daemon, and again after a crash.

Windows' Run key starts a short command once, and sets no variables. So the definition is a file.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from pensieve.app.service.definition import (
    MOST_STARTS,
    RESTART_SECONDS,
    STARTS_WITHIN_SECONDS,
    Definition,
)
from pensieve.core.paths import write_private


def file_for(name: str) -> str:
    folder = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
    return os.path.join(folder, "Pensieve", f"{name}.json")


def save(name: str, definition: Definition) -> None:
    os.makedirs(os.path.dirname(file_for(name)), exist_ok=True)
    write_private(file_for(name), json.dumps(asdict(definition), indent=2))


def load(name: str) -> Definition | None:
    try:
        with open(file_for(name), "rb") as file:
            return Definition(**json.load(file))
    except (OSError, ValueError, TypeError):
        return None


def start_hidden(command: Sequence[str], environ: Mapping[str, str]) -> subprocess.Popen[bytes]:
    flags = 0
    if sys.platform == "win32":
        # A hidden console, which git inherits. With none at all, each git would open a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environ,
        cwd=os.path.abspath(os.sep),
        creationflags=flags,
    )


def supervise(name: str, pause: float = RESTART_SECONDS) -> None:
    starts: list[float] = []
    # Read each time, so that a service removed during the pause stays away.
    while len(starts) < MOST_STARTS and (definition := load(name)):
        starts.append(time.monotonic())
        try:
            if start_hidden(definition.command, os.environ | definition.environment).wait() == 0:
                return
        except OSError:
            return
        time.sleep(pause)
        starts = [each for each in starts if time.monotonic() - each < STARTS_WITHIN_SECONDS]


if __name__ == "__main__":
    supervise(sys.argv[1])
