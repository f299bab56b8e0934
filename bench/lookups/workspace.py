"""A copy of the repo for the agent to work in, and a Pensieve that knows that copy alone."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder
from pensieve.integrate.command import Command, command_for
from pensieve.sources.git.command import git, records

from .records import is_records
from daemon import Sandbox

WORDS_ALONE = "none"

_CONFIGURATION = {".mcp.json", ".claude", ".codex", ".gemini", ".agents"}
"""A project's own servers, hooks and skills, which may be Pensieve's, and would run unasked."""
_INSTRUCTIONS = {"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}
_MARK = ".lookups"


def files_of(repo: Path) -> list[str]:
    """Return what the agent may see: what git would commit, less links, answers and Pensieve."""

    def is_shown(name: str) -> bool:
        path = repo / name
        if path.resolve() != path or not path.is_file() or _CONFIGURATION & set(name.split("/")):
            return False
        if path.name in _INSTRUCTIONS:
            return b"pensieve" not in path.read_bytes().lower()
        return not is_records(path)

    listed = git(str(repo), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(filter(is_shown, set(records(listed))))


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Take a folder whose files we overwrite. It must be empty or ours, and not in use."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    is_ours = (folder / _MARK).exists() or not any(folder.iterdir())
    if not is_ours or folder.is_symlink() or folder.stat().st_uid != os.getuid():
        raise SystemExit(f"{folder} was not made by this benchmark. Name a new folder.")
    if not (lock := Lock(str(folder / _MARK))).acquire():
        raise SystemExit(f"Another run of this benchmark is using {folder}.")
    try:
        yield folder.resolve()
    finally:
        lock.release()


@dataclass(frozen=True)
class Workspace:
    repo: Path
    box: Sandbox

    @property
    def pensieve(self) -> Command:
        return command_for(DataFolder(self.box.data), 0, self.repo)

    def fill(self, original: Path) -> None:
        """One commit and no history, since old commits may hold a file of tasks."""
        shutil.rmtree(self.repo, ignore_errors=True)
        self.repo.mkdir(parents=True)
        for name in files_of(original):
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(original / name, self.repo / name)
        self._git("init", "--initial-branch=main")
        self._git("add", "--all", "--force")
        self._git("commit", "--allow-empty", "--message=Import")

    def restore(self) -> None:
        """An agent has no leave to write. If one does, the next run must not find its notes."""
        if self._git("status", "--porcelain", "--ignored"):
            self._git("reset", "--hard")
            self._git("clean", "-fdx")

    def index(self, search_model: str) -> None:
        """Setup names the copy and no agent, so no run can find an earlier one's session."""
        has_model = search_model != WORDS_ALONE
        self.box.run("settings", "set", "search_by_meaning", "off")
        self.box.run("setup", str(self.repo))
        if has_model:
            self.box.run("models", "use", search_model)
        self.box.run("sync", *["--vectors"] * has_model)

    def _git(self, *arguments: str) -> bytes:
        identity = ["-c", "user.name=Someone", "-c", "user.email=someone@example.invalid"]
        environment = self.box.environment | {"GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", *identity, "-c", "gc.auto=0", *arguments]
        return subprocess.check_output(command, cwd=self.repo, env=environment)


@contextmanager
def workspace(original: Path, kept: Path | None) -> Iterator[Workspace]:
    """The folder's name is fixed, so that a run takes over the index and daemon of a killed one."""
    digest = hashlib.sha256(os.fsencode(original)).hexdigest()[:12]
    folder = (kept or Path(tempfile.gettempdir())).resolve() / f"lookups-{digest}"
    # Agents read the instructions in every folder above the one they work in.
    above = (each / name for each in folder.parents for name in (*_INSTRUCTIONS, ".claude", ".git"))
    if found := next(filter(Path.exists, above), None):
        raise SystemExit(f"An agent in {folder} would see {found}. Give --keep another folder.")
    with claimed(folder):
        space = Workspace(folder / "work" / original.name, Sandbox(folder / "index"))
        space.box.home.mkdir(exist_ok=True)
        space.box.run("stop")
        space.fill(original)
        try:
            yield space
        finally:
            space.box.run("stop")
        if not kept:
            shutil.rmtree(folder)
