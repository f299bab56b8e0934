"""Where edits land: on the disk, with their receipts, or in memory for a dry run."""

import os
from contextlib import nullcontext
from pathlib import Path

from pensieve.agents.editing import files
from pensieve.agents.editing.files import TextFile
from pensieve.integrate.receipts import Receipts


class Disk:
    def __init__(self, receipts: Receipts, *, is_dry: bool) -> None:
        self.receipts, self._is_dry = receipts, is_dry
        self.has_record = bool(receipts.files)
        """Without one the data folder may be new, and what looks like ours probably is."""
        self._pretended: dict[Path, TextFile] = {}

    def read(self, path: Path) -> TextFile:
        file = files.read(path)
        return self._pretended.get(file.path, file)

    def recorded_as(self, file: TextFile) -> Path:
        """Hard links to one file share the receipt of the first that we wrote."""
        known = self.receipts.files
        twins = (Path(each) for each in known if files.is_same(each, file.path))
        return file.path if str(file.path) in known else next(twins, file.path)

    def write(self, file: TextFile, content: bytes | None, locked: Path | None = None) -> None:
        files.refuse_read_only(files.read(file.path) if self._is_dry else file)
        if self._is_dry:
            self._pretended[file.path] = TextFile(file.path, content)
            return
        self._make_folders(file.path)
        try:
            with files.folder_lock(locked) if locked else nullcontext():
                files.write(file, content)
        finally:
            self.prune_folders(file.path)

    def link(self, path: Path, target: Path) -> None:
        if not self._is_dry:
            self._make_folders(path)
            path.symlink_to(target, target_is_directory=True)

    def unlink(self, path: Path) -> None:
        if not self._is_dry:
            path.unlink()
            self.prune_folders(path)

    def _make_folders(self, path: Path) -> None:
        for folder in reversed(path.parents):
            if not folder.exists():
                folder.mkdir()
                self.receipts.folders = sorted({*self.receipts.folders, str(folder)})

    def prune_folders(self, path: Path) -> None:
        """Remove the folders above a path that were made for us, as far as they are empty."""
        for folder in path.parents:
            if self._is_dry or str(folder) not in self.receipts.folders:
                return
            if folder.exists():
                if folder.is_symlink() or os.listdir(folder):
                    return
                folder.rmdir()
            self.receipts.folders.remove(str(folder))
