"""The state of the queue and its engine."""

from dataclasses import dataclass

from pensieve.app.freshness import Progress
from pensieve.core.settings import EngineName


@dataclass(frozen=True, slots=True)
class Failure:
    kind: str
    subject: str
    failures: int
    given_up: bool
    problem: str


@dataclass(frozen=True, slots=True)
class WorkStatus:
    engine: EngineName
    title: str | None
    """What writes, such as `Claude Code (haiku)`."""
    busy: bool
    waiting: int
    failed: int
    """Jobs that the engine has given up on."""
    answered: int
    at_daily_limit: bool
    download_bytes: int | None
    """The size of a built-in model that is still to be fetched; 0 if that is unknown."""
    download: Progress | None
    problem: str | None
    failures: list[Failure]
    """The first few open jobs at which the engine failed."""
    templates: dict[str, str]
    """Each command-line agent's name, by its template's."""
