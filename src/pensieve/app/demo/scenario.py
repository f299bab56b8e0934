"""Reads the sample's content from `content/`.

`home.toml` has the notes, tickets and settings, and `people.toml` the team. Each folder is a repo:
`repo.toml` has the commits that episodes build on, `team.toml` the rest of its history, and every
other file is one episode. Commits and episodes are played in the order of their times.
"""

import tomllib
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pensieve.sources.connections.items import Role

_T = TypeVar("_T")
_SEED_FILES = ("repo.toml", "team.toml")

Step = dict[str, Any]
"""The first key names a method of `Player`, and has its first argument. The rest are keywords."""


class Episode(Struct, forbid_unknown_fields=True):
    steps: list[Step]
    title: str = ""
    agent: Literal["claude", "codex", "none"] = "claude"
    days_ago: int = 0
    at: time | None = None
    """Local time. The last day's episodes give `hours_ago`, so that none is in the future."""
    hours_ago: float = 0
    branch: str = "main"
    """Made from `main` if it is new."""
    worktree: bool = False
    evidence: Literal["authoritative", "advisory", "gap"] | None = None
    """What its collector left. With `gap`, the first command is lost."""

    def start(self, now: float) -> float:
        moment = datetime.fromtimestamp(now) - timedelta(self.days_ago)
        moment = datetime.combine(moment, self.at) if self.at else moment
        return moment.timestamp() - self.hours_ago * 3600


class Commit(Struct, forbid_unknown_fields=True):
    subject: str
    days_ago: int
    who: str = "you"
    files: dict[str, str] = {}
    additions: dict[str, str] = {}
    """To the ends of files."""
    binaries: dict[str, bytes] = {}
    """In base64."""


class Seed(Struct, forbid_unknown_fields=True):
    commits: list[Commit]
    ignored: dict[str, str] = {}


class Note(Struct, forbid_unknown_fields=True):
    path: str
    days_ago: int
    text: str


class Issue(Struct, forbid_unknown_fields=True):
    key: str
    title: str
    description: str
    status: Literal["To do", "In progress", "In review", "Done"]
    days_ago: int


class Household(Struct, forbid_unknown_fields=True):
    notes: list[Note]
    tickets: list[Issue]
    ticket_repos: dict[str, str]
    scopes: dict[str, list[str]]


class Teammate(Struct, forbid_unknown_fields=True):
    name: str
    email: str
    login: str = ""
    title: str = ""


class Exchange(Struct, forbid_unknown_fields=True):
    title: str
    days_ago: int
    people: dict[Role, list[str]]
    pull: str = ""
    """`repo/number`. Without one, it is a Slack thread."""
    status: str = ""


class Team(Struct, forbid_unknown_fields=True):
    people: dict[str, Teammate]
    items: list[Exchange]


class WikiRevision(Struct, forbid_unknown_fields=True):
    title: str
    author: str
    summary: str
    text: str


class Shared(Struct, forbid_unknown_fields=True):
    pages: list[WikiRevision]
    table: dict[str, object]
    records: list[dict[str, object]]
    files: dict[str, str]


@dataclass(frozen=True, slots=True)
class Scenario:
    home: Household
    team: Team
    shared: Shared
    seeds: dict[str, Seed]
    episodes: list[tuple[str, Episode]]
    """Each with its repo's name."""


def load_scenario() -> Scenario:
    content = files(__package__) / "content"
    repos = sorted((each for each in content.iterdir() if each.is_dir()), key=lambda r: r.name)
    return Scenario(
        _read(content / "home.toml", Household),
        _read(content / "people.toml", Team),
        _read(content / "commons.toml", Shared),
        {repo.name: _seed(repo) for repo in repos},
        [
            (repo.name, _read(file, Episode))
            for repo in repos
            for file in repo.iterdir()
            if file.name.endswith(".toml") and file.name not in _SEED_FILES
        ],
    )


def _seed(repo: Traversable) -> Seed:
    own, team = (_read(repo / name, Seed) for name in _SEED_FILES)
    return replace(own, commits=sorted(own.commits + team.commits, key=lambda c: -c.days_ago))


def _read(file: Traversable, shape: type[_T]) -> _T:
    return msgspec.convert(tomllib.loads(file.read_text("utf-8")), shape)
