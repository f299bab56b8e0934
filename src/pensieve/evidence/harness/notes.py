"""What one hook leaves for a later one of the same session. None of it is evidence."""

import json
import os
from contextlib import suppress

from pensieve.evidence.collect.inbox import key_of
from pensieve.evidence.harness.marks import Marks
from pensieve.sources.git.layout import is_root

_BEGAN = "began"


class Notes:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def begin(self) -> None:
        if not os.path.exists(os.path.join(self.folder, _BEGAN)):
            self._write(_BEGAN, None)

    def began_at(self) -> float:
        return os.stat(os.path.join(self.folder, _BEGAN)).st_mtime

    def open_call(self, call: str, marks: Marks | None) -> None:
        self._write(f"call-{key_of(call)}", marks)

    def is_open(self, call: str) -> bool:
        return os.path.exists(os.path.join(self.folder, f"call-{key_of(call)}"))

    def close_call(self, call: str) -> Marks | None:
        with suppress(FileNotFoundError):
            with open(path := os.path.join(self.folder, f"call-{key_of(call)}"), "rb") as file:
                marks: Marks | None = json.load(file)
            os.unlink(path)
            return marks
        return None

    def add_root(self, root: str) -> None:
        self._write(f"root-{key_of(root)}", root)

    def roots(self) -> list[str]:
        """The working trees in which the session has run a command or edited a file."""
        found = []
        for path in self._files("root-"):
            with suppress(OSError, ValueError), open(path, "rb") as file:
                found.append(json.load(file))
        return sorted(filter(is_root, found))

    def clear(self) -> None:
        with suppress(OSError):
            for path in self._files(""):
                os.unlink(path)
            os.rmdir(self.folder)

    def _files(self, prefix: str) -> list[str]:
        names = os.listdir(self.folder) if os.path.isdir(self.folder) else []
        return [os.path.join(self.folder, name) for name in names if name.startswith(prefix)]

    def _write(self, name: str, value: object) -> None:
        os.makedirs(self.folder, exist_ok=True)
        with open(os.path.join(self.folder, name), "w") as file:
            json.dump(value, file)
