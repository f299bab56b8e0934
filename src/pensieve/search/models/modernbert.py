"""Runs a ModernBERT on ONNX Runtime from its published weights, with no PyTorch.

Exported graphs quantize a layer's input with one scale for the whole text. ModernBERT has a few
huge activations, which then round the rest away. The graph built here scales each token apart,
which keeps the cosine with the full-precision vector above 0.999 instead of 0.993.
"""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from pensieve.search.models.embedder import Vectors
from pensieve.search.models.model import MODERNBERT_GRAPH

_MOST_TOKENS = 512
_LARGEST_WEIGHT = 63
"""Seven bits, since x86 without VNNI overflows when it adds two products of eight."""


def convert(folder: Path, into: Path | None = None) -> None:
    """Write the graph beside the weights, or into another folder."""
    import onnx
    from safetensors.numpy import load_file

    # onnx has taught NumPy the bfloat16 that the weights are in.
    weights = {
        name.removeprefix("model."): values.astype(np.float32)
        for name, values in load_file(folder / "model.safetensors").items()
    }
    config = json.loads((folder / "config.json").read_bytes())
    draft = (into or folder) / f"{MODERNBERT_GRAPH}.{os.getpid()}"
    onnx.save(_Graph(weights, config).model(), draft, format="protobuf")
    draft.replace(draft.with_name(MODERNBERT_GRAPH))


class ModernBert:
    """Gives the first token's vector. Each text runs alone, so none depends on its batch."""

    def __init__(self, folder: Path, threads: int, graph_folder: Path | None = None) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            (graph_folder or folder) / MODERNBERT_GRAPH, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._pool = ThreadPoolExecutor(threads)
        reach = json.loads((folder / "config.json").read_bytes())["local_attention"] // 2
        places = np.arange(_MOST_TOKENS)
        self._band = np.where(abs(places[:, None] - places) > reach, -1e4, 0).astype(np.float32)

    def embed(self, texts: Sequence[str], *, tokens: int, as_query: bool) -> Vectors:
        self._tokenizer.enable_truncation(min(tokens, _MOST_TOKENS))
        ids = [self._tokenizer.encode(text).ids for text in texts]
        vectors = np.stack(list(self._pool.map(self._run, ids)))
        unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit

    def _run(self, ids: list[int]) -> Vectors:
        band = np.ascontiguousarray(self._band[None, None, : len(ids), : len(ids)])
        vector: Vectors = self._session.run(None, {"ids": np.array([ids]), "band": band})[0][0, 0]
        return vector


class _Graph:
    def __init__(self, weights: dict[str, Vectors], config: dict[str, Any]) -> None:
        self._weights, self._config = weights, config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def model(self) -> Any:
        from onnx import TensorProto, helper

        config = self._config
        table = self._constant(self._weights["embeddings.tok_embeddings.weight"], np.float16)
        state = self._op("Cast", self._op("Gather", table, "ids"), to=TensorProto.FLOAT)
        state = self._norm(state, "embeddings.norm")
        rotations = [self._rotation(config[f"{reach}_rope_theta"]) for reach in ("global", "local")]
        for number in range(config["num_hidden_layers"]):
            is_local = number % config["global_attn_every_n_layers"] > 0
            state = self._layer(state, number, rotations[is_local], is_local=is_local)
        inputs = [
            helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "n"]),
            helper.make_tensor_value_info("band", TensorProto.FLOAT, [1, 1, "n", "n"]),
        ]
        last = self._norm(state, "final_norm")
        output = helper.make_tensor_value_info(last, TensorProto.FLOAT, None)
        return helper.make_model(
            helper.make_graph(self._nodes, "modernbert", inputs, [output], self._constants),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        )

    def _layer(self, state: str, number: int, rotation: list[str], *, is_local: bool) -> str:
        name, zero = f"layers.{number}", self._constant([0], np.int64)
        normed = self._norm(state, f"{name}.attn_norm") if number else state
        query, key, value = self._split(self._linear(normed, f"{name}.attn.Wqkv"), 3)
        turned = [self._fused("RotaryEmbedding", each, zero, *rotation) for each in (query, key)]
        band, heads = ["", "", "band"] * is_local, self._config["num_attention_heads"]
        attended = self._fused("MultiHeadAttention", *turned, value, *band, num_heads=heads)
        if number == self._config["num_hidden_layers"] - 1:
            # Only the first token is read from here on.
            one = self._constant([1], np.int64)
            state, attended = (self._op("Slice", x, zero, one, one) for x in (state, attended))
        state = self._op("Add", state, self._linear(attended, f"{name}.attn.Wo"))

        normed = self._norm(state, f"{name}.mlp_norm")
        inner, gate = self._split(self._linear(normed, f"{name}.mlp.Wi"), 2)
        gated = self._op("Mul", self._fused("Gelu", inner), gate)
        largest = self._op("ReduceMax", self._op("Abs", gated), self._constant([-1], np.int64))
        scale = self._op("Add", largest, self._constant(1e-6, np.float32))
        outer = self._linear(self._op("Div", gated, scale), f"{name}.mlp.Wo")
        return self._op("Add", state, self._op("Mul", outer, scale))

    def _rotation(self, theta: float) -> list[str]:
        width = self._config["hidden_size"] // self._config["num_attention_heads"]
        angles = np.outer(np.arange(_MOST_TOKENS), theta ** (-np.arange(0, width, 2) / width))
        return [self._constant(wave(angles), np.float32) for wave in (np.cos, np.sin)]

    def _linear(self, state: str, name: str) -> str:
        weights = self._weights[f"{name}.weight"].T
        scales = abs(weights).max(axis=0) / _LARGEST_WEIGHT + 1e-12
        rounded = self._constant(np.round(weights / scales), np.int8)
        return self._fused(
            "DynamicQuantizeMatMul", state, rounded, self._constant(scales, np.float32)
        )

    def _norm(self, state: str, name: str) -> str:
        scale = self._constant(self._weights[f"{name}.weight"], np.float32)
        return self._op("LayerNormalization", state, scale, epsilon=self._config["norm_eps"])

    def _split(self, state: str, parts: int) -> list[str]:
        return self._add("Split", [state], parts, axis=-1, num_outputs=parts)

    def _fused(self, name: str, *inputs: str, **attributes: Any) -> str:
        return self._op(name, *inputs, domain="com.microsoft", **attributes)

    def _op(self, name: str, *inputs: str, **attributes: Any) -> str:
        return self._add(name, inputs, 1, **attributes)[0]

    def _add(self, name: str, inputs: Sequence[str], count: int, **attributes: Any) -> list[str]:
        from onnx import helper

        outputs = [f"value{len(self._nodes)}.{n}" for n in range(count)]
        self._nodes.append(helper.make_node(name, inputs, outputs, **attributes))
        return outputs

    def _constant(self, values: Any, kind: type) -> str:
        from onnx import numpy_helper

        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, kind), name))
        return name
