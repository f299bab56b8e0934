"""What is known about a model without loading it."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Runtime = Literal[
    "onnx", "modernbert", "gemma", "sentence-transformers", "remote", "llama.cpp", "transformers"
]
"""The last two write text, and the others make vectors."""
Pooling = Literal["mean", "cls", "max", "lasttoken"]

MODERNBERT_GRAPH = "pensieve-1.onnx"
"""Built from the weights, after their download."""


@dataclass(frozen=True)
class Model:
    name: str
    """What to choose it by: a built-in name, a folder or a URL."""
    title: str
    runtime: Runtime
    identity: str
    """Safe as a file name. It changes whenever the vectors would."""
    download_bytes: int = 0
    languages: str = ""
    """Empty when unknown."""

    repo: str = ""
    revision: str = ""
    folder: Path | None = None
    """The user's own, which is only ever read."""
    files: tuple[str, ...] = ()
    """Those to take from `repo` or `folder` into the data folder."""

    graph: str = ""
    """The ONNX file."""
    pooling: Pooling = "mean"
    most_tokens: int = 512
    query_prompt: str = ""
    document_prompt: str = ""

    url: str = field(default="", repr=False)
    remote_name: str = ""
    key: str = field(default="", repr=False)

    @property
    def reads_media(self) -> bool:
        return self.runtime == "gemma"


def fingerprint(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]
