"""Which of the files that a thread's lines are missing from really have an edit to bring back."""

from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec.structs import replace

from pensieve.threads.claims import Candidate
from pensieve.threads.evidence import Findings, Recoverable
from pensieve.threads.work import Work

Seek = Callable[[str, Collection[str]], Sequence[Candidate]]
"""Takes a clone and some sessions, and gives the last lost edit of each to each file."""


class Recoverables:
    """For one clone. A search is made only when a thread's work or its missing files change."""

    def __init__(self, root: str, seek: Seek) -> None:
        self._root, self._seek = root, seek
        self._known: dict[str, tuple[object, Recoverable | None]] = {}

    def added_to(
        self,
        found: Mapping[str, Findings],
        works: Mapping[str, Work],
        sessions: Mapping[str, Sequence[str]],
    ) -> dict[str, Findings]:
        """All three go by thread."""
        grounds = {id: (works[id], each.unfound) for id, each in found.items() if each.unfound}
        known = {id: each for id, each in self._known.items() if each[0] == grounds.get(id)}
        if asked := {id: sessions.get(id, ()) for id in grounds.keys() - known.keys()}:
            lost = self._seek(self._root, {name for names in asked.values() for name in names})
            for id, names in asked.items():
                work, unfound = grounds[id]
                own = (e for e in lost if e.session in names and e.edit.time >= work.started)
                paths = tuple(dict.fromkeys(each.path for each in own if each.path in unfound))
                session = names[0].partition("/")[2] if paths else ""
                known[id] = (grounds[id], Recoverable(session, paths) if paths else None)
        self._known = known
        return {
            id: replace(each, recoverable=known[id][1] if id in known else None)
            for id, each in found.items()
        }
