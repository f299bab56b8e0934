"""The folders under `index/`. Each is named for what it holds and its version."""

import logging
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pensieve.core.errors import DamagedIndexError

log = logging.getLogger(__name__)

READY = "ready"
"""The file that marks a folder as whole."""

T = TypeVar("T")


def open_sound(index: Path, name: str, version: int, open_folder: Callable[[Path], T]) -> T | None:
    """Return None if the folder is absent, damaged or of another version."""
    for ready in index.glob(f"{name}-{version}-*/{READY}"):
        try:
            return open_folder(ready.parent)
        except DamagedIndexError as error:
            log.warning("The index of %s is damaged and will be rebuilt: %s", name, error)
    return None


def start_afresh(index: Path, name: str, version: int) -> Path:
    # Each gets a new folder, since Windows cannot delete files that a search still has open.
    for old in index.glob(f"{name}-*/"):
        (old / READY).unlink(missing_ok=True)
        shutil.rmtree(old, ignore_errors=True)
    index.mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{name}-{version}-", dir=index))
