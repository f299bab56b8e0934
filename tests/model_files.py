"""The real models, for tests. `python -m model_files [NAME…]` downloads them to build/models."""

import os
import sys
from pathlib import Path

import pytest

from pensieve.search.models import store
from pensieve.search.models.catalog import BUILT_IN, missing_extra

MODELS = Path(__file__).resolve().parent.parent / "build" / "models"


def models_folder(name, *, media=False):
    """A `models` folder in which that model is ready. All tests share it, so none may change it."""
    need_extra(name, media=media)
    if not store.is_present(BUILT_IN[name], MODELS):
        unavailable(f"{name} needs `PYTHONPATH=tests python -m model_files {name}`")
    return MODELS


def add_model(name, models):
    """Put the model in a data folder's own `models` folder, from which it may be removed."""
    source = store.folder_of(BUILT_IN[name], models_folder(name))
    for path in filter(Path.is_file, source.rglob("*")):
        link = store.folder_of(BUILT_IN[name], models) / path.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)


def need_extra(name, *, media=False):
    if command := missing_extra(BUILT_IN[name], media=media):
        unavailable(f"{name} needs `{command}`")


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


if __name__ == "__main__":
    for wanted in sys.argv[1:] or BUILT_IN:
        store.fetch(BUILT_IN[wanted], MODELS, lambda done, total: None, lambda: False)
        print(f"{wanted} is ready.")
