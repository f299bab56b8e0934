"""Says how arguments miss their shape, in the caller's own terms."""

from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

_MOST_SAID = 5
_WORDS = {
    "missing": "It is required",
    "extra_forbidden": "It is not expected",
    "model_type": "Input should be an object",
}

_Place = tuple[str | int, ...]


def misfits(error: ValidationError, given: object, shape: type[BaseModel]) -> str:
    found = [(_place(each, given), each) for each in error.errors(include_url=False)[:100]]
    # Of the branches of a union, the one that got further is the one that was meant.
    passed = {place[:depth] for place, _ in found for depth in range(len(place))}
    found = [(place, each) for place, each in found if place not in passed][:_MOST_SAID]
    said = "; ".join(
        f"{_spelt(place)}: {_WORDS.get(each['type'], each['msg'])}" for place, each in found
    )
    if any(len(place) == 1 and each["type"] == "extra_forbidden" for place, each in found):
        names = ", ".join(field.alias or name for name, field in shape.model_fields.items())
        said += f". The method takes {names or 'no arguments'}"
    return f"{said}."


def _place(error: ErrorDetails, given: Any) -> _Place:
    """Pydantic's path also names each union's branch, which is not in what was given."""
    place: _Place = ()
    for step in error["loc"]:
        steps = range(len(given)) if isinstance(given, list) else given
        if isinstance(steps, dict | range) and step in steps:
            place, given = (*place, step), given[step]
    return (*place, error["loc"][-1]) if error["type"] == "missing" else place


def _spelt(place: _Place) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in place)
    return "".join(steps).removeprefix(".") or "params"
