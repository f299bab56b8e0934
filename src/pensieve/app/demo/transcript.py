"""What the writers of each agent's sessions share."""

import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

_READING_SECONDS, _CHARS_A_SECOND, _CHARS_A_TOKEN, _PREAMBLE_TOKENS = 6, 25, 4, 14_000

Todo = tuple[str, str]
"""Its text and its status."""


class Clock:
    def __init__(self, now: float) -> None:
        self.now = now

    def stamp(self, seconds: float) -> str:
        self.now += seconds
        moment = datetime.fromtimestamp(self.now, UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Transcript(ABC):
    """Ids follow from the title, so a link to a session holds for every sample."""

    def __init__(self, home: Path, cwd: Path, branch: str, title: str, clock: Clock) -> None:
        self.home, self.cwd, self.branch, self.title, self.clock = home, cwd, branch, title, clock
        self.id = str(uuid.uuid5(uuid.NAMESPACE_URL, title))
        self.records: list[Mapping[str, object]] = []
        self._tokens_so_far = _PREAMBLE_TOKENS

    @abstractmethod
    def prompt(self, text: str) -> None: ...

    @abstractmethod
    def think(self, text: str) -> None: ...

    @abstractmethod
    def say(self, text: str) -> None: ...

    @abstractmethod
    def run(self, command: str, output: str, status: int = 0) -> None: ...

    @abstractmethod
    def read(self, file: Path, text: str) -> None: ...

    @abstractmethod
    def write(self, file: Path, text: str) -> None: ...

    @abstractmethod
    def edit(self, file: Path, old: str, new: str, diff: Sequence[str]) -> None:
        """`diff` is the lines of a unified diff, from its first `@@`."""

    @abstractmethod
    def plan(self, todos: Sequence[Todo]) -> None: ...

    @abstractmethod
    def tool(self, name: str, arguments: Mapping[str, object], output: str) -> None: ...

    @abstractmethod
    def save(self) -> None: ...

    def _next_id(self) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self.title}/{len(self.records)}"))

    def _stamp(self, content: object) -> str:
        return self.clock.stamp(_READING_SECONDS + len(json.dumps(content)) / _CHARS_A_SECOND)

    def _spend(self, content: object) -> tuple[int, int]:
        """Return the tokens of the context so far, and those of a new piece of it."""
        before, added = self._tokens_so_far, len(json.dumps(content)) // _CHARS_A_TOKEN
        self._tokens_so_far += 2 * added
        return before, added

    def _save_as(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes("".join(f"{json.dumps(each)}\n" for each in self.records).encode())
