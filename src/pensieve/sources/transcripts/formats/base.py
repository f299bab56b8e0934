"""What a transcript format must provide, and the pieces that parsers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from pensieve.sources.transcripts.events import Event, TodoStatus

Record = dict[str, Any]
Value = TypeVar("Value")

_MILLISECONDS_FROM = 1e11
_MOST_REMEMBERED = 500


class Parser(ABC):
    """Reads one transcript, a record at a time. The static methods describe the format.

    A file is read in pieces as it grows, and the parser is pickled in between. So it must keep
    little (see `remember`), must not touch the disk, and must not hold events back for a record
    that may never come. It need not guard against odd shapes: a record on which `feed` raises is
    counted as malformed, and costs only itself.
    """

    def __init__(self, path: str, context: Mapping[str, str]) -> None:
        """`path` has forward slashes, and may be long gone. `context` is from `context_of`."""
        self.path, self.context = path, context

    @abstractmethod
    def feed(self, record: Record) -> Iterator[Event]: ...

    def time_of(self, record: Record) -> float | None:
        return moment(record.get("timestamp"))

    @staticmethod
    def is_transcript(inner: str) -> bool:
        """Judge a path within a session folder, by name alone. `.zst` has been taken off."""
        return inner.endswith(".jsonl")

    @staticmethod
    def may_hold_transcripts(inner: str) -> bool:
        """Tell whether a folder within a session folder is worth listing and watching."""
        return True

    @staticmethod
    def context_of(path: str) -> dict[str, str]:
        """Read what only other files know of a transcript. It is archived with the records.

        This is called whenever the transcript has changed. An `OSError` or `ValueError` leaves
        what was read before.
        """
        return {}

    @staticmethod
    def commands_elsewhere(path: str, session: str) -> list[str]:
        """Return the names of a session's slash commands that the client notes in another file."""
        return []

    @staticmethod
    def split(name: str, text: str) -> Iterable[Record]:
        """Cut a file that is rewritten whole, which is any not named `.jsonl`, into records."""
        raise ValueError(f"{name} is not JSON lines")


def moment(value: object) -> float | None:
    """Read an ISO time, or seconds or milliseconds since 1970."""
    if isinstance(value, str):
        try:
            parsed = datetime.fromisoformat(value)
        except ValueError:
            return None
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, int | float):
        return value / 1000 if value > _MILLISECONDS_FROM else float(value)
    return None


def as_json(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def text_of(content: object) -> str:
    """Return the text of a string, or of a list of blocks that may each have `text`."""
    if isinstance(content, list):
        texts = (block.get("text") if isinstance(block, dict) else block for block in content)
        return "\n".join(text for text in texts if text and isinstance(text, str))
    return content if isinstance(content, str) else ""


def todo_status(name: object) -> TodoStatus:
    match name:
        case "completed" | "done":
            return "completed"
        case "cancelled" | "canceled":
            return "cancelled"
        case "in_progress":
            return "in_progress"
    return "pending"


def remember(recent: dict[str, Value], key: str, value: Value) -> None:
    """Add to a dictionary that keeps only its newest entries, such as calls awaiting results."""
    recent[key] = value
    if len(recent) > _MOST_REMEMBERED:
        del recent[next(iter(recent))]
