"""What a person asks to have verified."""

import os
from typing import Literal, NamedTuple

from pensieve.core.errors import InvalidRequestError

_FORMS = "run/ID, commit/REV, range/A..B or release/TAG"
_LONGEST = 300

_Kind = Literal["run", "commit", "range", "release", "file"]
_NAMED: tuple[_Kind, ...] = ("run", "commit", "release")


class Subject(NamedTuple):
    kind: _Kind
    name: str
    """A range's is its head."""
    base: str | None = None

    def __str__(self) -> str:
        return f"{self.kind}/{self.base or ''}{'..' * (self.kind == 'range')}{self.name}"


def subject_of(text: str, *, takes_files: bool = True) -> Subject:
    """A file in a folder named `run` is spelt `./run/…`."""
    kind, slash, name = text.partition("/")
    for known in _NAMED:
        if slash and kind == known:
            return Subject(known, _checked(name, kind))
    if slash and kind == "range":
        base, dots, head = name.partition("..")
        if not dots or head.startswith("."):
            raise InvalidRequestError("A range is range/A..B, or range/..B from the epoch on.")
        return Subject(
            "range", _checked(head or "HEAD", kind), _checked(base, kind) if base else None
        )
    if takes_files and os.path.isfile(text):
        return Subject("file", text)
    raise InvalidRequestError(f"{text[:_LONGEST]} is not {'a file, ' * takes_files}{_FORMS}.")


def _checked(name: str, kind: str) -> str:
    is_text = all(not (c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff") for c in name)
    if not (0 < len(name) <= _LONGEST and is_text):
        raise InvalidRequestError(
            f"After {kind}/ comes a name of 1 to {_LONGEST} plain characters."
        )
    return name
