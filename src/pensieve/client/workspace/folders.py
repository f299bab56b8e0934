"""Replaces a generated folder in one step, and links to it."""

import ctypes
import hashlib
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from pensieve.core.paths import is_link

_HERE = -100
_EXCHANGE = 2


def fingerprint(folder: Path, salt: str) -> str:
    """It changes when a file does, and cannot be foreseen by whoever supplied the files."""
    paths = sorted(each for each in folder.rglob("*") if "__pycache__" not in each.parts)
    stats = [(str(each), each.lstat()) for each in paths if each.is_symlink() or not each.is_dir()]
    facts = [(path, each.st_ino, each.st_ctime_ns, each.st_mtime_ns) for path, each in stats]
    return hashlib.sha256(ascii([salt, facts]).encode()).hexdigest()


def replace(folder: Path, tree: Mapping[str, str]) -> None:
    """The caller keeps other writers away. What a kill leaves behind goes the next time."""
    draft, old = (folder.with_name(f".{folder.name}.{each}") for each in ("new", "old"))
    _remove(draft, old)
    for name, text in tree.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(text.encode())
    if not _exchange(draft, folder):
        if folder.exists():
            folder.rename(old)
        draft.rename(folder)
    _remove(draft, old)


def _remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders, so that a reader never finds neither. Not every system can."""
    if sys.platform == "win32":
        return False
    system = ctypes.CDLL(None)
    if hasattr(system, "renameat2"):
        return not system.renameat2(_HERE, bytes(one), _HERE, bytes(other), _EXCHANGE)
    return hasattr(system, "renamex_np") and not system.renamex_np(
        bytes(one), bytes(other), _EXCHANGE
    )


def link(folder: Path, name: str, target: Path) -> str | None:
    """Make `name` in the folder lead to the target, or else return why it was not done."""
    path = folder / name
    if os.path.realpath(path) == str(target):
        return None
    if not Path(os.path.realpath(path.parent)).is_relative_to(folder):
        return "a link leads it out of this folder"
    if path.exists() and not is_link(path.lstat()):
        return "something else is there"
    try:
        if not path.parent.exists():
            path.parent.mkdir(parents=True)
            (path.parent / ".gitignore").write_text("*\n")
        path.unlink(missing_ok=True)
        if sys.platform == "win32":
            import _winapi

            # Unlike a symbolic link, a junction needs no privilege.
            _winapi.CreateJunction(str(target), str(path))
        else:
            path.symlink_to(os.path.relpath(target, path.parent.resolve()))
    except OSError as error:
        return error.strerror or str(error)
    return None
