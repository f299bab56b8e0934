import json
import os
import re
import subprocess
import sys

import pytest

from pensieve.core.errors import InvalidRequestError
from pensieve.search.models import catalog
from pensieve.search.models.catalog import BUILT_IN, missing_extra, resolve

ONNX = {"onnx/model.onnx": "", "tokenizer.json": {}}
WEIGHTS = {"config.json": {"model_type": "bert"}, "model.safetensors": "", "tokenizer.json": {}}
CLS = {"1_Pooling/config.json": {"pooling_mode_cls_token": True}}
MODERNBERT = {"model_type": "modernbert", "global_rope_theta": 8e4}
DENSE = {"modules.json": [{"type": "sentence_transformers.models.Dense"}]}


def folder_with(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return str(folder)


@pytest.mark.parametrize(
    ("choice", "name"),
    [
        (" Granite ", "granite"),
        ("MiniLM", "minilm"),
        ("xenova/all-minilm-l6-v2", "minilm"),
        ("google/embeddinggemma-2", "embeddinggemma-2"),
    ],
)
def test_a_built_in_model_goes_by_its_name_or_its_hub_id(choice, name):
    assert resolve(choice) is BUILT_IN[name]


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ("", "Choose granite, minilm"),
        ("models/mine", "absolute path"),
        ("/no/such/folder", "no folder"),
        ("ftp://localhost/v1", "not a search model"),
        ("http://", "host and port"),
        ("http://localhost:port/v1", "host and port"),
        ("http://me:secret@localhost/v1", "Leave the name and password out"),
    ],
)
def test_a_bad_choice_is_explained(choice, reason):
    with pytest.raises(InvalidRequestError, match=reason):
        resolve(choice)


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/embeddings"])
def test_a_server_is_named_by_its_base_or_its_endpoint(path):
    assert resolve(f"http://LocalHost:11434{path}").url == "http://localhost:11434/v1/embeddings"


def test_a_server_is_known_by_its_url_and_model_but_not_its_key():
    model = resolve("http://localhost/v1?token=hush", "org/small:latest", "secret")
    assert re.fullmatch(r"[a-z0-9-]+", model.identity)
    assert model.identity == resolve("http://localhost", "org/small:latest", "other").identity
    assert model.identity != resolve("http://localhost", "large").identity
    assert model.identity != resolve("http://localhost:81", "org/small:latest").identity
    assert not re.search("secret|hush", repr(model))


def test_a_key_that_cannot_be_a_header_is_refused_unquoted():
    with pytest.raises(InvalidRequestError, match="one line") as refusal:
        resolve("http://localhost", "small", "sec\nret")
    assert "sec" not in str(refusal.value)


@pytest.mark.parametrize(
    ("files", "runtime", "pooling"),
    [
        (ONNX, "onnx", "mean"),
        (ONNX | WEIGHTS | CLS, "onnx", "cls"),
        (ONNX | {"1_Pooling/config.json": {"pooling_mode": "lasttoken"}}, "onnx", "lasttoken"),
        (ONNX | WEIGHTS | DENSE, "sentence-transformers", "mean"),
        (WEIGHTS, "sentence-transformers", "mean"),
        (WEIGHTS | CLS | {"config.json": MODERNBERT}, "modernbert", "cls"),
        (WEIGHTS | {"config.json": MODERNBERT}, "sentence-transformers", "mean"),
        (
            WEIGHTS | CLS | {"config.json": MODERNBERT | {"mlp_bias": True}},
            "sentence-transformers",
            "cls",
        ),
        (WEIGHTS | {"config.json": {"model_type": "embedding_gemma2"}}, "gemma", "mean"),
    ],
)
def test_the_files_of_a_folder_choose_its_runtime(home, files, runtime, pooling):
    folder_with(home / "mine", files)
    model = resolve("~/mine")
    assert (model.runtime, model.pooling) == (runtime, pooling)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"model.onnx": ""}, "holds no model"),
        (WEIGHTS | {"config.json": "{"}, "damaged"),
        (WEIGHTS | {"config.json": [1]}, "damaged"),
        (WEIGHTS | {"modules.json": [{"type": "custom.Encoder"}]}, "its own code"),
    ],
)
def test_a_folder_that_cannot_be_run_is_explained(tmp_path, files, reason):
    with pytest.raises(InvalidRequestError, match=reason):
        resolve(folder_with(tmp_path, files))


def test_a_folder_is_known_by_the_files_that_make_its_vectors(tmp_path):
    before = resolve(folder_with(tmp_path / "a", ONNX)).identity
    os.rename(tmp_path / "a", tmp_path / "b")
    assert resolve(folder_with(tmp_path / "b", {"README.md": "Mine."})).identity == before
    pooled = resolve(folder_with(tmp_path / "b", CLS)).identity
    trained = resolve(folder_with(tmp_path / "b", {"onnx/model.onnx": "new"})).identity
    assert len({before, pooled, trained}) == 3


def test_an_absent_extra_gives_its_command(monkeypatch):
    gemma = BUILT_IN["embeddinggemma-2"]
    monkeypatch.setattr(catalog, "find_spec", lambda name: name != "av")
    assert missing_extra(gemma) is None
    assert missing_extra(gemma, media=True).endswith("pip install -e '.[media]'")
    monkeypatch.setattr(catalog, "find_spec", lambda name: None)
    assert sys.executable in missing_extra(gemma)
    assert missing_extra(gemma).endswith("'.[gemma]'")
    assert missing_extra(BUILT_IN["granite"]) is None


def test_the_daemons_side_imports_nothing_heavy(tmp_path):
    program = """
import pathlib, sys
import pensieve.app.meaning.media
from pensieve.search.models import catalog, store
for model in catalog.BUILT_IN.values():
    catalog.missing_extra(model, media=True), store.is_present(model, pathlib.Path("."))
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "pensieve.search.models.host" in loaded
    assert not loaded & set("onnx onnxruntime tokenizers torch huggingface_hub av PIL".split())
