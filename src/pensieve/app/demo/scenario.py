"""Reads the sample's content from `content/`.

`home.toml` has the notes, tickets and settings. Each folder is a repo: `repo.toml` has its early
commits, and every other file is one episode. Episodes are played in the order of their times.
"""

import tomllib
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

_T = TypeVar("_T")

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

    def start(self, now: float) -> float:
        moment = datetime.fromtimestamp(now) - timedelta(self.days_ago)
        moment = datetime.combine(moment, self.at) if self.at else moment
        return moment.timestamp() - self.hours_ago * 3600


class Commit(Struct, forbid_unknown_fields=True):
    subject: str
    days_ago: int
    files: dict[str, str] = {}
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


@dataclass(frozen=True, slots=True)
class Scenario:
    home: Household
    seeds: dict[str, Seed]
    episodes: list[tuple[str, Episode]]
    """Each with its repo's name."""


def load_scenario() -> Scenario:
    content = files(__package__) / "content"
    repos = sorted((each for each in content.iterdir() if each.is_dir()), key=lambda r: r.name)
    return Scenario(
        _read(content / "home.toml", Household),
        {repo.name: _read(repo / "repo.toml", Seed) for repo in repos},
        [
            (repo.name, _read(file, Episode))
            for repo in repos
            for file in repo.iterdir()
            if file.name.endswith(".toml") and file.name != "repo.toml"
        ],
    )


def _read(file: Traversable, shape: type[_T]) -> _T:
    return msgspec.convert(tomllib.loads(file.read_text("utf-8")), shape)
