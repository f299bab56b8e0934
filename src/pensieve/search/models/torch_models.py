"""What the PyTorch runtimes share, and the general one: any sentence-transformers folder."""

from collections.abc import Sequence
from pathlib import Path

import torch

from pensieve.search.models.embedder import Vectors
from pensieve.search.models.guest import unit_length


def choose_device(threads: int) -> str:
    torch.set_num_threads(threads)
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


class SentenceModel:
    def __init__(self, folder: Path, threads: int) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(
            str(folder),
            device=choose_device(threads),
            local_files_only=True,
            trust_remote_code=False,
            model_kwargs={"dtype": torch.float32},
        )
        self._most_tokens = self._model.max_seq_length

    def embed(self, texts: Sequence[str], *, tokens: int, as_query: bool) -> Vectors:
        # A static model has no limit to set.
        if isinstance(self._most_tokens, int):
            self._model.max_seq_length = min(tokens, self._most_tokens)
        # A model that reads pictures too would fetch a bare string that looks like one's address.
        inputs = [{"text": text} for text in texts] if self._reads_media() else list(texts)
        return unit_length(self._model.encode(inputs, prompt="", show_progress_bar=False))

    def _reads_media(self) -> bool:
        return any(map(self._model.supports, ("image", "video", "audio")))
