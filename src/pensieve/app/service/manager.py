"""What each system's adapter provides, and how it calls that system's command."""

import os
import subprocess
from typing import Protocol

from pensieve.app.service.definition import Definition
from pensieve.core.errors import PensieveError
from pensieve.core.programs import run

_SECONDS = 60


class ServiceError(PensieveError):
    code = "service_failed"


class Manager(Protocol):
    """One data folder's service."""

    kind: str
    name: str
    file: str

    def check(self, definition: Definition) -> None:
        """Raise if it cannot be installed here, having changed nothing."""

    def is_installed(self) -> bool: ...

    def is_enabled(self) -> bool: ...

    def recorded(self) -> Definition | None:
        """None if there is no definition, or it cannot be understood."""

    def install(self, definition: Definition) -> None:
        """Write it, enable it and start it afresh."""

    def remove(self) -> None:
        """Undo any part of `install`, even if the manager cannot be reached."""


def ask(*command: str) -> str | None:
    """Return a command's output, or None if it failed."""
    try:
        return demand(*command)
    except ServiceError:
        return None


def demand(*command: str) -> str:
    try:
        done = run(command, os.environ, _SECONDS)
    except OSError as error:
        raise ServiceError(f"`{command[0]}` cannot be run ({error.strerror}).") from None
    except subprocess.TimeoutExpired:
        raise ServiceError(f"`{' '.join(command)}` gave no answer in {_SECONDS} seconds.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split()).rstrip(".")
        raise ServiceError(f"`{' '.join(command)}` failed ({said or done.returncode}).")
    return done.stdout.decode(errors="replace")
