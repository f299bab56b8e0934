"""The models that the built-in engine can run."""

import os
import re
from pathlib import Path

from pensieve.core.errors import InvalidRequestError
from pensieve.search.models import store
from pensieve.search.models.model import Model, Runtime, fingerprint

DEFAULT = Model(
    name="Qwen/Qwen3-4B-GGUF/Qwen3-4B-Q4_K_M.gguf",
    title="Qwen3 4B",
    runtime="llama.cpp",
    identity="chat-qwen3-4b-bc640142",
    download_bytes=2_497_280_256,
    repo="Qwen/Qwen3-4B-GGUF",
    revision="bc640142c66e1fdd12af0bd68f40445458f3869b",
    files=("Qwen3-4B-Q4_K_M.gguf",),
)

_ON_THE_HUB = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/((?:\w[\w.-]*/)*\w[\w.-]*\.gguf))?", re.ASCII)


def chat_model(choice: str) -> Model:
    """Take a GGUF file or a Transformers folder, by its path or by its name on Hugging Face."""
    if choice in ("", DEFAULT.name):
        return DEFAULT
    identity, path = f"chat-{fingerprint(choice)}", Path(os.path.expanduser(choice))
    runtime: Runtime = "llama.cpp" if choice.lower().endswith(".gguf") else "transformers"
    title = path.stem if runtime == "llama.cpp" else path.name
    if path.is_absolute():
        if not os.path.isfile(path if runtime == "llama.cpp" else path / "config.json"):
            raise InvalidRequestError(f"{path} is neither a GGUF file nor a model's folder.")
        return Model(choice, title, runtime, identity, folder=path)
    if named := _ON_THE_HUB.fullmatch(choice):
        files = (named[2],) if named[2] else ()
        return Model(choice, title, runtime, identity, repo=named[1], revision="main", files=files)
    raise InvalidRequestError(
        "Name the model as OWNER/REPO/FILE.gguf or OWNER/REPO on Hugging Face, or give the "
        "absolute path of a GGUF file or of a model's folder."
    )


def weights_of(model: Model, models: Path) -> Path:
    """The file or folder to load."""
    folder = store.folder_of(model, models)
    return folder / model.files[0] if model.runtime == "llama.cpp" and model.repo else folder
