"""What the Insights routes answer. Paths are absolute, and times are ISO 8601."""

from dataclasses import dataclass

from pensieve.insights.periods import Bar
from pensieve.insights.treemap import Tile
from pensieve.people.answers import Answer, Change, Gap
from pensieve.threads.evidence import State


@dataclass(frozen=True, slots=True)
class Written:
    """A model's text. It may be wrong."""

    text: str
    author: str
    is_outdated: bool
    """Much of what it was written from has changed since."""


@dataclass(frozen=True, slots=True)
class Project:
    root: str
    name: str
    is_repo: bool


@dataclass(frozen=True, slots=True)
class Projects:
    projects: list[Project]
    writing: str
    """`on`, `off`, `no_engine`, or `unasked` for an engine that was chosen for summaries alone."""


@dataclass(frozen=True, slots=True)
class TopicBar:
    id: str
    label: str
    words: list[str]
    named_by: str | None
    """The model that wrote the label, if one did."""
    project: str
    files: int
    sessions: int
    items: int
    touched: int
    """How many of its files changed, and how many of its sessions ran, in the period."""


@dataclass(frozen=True, slots=True)
class TopicChart(Answer):
    topics: list[TopicBar]
    """The most touched first."""
    total: int


@dataclass(frozen=True, slots=True)
class Mention:
    title: str
    session: str | None
    """None for a commit."""


@dataclass(frozen=True, slots=True)
class KeyTheme:
    label: str
    commits: int
    sessions: int
    latest: list[Mention]


@dataclass(frozen=True, slots=True)
class OpenThread:
    id: str
    title: str
    state: State
    why: str
    time: str


@dataclass(frozen=True, slots=True)
class ProjectThemes:
    root: str
    name: str
    is_indexed: bool
    commits: int
    sessions: int
    themes: list[KeyTheme]
    latest: list[Mention]
    """What there is to show when no two titles share a word."""
    written: Written | None
    threads: list[OpenThread]
    thread_count: int


@dataclass(frozen=True, slots=True)
class Themes(Answer):
    projects: list[ProjectThemes]
    """The busiest first."""
    total: int


@dataclass(frozen=True, slots=True)
class Teammate:
    id: str
    name: str
    commits: int
    weeks: list[int]
    """Commits in each of the answer's weeks."""
    areas: list[str]
    latest: list[Change]
    written: dict[str, Written]
    """By the repo's root."""


@dataclass(frozen=True, slots=True)
class Teammates(Answer):
    weeks: list[Bar]
    people: list[Teammate]
    total: int


@dataclass(frozen=True, slots=True)
class GapMap(Answer):
    trail: list[Project]
    """The folders from the widest in view down to this one. Empty when each repo is a tile."""
    tiles: list[Tile]
    areas: list[Gap]
    """The worst gaps here. In a folder that is a single area, that area, be it a gap or not."""
    gap_count: int
