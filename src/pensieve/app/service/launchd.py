"""macOS: a LaunchAgent."""

import os
import plistlib
import re
import sys
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from pensieve.app.service.definition import STOP_SECONDS, Definition
from pensieve.app.service.manager import ServiceError, ask, demand
from pensieve.core.paths import write_private


class Launchd:
    kind = "launchd"

    def __init__(self, name: str) -> None:
        self.name = f"local.{name}"
        self._path = Path.home() / "Library/LaunchAgents" / f"{self.name}.plist"
        self.file = str(self._path)
        self._domain = "gui/"
        if sys.platform != "win32":
            self._domain += str(os.getuid())
        self._target = f"{self._domain}/{self.name}"

    def check(self, definition: Definition) -> None:
        if ask("launchctl", "print", self._domain) is None:
            raise ServiceError(
                "This user is not logged in to the Mac's desktop, so nothing was installed. "
                "Log in there and run the command again, without sudo."
            )

    def is_installed(self) -> bool:
        return self._path.exists()

    def is_enabled(self) -> bool:
        overrides = ask("launchctl", "print-disabled", self._domain) or ""
        # Older releases of macOS print "true".
        return not re.search(rf'"{re.escape(self.name)}" => (disabled|true)', overrides)

    def recorded(self) -> Definition | None:
        try:
            job = plistlib.loads(self._path.read_bytes())
            return Definition.from_command(job["ProgramArguments"], job["EnvironmentVariables"])
        except (OSError, ValueError, KeyError, TypeError, ExpatError):
            return None

    def install(self, definition: Definition) -> None:
        job = {
            "Label": self.name,
            "ProgramArguments": definition.command,
            "EnvironmentVariables": definition.environment,
            "WorkingDirectory": "/",
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ExitTimeOut": STOP_SECONDS,
            # What the daemon opened for the user outlives it.
            "AbandonProcessGroup": True,
            # Any other type is throttled, and searches with it. Workers lower their own priority.
            "ProcessType": "Interactive",
        }
        self._unload()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_private(self.file, plistlib.dumps(job).decode())
        # Only when needed, because launchd keeps the override for good.
        if not self.is_enabled():
            demand("launchctl", "enable", self._target)
        demand("launchctl", "bootstrap", self._domain, self.file)
        # launchd may put off a job that it has only been told to load.
        ask("launchctl", "kickstart", self._target)

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
        self._unload()

    def _unload(self) -> None:
        ask("launchctl", "bootout", self._target)
        # `bootout` returns early, and `bootstrap` fails until the job has gone.
        deadline = time.monotonic() + STOP_SECONDS + 5
        while ask("launchctl", "print", self._target) is not None:
            if time.monotonic() > deadline:
                raise ServiceError(f"launchd has not unloaded {self.name}. Log out and in again.")
            time.sleep(0.1)
