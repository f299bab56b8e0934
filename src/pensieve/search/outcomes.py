"""What became of a session's work. Search only shows it: the application works it out."""

from typing import Literal, NamedTuple, Protocol

Label = Literal["merged", "reverted", "abandoned", "in_progress"]


class Outcome(NamedTuple):
    label: Label
    reason: str
    """A sentence of our own, with no name or subject from the repo in it."""


class Outcomes(Protocol):
    def of(self, session: str) -> Outcome | None:
        """Take `agent/id`, and answer from memory. None is unknown, or that it changed nothing."""


def spoken(label: str | None) -> str:
    return (label or "").replace("_", " ")


def outcome_line(label: str, reason: str | None) -> str:
    return f"Outcome: {spoken(label)}. {reason or ''}".rstrip()
