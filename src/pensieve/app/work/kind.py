"""What a kind of job must supply. A new kind is one subclass, handed to the `Desk`."""

from collections.abc import Collection
from typing import Protocol

from pensieve.app.views import View
from pensieve.core.jobs import Wanted


class Kind(Protocol):
    name: str
    most_chars: int
    """A longer answer is cut."""
    keeps_lines: bool = False
    """An answer is not made one line."""
    holds_up: bool = False
    """No job of any kind is handed out while this one's `wanted` is None."""
    is_blended: bool = False
    """An answer draws on many items and does not say which, so any `forget` deletes them all."""

    def mark(self) -> object:
        """Something that differs when `wanted` may. It is read often, so it must cost nothing."""

    def wanted(self, now: float) -> list[Wanted] | None:
        """Every subject that should have an answer, or None while that cannot be known."""

    def within(self, subjects: Collection[str], view: View) -> set[str]:
        """Those that a caller may see."""

    def prompt(self, subject: str) -> str | None:
        """The task, with all stored text behind `>`. None if there is nothing to write about.

        Raises `LookupError` if the subject is not there.
        """

    def accepted(self, subject: str, answer: str) -> str:
        """What to keep of an answer, which is by now masked and cut.

        `InvalidRequestError` refuses it: an agent is told why, and an engine's job has failed.
        """
        return answer

    def answered(self, subject: str) -> None:
        """Called once an answer is on disk. A kill may come first."""
        return

    def cleared(self) -> None:
        """Called once all its answers have been deleted."""
        return
