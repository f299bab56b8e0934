"""Brings a model's files into its folder. This runs in a child process."""

import errno
import os
import shutil
from dataclasses import replace
from pathlib import Path

from pensieve.core.errors import first_line
from pensieve.core.paths import replace_file, sync_descriptor
from pensieve.search.models import modernbert
from pensieve.search.models.model import Model

_FOR_TRANSFORMERS = (".json", ".safetensors", ".jinja", ".model", ".txt")


def with_files(model: Model, folder: Path) -> Model | str:
    """Ask the hub for a model's files and their size. A string says what went wrong."""
    _keep_quiet()
    import huggingface_hub as hub

    try:
        info = hub.model_info(model.repo, revision=model.revision, token=False)
        names = (each.rfilename for each in info.siblings or ())
        files = model.files or tuple(
            name for name in names if name.endswith(_FOR_TRANSFORMERS) and Path(name).name == name
        )
        if not (model.files or any(name.endswith(".safetensors") for name in files)):
            return (
                f"{model.repo} has no safetensors weights. Name a GGUF file in it, if it has one."
            )
        revision = info.sha or model.revision
        urls = (hub.hf_hub_url(model.repo, name, revision=revision) for name in files)
        size = sum(hub.get_hf_file_metadata(url, token=False).size or 0 for url in urls)
    except Exception as error:
        return _explain(error, model, folder)
    return replace(model, files=files, revision=revision, download_bytes=size)


def install(model: Model, folder: Path) -> str | None:
    """Returns what went wrong, as a sentence."""
    _keep_quiet()
    try:
        for name in model.files:
            if not (folder / name).exists():
                _obtain(model, name, folder)
        if model.runtime == "modernbert":
            modernbert.convert(folder)
            for graph in folder.glob("*.onnx"):
                _flush(graph)
    except Exception as error:
        return _explain(error, model, folder)
    return None


def _keep_quiet() -> None:
    # The hub's client reads these when it is imported.
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")


def _obtain(model: Model, name: str, folder: Path) -> None:
    import huggingface_hub as hub

    target = folder / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if model.folder:
        return _link_or_copy(model.folder / name, target)
    cached = hub.try_to_load_from_cache(model.repo, name, revision=model.revision)
    if isinstance(cached, str):
        return _link_or_copy(Path(cached), target)
    # A download would retry for half a minute without a network, and only warn of a full disk.
    url = hub.hf_hub_url(model.repo, name, revision=model.revision)
    size = hub.get_hf_file_metadata(url, token=False).size or 0
    if size > shutil.disk_usage(folder).free:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    hub.hf_hub_download(model.repo, name, revision=model.revision, local_dir=folder, token=False)
    _flush(target)
    return None


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source.resolve(), target)
    except OSError:
        partial = target.with_name(f"{target.name}.incomplete")
        shutil.copyfile(source, partial)
        _flush(partial)
        replace_file(partial, target)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        sync_descriptor(file.fileno())


def _explain(error: Exception, model: Model, folder: Path) -> str:
    import httpx2
    from huggingface_hub import constants, errors

    failed = f"Cannot download {model.title}"
    match error:
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            size = f" ({model.download_bytes / 1e6:,.0f} MB)" if model.download_bytes else ""
            return f"The disk that holds {folder.parent} has no room for {model.title}{size}."
        case errors.OfflineModeIsEnabled():
            return f"{failed} while HF_HUB_OFFLINE is set."
        case errors.HfHubHTTPError():
            return f"{failed}: {constants.ENDPOINT} answered {error.response.status_code}."
        case httpx2.TransportError() | errors.LocalEntryNotFoundError():
            return f"{failed}: {constants.ENDPOINT} cannot be reached. Check the network."
    return f"Cannot set up {model.title}: {first_line(error)}"
