"""What every kind of model offers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
"""One row of unit length for each input."""


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], *, tokens: int, as_query: bool) -> Vectors:
        """Only the first `tokens` of each text count."""
