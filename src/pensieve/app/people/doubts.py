"""Collects the reasons for which an answer about ownership is not the whole truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pensieve.app.freshness import Progress
from pensieve.app.people.blamed import Blamed


@dataclass(slots=True)
class Doubts:
    indexing: Progress | None
    notes: list[str]
    done: int = 0
    total: int = 0
    is_pending: bool = False

    def see(self, blamed: Blamed, paths: Sequence[str]) -> None:
        missing = len(blamed.missing(paths))
        self.done, self.total = self.done + len(paths) - missing, self.total + len(paths)
        self.is_pending |= bool(missing) and not blamed.history.failure
        self.notes += blamed.problems()

    def fields(self, *remarks: str) -> dict[str, Any]:
        notes = list(dict.fromkeys(self.notes))
        pending = (self.done, self.total) if self.is_pending or self.indexing else None
        if self.indexing:
            notes.append("Still indexing, so this is partial.")
        elif pending:
            notes.append(
                f"Blame is under way ({self.done:,} of {self.total:,} files), so this is partial."
            )
        return {"notes": [*notes, *remarks], "complete": not notes, "pending": pending}
