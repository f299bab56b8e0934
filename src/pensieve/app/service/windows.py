"""Windows: a value in the user's Run key, which needs no administrator."""

import os
import subprocess
import sys
from contextlib import suppress
from typing import Protocol

from pensieve.app.service import supervisor
from pensieve.app.service.definition import Definition
from pensieve.app.service.manager import ServiceError

RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
APPROVED_KEY = r"Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run"
"""The switches of Startup apps. An odd first byte means off."""

_MOST_COMMAND_CHARS = 260


class Registry(Protocol):
    """Values below HKEY_CURRENT_USER."""

    def get(self, key: str, name: str) -> object: ...

    def set(self, key: str, name: str, text: str) -> None: ...

    def delete(self, key: str, name: str) -> None: ...


class RunKey:
    kind = "run-key"

    def __init__(self, name: str, registry: Registry) -> None:
        self.name, self._registry = name, registry
        self.file = supervisor.file_for(name)

    def check(self, definition: Definition) -> None:
        command = self._command(definition)
        if not os.path.exists(command[0]):
            raise ServiceError(
                f"There is no {command[0]} to run Pensieve without a window. "
                "Install Pensieve with a Python that has pythonw.exe."
            )
        if len(subprocess.list2cmdline(command)) > _MOST_COMMAND_CHARS:
            raise ServiceError(
                f"Windows runs no command of over {_MOST_COMMAND_CHARS} characters at login. "
                f"Install Pensieve at a shorter path than {os.path.dirname(command[0])}."
            )

    def is_installed(self) -> bool:
        return os.path.exists(self.file) or self._registry.get(RUN_KEY, self.name) is not None

    def is_enabled(self) -> bool:
        switch = self._registry.get(APPROVED_KEY, self.name)
        is_off = isinstance(switch, bytes) and any(byte % 2 for byte in switch[:1])
        return not is_off and self._registry.get(RUN_KEY, self.name) is not None

    def recorded(self) -> Definition | None:
        return supervisor.load(self.name)

    def install(self, definition: Definition) -> None:
        command = self._command(definition)
        supervisor.save(self.name, definition)
        self._registry.set(RUN_KEY, self.name, subprocess.list2cmdline(command))
        self._registry.delete(APPROVED_KEY, self.name)
        supervisor.start_hidden(command, os.environ)

    def remove(self) -> None:
        for key in (RUN_KEY, APPROVED_KEY):
            self._registry.delete(key, self.name)
        with suppress(FileNotFoundError):
            os.remove(self.file)
        with suppress(OSError):
            os.rmdir(os.path.dirname(self.file))

    def _command(self, definition: Definition) -> list[str]:
        windowless = os.path.join(os.path.dirname(definition.python), "pythonw.exe")
        return [windowless, "-P", "-m", supervisor.__name__, self.name]


if sys.platform == "win32":
    import winreg

    class UserRegistry:
        def get(self, key: str, name: str) -> object:
            with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as held:
                return winreg.QueryValueEx(held, name)[0]
            return None

        def set(self, key: str, name: str, text: str) -> None:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, key) as held:
                winreg.SetValueEx(held, name, 0, winreg.REG_SZ, text)

        def delete(self, key: str, name: str) -> None:
            with (
                suppress(FileNotFoundError),
                winreg.OpenKey(winreg.HKEY_CURRENT_USER, key, 0, winreg.KEY_SET_VALUE) as held,
            ):
                winreg.DeleteValue(held, name)
