"""The host's other end: what runs in the child. Each runtime is imported only there."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pensieve.core.errors import ModelError, first_line
from pensieve.core.memory import return_free_memory
from pensieve.core.workers import usable_cores
from pensieve.search.models.embedder import Embedder, Vectors
from pensieve.search.models.model import Model

# No tokenizer averages more, and cutting first spares it the rest of a huge text.
_MOST_CHARACTERS_A_TOKEN = 32
_ENVIRONMENT = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
    "OMP_WAIT_POLICY": "PASSIVE",
}


@dataclass(frozen=True)
class Setup:
    model: Model
    folder: Path
    background: bool
    media: frozenset[str]


def serve(task: tuple[Setup, Callable[[Embedder], object]]) -> object:
    """Returns the work's result, or a `ModelError` for the host to raise."""
    setup, work = task
    failed = f"Cannot load {setup.model.title}"
    try:
        embedder = _load(setup)
        failed = f"{setup.model.title} failed"
        return work(embedder)
    except ModelError as error:
        return error
    except Exception as error:
        return ModelError(f"{failed}: {first_line(error)}")


def do_nothing(embedder: Embedder) -> None:
    """The work to ask for when only the loading is wanted."""


def embed(
    model: Model, texts: list[str], tokens: int, as_query: bool, embedder: Embedder
) -> Vectors:
    if not texts:
        return np.empty((0, 0), np.float32)
    prompt = model.query_prompt if as_query else model.document_prompt
    # Names from the file system can hold lone surrogates, which tokenizers and JSON refuse.
    texts = [
        prompt + text[: tokens * _MOST_CHARACTERS_A_TOKEN].encode(errors="replace").decode()
        for text in texts
    ]
    tokens = min(tokens + len(prompt) // 3, model.most_tokens)
    return embedder.embed(texts, tokens=tokens, as_query=as_query)


def unit_length(rows: ArrayLike) -> Vectors:
    """A row of zeros stays one, and so is near to nothing."""
    vectors = np.asarray(rows, np.float32)
    if not np.isfinite(vectors).all():
        raise ValueError("its vectors hold values that are not numbers")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32)


@cache
def _load(setup: Setup) -> Embedder:
    os.environ.update(_ENVIRONMENT)
    embedder = _build(setup)
    return_free_memory()
    return embedder


def _build(setup: Setup) -> Embedder:
    model, folder = setup.model, setup.folder
    texts_at_once = usable_cores() if setup.background else 1
    # One short text does not keep more than a few threads busy.
    torch_threads = max(texts_at_once, min(usable_cores(), 4))
    if setup.media and not model.reads_media:
        raise ModelError(f"{model.title} reads only text. Media needs EmbeddingGemma 2.")
    if model.runtime in ("onnx", "modernbert"):
        import onnxruntime

        onnxruntime.disable_telemetry_events()
    match model.runtime:
        case "onnx":
            from pensieve.search.models.onnx_graph import OnnxGraph

            return OnnxGraph(folder, model, texts_at_once)
        case "modernbert":
            from pensieve.search.models.modernbert import ModernBert

            return ModernBert(folder, texts_at_once)
        case "gemma":
            from pensieve.search.models.gemma import Gemma

            return Gemma(folder, torch_threads, setup.media)
        case "sentence-transformers":
            from pensieve.search.models.torch_models import SentenceModel

            return SentenceModel(folder, torch_threads)
        case "remote":
            from pensieve.search.models.remote import Remote

            return Remote(model, patient=setup.background)
        case _:
            raise ModelError(f"{model.title} makes no vectors.")
