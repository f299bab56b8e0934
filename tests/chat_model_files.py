"""A small real chat model, and llama.cpp. `python -m chat_model_files` fetches both."""

import json
import subprocess

from pensieve.app.work.engines.chat_models import chat_model
from pensieve.search.models import store

from model_files import MODELS, unavailable
from rig.programs import FOLDER

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
WEIGHTS = store.folder_of(chat_model(NAME), MODELS)
GGUF = MODELS / "SmolLM2-135M-Instruct-Q8_0.gguf"
LLAMA, LLAMA_VERSION = FOLDER / "llama", "9222"


def need_chat_model():
    if not (GGUF.exists() and (LLAMA / "bin/llama-server").exists()):
        unavailable("The chat model needs `PYTHONPATH=tests python -m chat_model_files`")


def _convert():
    """Its publisher has no GGUF of it, and llama.cpp's converter is in no package of ours."""
    import gguf
    from safetensors.torch import load_file

    config, tokenizer, about = (
        json.loads((WEIGHTS / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    out = gguf.GGUFWriter(draft := GGUF.with_suffix(".incomplete"), "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens])
    out.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(about["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in load_file(WEIGHTS / "model.safetensors").items():
        values = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring dimensions, and Transformers the two halves.
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        name = names.get_name(name, try_suffixes=(".weight",))
        out.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    draft.replace(GGUF)


if __name__ == "__main__":
    if not list(LLAMA.glob(f"conda-meta/llama.cpp-{LLAMA_VERSION}-*.json")):
        create = ["micromamba", "create", "-y", "-q", "-p", LLAMA, "-c", "conda-forge"]
        subprocess.run([*create, f"llama.cpp={LLAMA_VERSION}=cpu*"], check=True)
    if not store.is_fetched(chat_model(NAME), MODELS):
        listed = store.with_files(chat_model(NAME), MODELS, lambda: False)
        store.fetch(listed, MODELS, lambda done, total: None, lambda: False)
    if not GGUF.exists():
        _convert()
    print(f"{NAME} is ready.")
