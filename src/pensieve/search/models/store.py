"""Keeps models in the data folder, each under its identity."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pensieve.core.errors import ModelError
from pensieve.core.lock import Lock
from pensieve.core.workers import Worker, WorkerLostError
from pensieve.search.models.model import MODERNBERT_GRAPH, Model

T = TypeVar("T")

_READY = "ready"
_PATIENCE = 24 * 3600
_POLL_SECONDS = 0.2


def folder_of(model: Model, models: Path) -> Path:
    """Where the model is loaded from."""
    return model.folder if model.folder and not model.files else models / model.identity


def is_present(model: Model, models: Path) -> bool:
    folder = folder_of(model, models)
    if model.runtime == "modernbert" and not (folder / MODERNBERT_GRAPH).exists():
        return False
    return not model.files or all((folder / name).exists() for name in (_READY, *model.files))


def is_fetched(model: Model, models: Path) -> bool:
    """For a model whose files only the hub can list."""
    return (models / model.identity / _READY).exists() and is_present(model, models)


def with_files(model: Model, models: Path, should_stop: Callable[[], bool]) -> Model | None:
    """Complete a model of which only the name is known. None means that it was told to stop."""
    if model.download_bytes:
        return model
    return _run_child(_list, model, models / model.identity, lambda _: None, should_stop)


def fetch(
    model: Model,
    models: Path,
    on_progress: Callable[[int, int], None],
    should_stop: Callable[[], bool],
) -> None:
    """Download and convert. When told to stop, this returns with the model still absent.

    Whole files outlast a stop or a kill. The one in progress starts again.
    """
    if is_present(model, models):
        return
    folder, total = folder_of(model, models), model.download_bytes
    lock = Lock(str(models / f"{model.identity}.lock"))
    try:
        models.mkdir(parents=True, exist_ok=True)
        while not lock.acquire(_POLL_SECONDS):
            if should_stop():
                return
        if is_present(model, models):
            return
        for path in list(folder.rglob("*")):
            if path.is_file() and path.relative_to(folder).as_posix() not in model.files:
                path.unlink()
        if _run_child(
            _install, model, folder, lambda done: on_progress(min(done, total), total), should_stop
        ):
            (folder / _READY).touch()
            on_progress(total, total)
    except OSError as error:
        raise ModelError(f"Cannot keep {model.title} in {models}: {error.strerror}.") from error
    finally:
        lock.release()


def remove(model: Model, models: Path) -> None:
    """Only Pensieve's copy goes, never the user's folder or Hugging Face cache."""
    folder = models / model.identity
    (folder / _READY).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


def _run_child(
    work: Callable[[tuple[Model, Path]], T | str],
    model: Model,
    folder: Path,
    report: Callable[[int], None],
    should_stop: Callable[[], bool],
) -> T | None:
    """`work` returns a string if it fails. None means that it was told to stop."""
    worker = Worker()
    try:
        with ThreadPoolExecutor(1, "model-download") as thread:
            call = thread.submit(worker.call, work, (model, folder), _PATIENCE)
            try:
                while not call.done():
                    if should_stop():
                        return None
                    report(_bytes_in(folder))
                    wait([call], _POLL_SECONDS)
            finally:
                worker.kill()
        outcome = call.result()
    except WorkerLostError:
        outcome = f"The process that fetches {model.title} ended early. Try again."
    finally:
        worker.end()
    if isinstance(outcome, str):
        raise ModelError(outcome)
    return outcome


def _install(task: tuple[Model, Path]) -> str | bool:
    from pensieve.search.models.download import install

    return install(*task) or True


def _list(task: tuple[Model, Path]) -> Model | str:
    from pensieve.search.models import download

    return download.with_files(*task)


def _bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        # Files are renamed as they finish.
        with suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total
