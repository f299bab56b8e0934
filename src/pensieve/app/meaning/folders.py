"""Where each model's vectors are kept under `index/`."""

import shutil
from pathlib import Path

from pensieve.search.models.model import Model

VERSION = 1
"""Raise this whenever the same item would give other pieces, or a shelf's format changes."""

_SERVING = "serving"


def vectors_folder(index: Path, model: Model) -> Path:
    return index / f"vectors-{VERSION}-{model.identity}"


def delete_shelf(file: Path) -> None:
    for each in file.parent.glob(f"{file.name}*"):
        each.unlink(missing_ok=True)


def shelves(index: Path, name: str) -> list[Path]:
    return list(index.glob(f"vectors-*/{name}.db"))


def delete_shelves(index: Path, name: str) -> None:
    for file in shelves(index, name):
        delete_shelf(file)


def delete_outdated(index: Path) -> None:
    for folder in index.glob("vectors-*/"):
        if not folder.name.startswith(f"vectors-{VERSION}-"):
            shutil.rmtree(folder, ignore_errors=True)


def note_serving(index: Path, model: Model) -> None:
    """Record whose vectors answer searches, so that a change of model outlasts a restart."""
    (index / f"vectors-{_SERVING}").write_text(model.name, encoding="utf-8")


def last_serving(index: Path) -> str:
    file = index / f"vectors-{_SERVING}"
    return file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""
