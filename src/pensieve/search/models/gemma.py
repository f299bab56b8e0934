"""EmbeddingGemma 2, which puts text, pictures and sound in one space.

This calls transformers directly. Through sentence-transformers the model needs torchvision even
for text, and a text that looks like the address of a picture would be fetched.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from tokenizers import Tokenizer

from pensieve.search.models.embedder import Vectors
from pensieve.search.models.guest import unit_length
from pensieve.search.models.torch_models import choose_device

Pixels = NDArray[np.uint8]
"""Rows of RGB."""

# The smallest budget. The default of 280 takes five times as long for much the same vector.
_PICTURE_TOKENS = 70
_TOKENS_A_BATCH = {"cpu": 1024, "mps": 4096, "cuda": 16384}


class Gemma:
    def __init__(self, folder: Path, threads: int, media: frozenset[str]) -> None:
        self._device = choose_device(threads)
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if media & {"image", "video"}:
            self._patches = transformers.Gemma4ImageProcessorPil.from_pretrained(folder)
        else:
            config.vision_config = None
        if "audio" in media:
            self._spectrogram = transformers.Gemma4AudioFeatureExtractor.from_pretrained(folder)
        else:
            config.audio_config = None
        self._config = config
        self._model = transformers.EmbeddingGemma2Model.from_pretrained(
            folder, config=config, dtype=torch.bfloat16
        )
        # float16 overflows in this model, and bfloat16 is slow without hardware for it.
        if not (self._device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)):
            _compute_in_float32(self._model)
        self._model.to(self._device)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        # Source code may well mention the tokens that stand for a picture or a sound.
        self._tokenizer.encode_special_tokens = True

    def embed(self, texts: Sequence[str], *, tokens: int, as_query: bool) -> Vectors:
        self._tokenizer.enable_truncation(tokens)
        rows = [encoding.ids for encoding in self._tokenizer.encode_batch(list(texts))]
        # Texts of like length go together, so that little of a batch is padding.
        order = sorted(range(len(rows)), key=lambda at: -len(rows[at]))
        vectors = np.empty((len(rows), self._config.text_config.embedding_dim), np.float32)
        while order:
            size = max(1, _TOKENS_A_BATCH[self._device] // len(rows[order[0]]))
            batch, order = order[:size], order[size:]
            vectors[batch] = self._run([rows[at] for at in batch])
        return vectors

    def embed_picture(self, picture: Pixels) -> Vectors:
        ids, values, positions = self._see([picture], self._config.image_token_id)
        return self._run([ids], pixel_values=values, image_position_ids=positions)

    def embed_frames(self, frames: Sequence[Pixels]) -> Vectors:
        ids, values, positions = self._see(frames, self._config.video_token_id)
        return self._run(
            [ids],
            pixel_values_videos=values,
            video_position_ids=positions,
            num_frames_per_video=torch.tensor([len(frames)]),
        )

    def embed_sound(self, samples: NDArray[np.float32]) -> Vectors:
        """Up to 30 seconds, mono, at 16 kHz."""
        config = self._config
        heard = self._spectrogram([samples], return_tensors="pt")
        # The encoder makes one token of every four frames.
        sound = [config.audio_token_id] * int(heard["input_features_mask"][0, ::4].sum())
        ids = self._enclose([config.boa_token_id, *sound, config.eoa_token_index])
        return self._run([ids], **heard)

    def _see(self, pictures: Sequence[Pixels], token: int) -> tuple[list[int], Any, Any]:
        seen = self._patches(
            list(pictures),
            max_soft_tokens=_PICTURE_TOKENS,
            input_data_format="channels_last",
            return_tensors="pt",
        )
        ids: list[int] = []
        for count in seen["num_soft_tokens_per_image"]:
            ids += [self._config.boi_token_id, *[token] * int(count), self._config.eoi_token_id]
        return self._enclose(ids), seen["pixel_values"], seen["image_position_ids"]

    def _enclose(self, ids: list[int]) -> list[int]:
        return [self._config.text_config.bos_token_id, *ids, self._config.text_config.eos_token_id]

    def _run(self, rows: list[list[int]], **media: Any) -> Vectors:
        pad = torch.nn.utils.rnn.pad_sequence
        ids = pad([torch.tensor(row) for row in rows], batch_first=True)
        mask = pad([torch.ones(len(row), dtype=torch.long) for row in rows], batch_first=True)
        inputs = {"input_ids": ids, "attention_mask": mask, **media}
        precision = self._model.language_model.norm.weight.dtype
        for name, tensor in inputs.items():
            inputs[name] = tensor.to(
                self._device, precision if tensor.is_floating_point() else None
            )
        with torch.inference_mode():
            states = self._model(**inputs).last_hidden_state.float().cpu()
        # The sum points where the mean does.
        return unit_length((states * mask.unsqueeze(-1)).sum(dim=1).numpy())


def _compute_in_float32(model: Any) -> None:
    """The table of tokens, half of the text model, is only looked up. It stays in its file."""
    table = model.get_input_embeddings()
    stored = table.weight
    table.weight = None
    model.float()
    table.weight = stored
    table.register_forward_hook(lambda _module, _ids, rows: rows.float())
