"""What a kind of job must supply. A new kind is one such class, handed to the `Desk`."""

from collections.abc import Collection
from typing import Protocol

from pensieve.app.views import View
from pensieve.core.jobs import Wanted


class Kind(Protocol):
    name: str
    most_chars: int
    """A longer answer is cut."""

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

    def answered(self, subject: str) -> None:
        """Called once an answer is on disk. A kill may come first."""

    def cleared(self) -> None:
        """Called once every answer has been deleted."""
