"""The models to choose from. The daemon imports this, so it imports nothing heavy."""

import os
from importlib.util import find_spec
from pathlib import Path

from pensieve.core.errors import InvalidRequestError
from pensieve.core.extras import extra_command
from pensieve.search.models import servers
from pensieve.search.models.folders import describe_folder
from pensieve.search.models.model import Model, fingerprint

__all__ = ["BUILT_IN", "Model", "extra_command", "missing_extra", "resolve"]

# An identity ends in a number. Raise it when a change in how the model is run changes its vectors.
_MODELS = (
    Model(
        name="granite",
        title="Granite Embedding Small R2",
        runtime="modernbert",
        identity="granite-2ab6fa8e-1",
        download_bytes=98_916_782,
        languages="English",
        repo="ibm-granite/granite-embedding-small-english-r2",
        revision="2ab6fa8ea2d674564defd37171ae19079b864b33",
        files=("config.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors"),
        pooling="cls",
        most_tokens=8192,
    ),
    Model(
        name="minilm",
        title="all-MiniLM-L6-v2",
        runtime="onnx",
        identity="minilm-751bff37-1",
        download_bytes=23_684_031,
        languages="English",
        repo="Xenova/all-MiniLM-L6-v2",
        revision="751bff37182d3f1213fa05d7196b954e230abad9",
        files=("tokenizer.json", "onnx/model_quantized.onnx"),
        graph="onnx/model_quantized.onnx",
        most_tokens=256,
    ),
    Model(
        name="embeddinggemma-2",
        title="EmbeddingGemma 2",
        runtime="gemma",
        identity="embeddinggemma-2-f9972ac2-1",
        download_bytes=1_521_098_079,
        languages="More than 100",
        repo="google/embeddinggemma-2",
        revision="f9972ac22e696a105c482202646979e33e4b5a1e",
        files=(
            "config.json",
            "config_sentence_transformers.json",
            "sentence_bert_config.json",
            "modules.json",
            "1_Pooling/config.json",
            "2_Normalize/config.json",
            "chat_template.jinja",
            "preprocessor_config.json",
            "processor_config.json",
            "tokenizer_config.json",
            "tokenizer.json",
            "model.safetensors",
        ),
        most_tokens=8192,
        query_prompt="task: search result | query: ",
        document_prompt="title: none | text: ",
    ),
)
BUILT_IN: dict[str, Model] = {model.name: model for model in _MODELS}

_TORCH_MODULES = ("torch", "transformers", "sentence_transformers")
_EXTRAS = {"gemma": _TORCH_MODULES, "media": (*_TORCH_MODULES, "av", "PIL", "pillow_heif")}


def resolve(choice: str, remote_name: str = "", key: str = "") -> Model:
    """`choice` is a built-in name, a folder, or the URL of an OpenAI-compatible server."""
    choice = choice.strip()
    for model in _MODELS:
        if choice.lower() in (model.name, model.repo.lower()):
            return model
    if choice.lower().startswith(("http://", "https://")):
        return _describe_server(choice, remote_name.strip(), key.strip())
    if os.path.isabs(folder := os.path.expanduser(choice)):
        return describe_folder(Path(folder))
    raise InvalidRequestError(
        f"That is not a search model. Choose {', '.join(BUILT_IN)}, the absolute path of a "
        "model's folder, or the http(s) URL of an OpenAI-compatible embeddings server."
    )


def missing_extra(model: Model, *, media: bool = False) -> str | None:
    """The command, to run in the clone, that installs what this model lacks."""
    if model.runtime not in ("gemma", "sentence-transformers"):
        return None
    extra = "media" if media and model.reads_media else "gemma"
    return None if all(map(find_spec, _EXTRAS[extra])) else extra_command(extra)


def _describe_server(address: str, remote_name: str, key: str) -> Model:
    parts = servers.endpoint(address, "/embeddings", key, "embeddings server")
    shown = servers.shown(parts)
    return Model(
        name=shown,
        title=f"{remote_name or 'The model'} at {parts.netloc}",
        runtime="remote",
        identity=f"remote-{fingerprint(shown, remote_name)}",
        most_tokens=8192,
        url=parts.geturl(),
        remote_name=remote_name,
        key=key,
    )
