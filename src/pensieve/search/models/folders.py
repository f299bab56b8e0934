"""Works out how to run a model that the user keeps in a folder."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, cast, get_args

from pensieve.core.errors import InvalidRequestError
from pensieve.search.models.model import Model, Pooling, fingerprint

_GRAPHS = ("model.onnx", "model_quantized.onnx")
_WEIGHTS = (".onnx", ".onnx_data", ".data", ".safetensors", ".bin")
_MODERNBERT_FILES = ("config.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors")
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
    "pooling_mode_weightedmean_tokens": "weightedmean",
}


def describe_folder(folder: Path) -> Model:
    try:
        if not folder.is_dir():
            raise InvalidRequestError(f"There is no folder at {folder}.")
        return _describe(folder)
    except OSError as error:
        raise InvalidRequestError(f"Cannot read {folder}: {error.strerror}.") from error
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        raise InvalidRequestError(f"The model's JSON files in {folder} are damaged.") from error


def _describe(folder: Path) -> Model:
    config = _read(folder / "config.json")
    prompts = _read(folder / "config_sentence_transformers.json").get("prompts") or {}
    modules = [module["type"] for module in _read(folder / "modules.json")]
    pooling = _pooling(_read(folder / "1_Pooling/config.json"))
    model = Model(
        name=str(folder),
        title=folder.name,
        runtime="sentence-transformers",
        identity=f"folder-{_fingerprint_files(folder)}-1",
        folder=folder,
        pooling=pooling or "mean",
        most_tokens=int(_read(folder / "sentence_bert_config.json").get("max_seq_length") or 512),
        query_prompt=str(prompts.get("query", "")),
        document_prompt=str(prompts.get("document") or prompts.get("passage", "")),
    )
    # Later modules, such as a dense layer, are usually not part of an exported graph.
    is_plain = pooling and {name.rpartition(".")[2] for name in modules} <= _PLAIN_MODULES
    has_weights = any(folder.glob("*.safetensors")) or any(folder.glob("pytorch_model*.bin"))
    graph = _find_graph(folder)
    if graph and (folder / "tokenizer.json").is_file() and (is_plain or not has_weights):
        return replace(model, runtime="onnx", graph=graph)
    if not (has_weights and (config or modules)):
        raise InvalidRequestError(
            f"{folder} holds no model. It needs an .onnx file with tokenizer.json, "
            "or config.json with model.safetensors."
        )
    if config.get("model_type") == "embedding_gemma2" and is_plain and pooling == "mean":
        return replace(model, runtime="gemma", most_tokens=8192)
    is_whole = all((folder / name).is_file() for name in _MODERNBERT_FILES)
    if _is_usual_modernbert(config) and is_plain and is_whole and pooling == "cls":
        return replace(model, runtime="modernbert", files=_MODERNBERT_FILES)
    if not all(name.startswith("sentence_transformers.") for name in modules):
        raise InvalidRequestError(f"The model in {folder} needs its own code, which is never run.")
    return model


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _pooling(config: dict[str, Any]) -> Pooling | None:
    """None for a kind that only sentence-transformers knows. Its format changed in version 6."""
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if config.get(flag)]
    mode = config.get("pooling_mode") or "+".join(flagged) or "mean"
    return cast(Pooling, mode) if mode in get_args(Pooling) else None


def _is_usual_modernbert(config: dict[str, Any]) -> bool:
    """The only variant for which a graph is built."""
    return (
        config.get("model_type") == "modernbert"
        and "global_rope_theta" in config
        and config.get("hidden_activation", "gelu") == "gelu"
        and not any(config.get(f"{part}_bias") for part in ("attention", "mlp", "norm"))
    )


def _find_graph(folder: Path) -> str:
    """Prefer the usual names: the other exports are each tuned for one kind of processor."""
    graphs = sorted([*folder.glob("*.onnx"), *folder.glob("onnx/*.onnx")])
    usual = [graph for name in _GRAPHS for graph in graphs if graph.name == name]
    return (usual or graphs)[0].relative_to(folder).as_posix() if graphs else ""


def _fingerprint_files(folder: Path) -> str:
    """By size and time, since reading gigabytes of weights would hold up every start."""
    facts = []
    for path in sorted([*folder.glob("*"), *folder.glob("[!.]*/*")]):
        if path.suffix in (*_WEIGHTS, ".json", ".txt", ".model") and path.is_file():
            status = path.stat()
            facts.append((path.relative_to(folder).as_posix(), status.st_size, status.st_mtime_ns))
    return fingerprint(*facts)
