"""The folder of Markdown files. It is a copy of the database, so it needs no care over a crash."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress

from pensieve.core.paths import DataFolder, replace_file
from pensieve.sources.connections.storage.markdown import folder_name


def folder_of(data: DataFolder, connection: str) -> str:
    return os.path.join(data.connections, folder_name(connection))


class Mirror:
    """One connection's. A file's time is its version, which shows one that is behind or edited."""

    def __init__(self, data: DataFolder, connection: str) -> None:
        self.folder = folder_of(data, connection)
        # Beside the folder, where the index does not look.
        self._draft = os.path.join(data.connections, f".{folder_name(connection)}.draft")

    def create(self) -> None:
        for each in (os.path.dirname(self.folder), self.folder):
            with suppress(FileExistsError):
                os.mkdir(each, 0o700)

    def stamp(self) -> int | None:
        """Differs when a file has come or gone."""
        try:
            return os.stat(self.folder).st_mtime_ns
        except OSError:
            return None

    def versions(self) -> dict[str, int]:
        found = {}
        with os.scandir(self.folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if (status := entry.stat(follow_symlinks=False)).st_size:
                        found[entry.name] = int(status.st_mtime)
        return found

    def write(self, name: str, text: str, version: int) -> None:
        descriptor = os.open(self._draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with open(descriptor, "w", encoding="utf-8", newline="\n") as file:
            file.write(text)
        os.utime(self._draft, (version, version))
        replace_file(self._draft, os.path.join(self.folder, name))

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.remove(os.path.join(self.folder, name))

    def keep_only(self, names: Collection[str]) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._draft)
        with suppress(FileNotFoundError), os.scandir(self.folder) as entries:
            for entry in [each for each in entries if each.name not in names]:
                if entry.name.endswith(".md") and not entry.is_dir():
                    self.remove(entry.name)

    def delete(self) -> None:
        self.keep_only(())
        shutil.rmtree(self.folder, ignore_errors=True)
