"""Runs an exported encoder on ONNX Runtime."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Encoding, Tokenizer

from pensieve.search.models.embedder import Vectors
from pensieve.search.models.guest import unit_length
from pensieve.search.models.model import Model


class OnnxGraph:
    """Each text runs alone, on one thread.

    An int8 graph scales its activations by the whole input, so in a batch a text's vector would
    depend on its neighbours.
    """

    def __init__(self, folder: Path, model: Model, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # It plans memory for each input length that it has seen.
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            folder / model.graph, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = {
            each.name: np.int32 if each.type == "tensor(int32)" else np.int64
            for each in self._session.get_inputs()
        }
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._pooling = model.pooling
        self._threads = ThreadPoolExecutor(threads)

    def embed(self, texts: Sequence[str], *, tokens: int, as_query: bool) -> Vectors:
        self._tokenizer.enable_truncation(tokens)
        encodings = self._tokenizer.encode_batch(list(texts))
        return unit_length(list(self._threads.map(self._run, encodings)))

    def _run(self, encoding: Encoding) -> Vectors:
        known = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
            "position_ids": range(len(encoding)),
        }
        feed = {
            name: np.array([known[name]], kind)
            for name, kind in self._inputs.items()
            if name in known
        }
        states: Vectors = self._session.run([self._output], feed)[0][0]
        return states if states.ndim == 1 else self._pool(states)

    def _pool(self, states: Vectors) -> Vectors:
        match self._pooling:
            case "cls":
                return np.array(states[0])
            case "lasttoken":
                return np.array(states[-1])
            case "max":
                return np.array(states.max(axis=0))
            case "mean":
                return np.array(states.mean(axis=0))
