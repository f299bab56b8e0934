"""Turns counted bytes into estimates of tokens. What an agent would have done is not observed."""

import os
from contextlib import suppress

from pensieve.sources.files.filetypes import is_extracted

BYTES_PER_TOKEN = 4
"""A rule of thumb. Each model has its own tokenizer, and code takes more tokens than prose."""


def estimated_tokens(size: int) -> int:
    return round(size / BYTES_PER_TOKEN)


def text_bytes(path: str, kind: str) -> int:
    """How much an agent reads when it opens a file whole, or 0 if its size does not tell."""
    if kind in ("code", "doc") and not is_extracted(path, kind):
        with suppress(OSError):
            return os.path.getsize(path)
    return 0
