"""Which project a session's folder belongs to. Worktrees, subfolders and clones are one project."""

import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Engine, delete, insert, select

from pensieve.app.library import absolute
from pensieve.core.errors import GitError
from pensieve.core.paths import relative
from pensieve.core.schema.personal import session_folders as table
from pensieve.sources.git.checkout import find_root, inspect, normalise_remote
from pensieve.sources.transcripts.turns import Head

AGENT_WORKTREE = re.compile(r"(.+?)[/\\]\.(?:claude|qwen|gemini)[/\\]worktrees[/\\].+")
_TRUSTED_SECONDS = 60
_LIVE_SECONDS = 86_400
"""An older session says nothing about the repo that is in its folder today."""


@dataclass(frozen=True)
class Project:
    root: str
    """The repo's main checkout, or the folder itself if it is in no repo."""
    repo: str = ""
    """What all clones of it share."""

    @property
    def id(self) -> str:
        return self.repo or self.root

    @cached_property
    def name(self) -> str:
        return re.split(r"[/\\]", self.root.rstrip("/\\"))[-1] or self.root

    def is_called(self, name: str) -> bool:
        if os.path.isabs(path := os.path.expanduser(name)):
            return os.path.realpath(path) == self.root
        wanted = "/" + name.strip("/").casefold()
        return any(
            f"/{each}".casefold().endswith(wanted) for each in (self.root, self.repo, self.name)
        )


class Projects:
    def __init__(self, database: Engine) -> None:
        self._database = database
        self._asked: dict[str, tuple[float, Project]] = {}
        self.revision = 0
        self.reload()

    def reload(self) -> None:
        with self._database.connect() as connection:
            rows = connection.execute(select(table))
            self.by_folder = {cwd: Project(root, repo) for cwd, root, repo in rows}
        self.repos = sorted({each.root for each in self.by_folder.values() if each.repo})
        """The main checkouts that agents have worked in."""
        self.revision += 1

    def of(self, cwd: str) -> Project:
        return self.by_folder.get(cwd) or Project(cwd)

    def on_disk(self, folder: str) -> Project | None:
        """Ask git about a folder, or about the nearest one above it that is left."""
        if not (os.path.isabs(folder) and folder.isprintable()):
            return None
        if not (root := find_root(os.path.realpath(folder))):
            return None
        asked_at, project = self._asked.get(root, (None, None))
        if asked_at is None or time.monotonic() - asked_at > _TRUSTED_SECONDS:
            try:
                checkout = inspect(root)
            except GitError:
                return Project(root)
            main = checkout.siblings[0] if checkout.is_linked and checkout.siblings else root
            self._asked[root] = (time.monotonic(), project := Project(main, checkout.repo))
        return project

    def learn(self, heads: Iterable[Head]) -> None:
        """Note the projects of some sessions. What was known of a folder outlives the folder."""
        known = dict(self.by_folder)
        latest = {head.cwd: head for head in sorted(heads, key=lambda head: head.updated)}
        for cwd, head in latest.items():
            is_live = time.time() - head.updated < _LIVE_SECONDS and os.path.isdir(cwd)
            if cwd in known and not is_live:
                continue
            project = self.on_disk(cwd)
            if project is None and cwd not in known:
                worktree = AGENT_WORKTREE.fullmatch(cwd)
                project = Project(
                    worktree[1] if worktree else cwd, normalise_remote(head.remote) or ""
                )
            if project and project != known.get(cwd):
                # A repo that gets its first remote has a new identity, in all its folders.
                known |= {
                    c: project for c, p in known.items() if p.root == project.root and project.repo
                }
                known[cwd] = project
        if changed := {cwd: p for cwd, p in known.items() if self.by_folder.get(cwd) != p}:
            self.replace(changed, changed)

    def replace(self, folders: Iterable[str], keep: dict[str, Project]) -> None:
        with self._database.begin() as connection:
            for cwd in folders:
                connection.execute(delete(table).where(table.c.cwd == cwd))
            if keep:
                rows = [{"cwd": cwd, "root": p.root, "repo": p.repo} for cwd, p in keep.items()]
                connection.execute(insert(table), rows)
        self.reload()

    def folders_within(self, bounds: Iterable[str]) -> list[str]:
        """Return the folders of the sessions that ran in some folders, or in a repo at one."""
        folders, whole = list(bounds), set()
        for folder in folders:
            if find_root(folder) == folder and (project := self.on_disk(folder)):
                whole |= {project.root, project.id}
        return [
            cwd
            for cwd, project in self.by_folder.items()
            if cwd
            and (
                not whole.isdisjoint((project.root, project.id))
                or any(
                    relative(each, folder) is not None
                    for each in (cwd, project.root)
                    for folder in folders
                )
            )
        ]

    def folders_called(self, name: str) -> list[str]:
        by_folder = self.by_folder
        ids = {project.id for project in by_folder.values() if project.is_called(name)}
        return [cwd for cwd, project in by_folder.items() if project.id in ids]

    def folders_chosen(self, repo: str | None, name: str | None) -> set[str] | None:
        """Apply a request's two ways to name a project. None is every folder."""
        chosen = None
        if repo:
            folder = absolute(repo)
            chosen = set(self.folders_within([find_root(folder) or folder]))
        if name:
            called = set(self.folders_called(name))
            chosen = called if chosen is None else chosen & called
        return chosen
