"""What was measured of each built-in model. docs/benchmarks.md has the method."""

from dataclasses import dataclass

from pensieve.search.models.model import Model


@dataclass(frozen=True, slots=True)
class Figures:
    outlines_per_second: float
    """On two slow cores with no GPU."""
    memory_bytes: int
    ndcg: float | None
    """None, like the next two, where the model is too slow to have been measured in full."""
    descriptions_first: float | None
    descriptions_in_top_ten: float | None


FIGURES = {
    "granite": Figures(56, 155_000_000, 0.904, 0.357, 0.76),
    "minilm": Figures(135, 103_000_000, 0.894, 0.274, 0.70),
    "embeddinggemma-2": Figures(6.1, 1_330_000_000, None, None, None),
}

_FLOORS = {"granite": 0.78, "minilm": 0.2, "embeddinggemma-2": 0.6}
_UNKNOWN_FLOOR = 0.15
MEDIA_FLOOR = 0.69


def floor_of(model: Model) -> float:
    """A cosine below this is what the model gives to texts with nothing in common."""
    return _FLOORS.get(model.name, _UNKNOWN_FLOOR)
