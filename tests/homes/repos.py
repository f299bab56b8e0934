"""Git repos whose commit ids are known before git is run, so that transcripts can quote them."""

import hashlib
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from homes.text import Text

_AUTHOR = "dev <dev@example.com>"
_WORKTREE = "trial"
_FIRST_FILES, _FIRST_COMMITS = 60, 20
FOLDERS = ("src", "lib", "tests")


def _object_id(kind: str, content: bytes) -> bytes:
    return hashlib.sha1(f"{kind} {len(content)}\0".encode() + content).digest()


def _tree_id(mode: str, entries: dict[str, bytes]) -> bytes:
    listed = (f"{mode} {name}\0".encode() + entries[name] for name in sorted(entries))
    return _object_id("tree", b"".join(listed))


def content_of(lines: list[str]) -> str:
    return "\n".join(lines) + "\n"


class Repo:
    def __init__(self, root: Path, text: Text, born: float, *, has_remote: bool) -> None:
        self.root = root
        self.remote = f"https://git.example.com/team/{root.name}.git" if has_remote else ""
        self.files: dict[str, list[str]] = {}
        self.head = ""
        self._blobs: dict[str, dict[str, bytes]] = {}
        self._stream = tempfile.TemporaryFile()  # noqa: SIM115 - `write` closes it.
        for number in range(_FIRST_COMMITS):
            names = text.names(_FIRST_FILES // _FIRST_COMMITS)
            added = {f"{FOLDERS[n % 3]}/{name}.py": text.module() for n, name in enumerate(names)}
            self.commit(f"Add {text.words(4)}", added, born + number * 3600)

    def commit(self, subject: str, changed: dict[str, list[str]], time: float) -> str:
        stamp, message = f"{_AUTHOR} {int(time)} +0000", f"{subject}\n"
        people = f"author {stamp}\ncommitter {stamp}\n"
        stream = f"commit refs/heads/main\n{people}data {len(message.encode())}\n{message}"
        for path, lines in changed.items():
            folder, name = path.split("/")
            content = content_of(lines).encode()
            self._blobs.setdefault(folder, {})[name] = _object_id("blob", content)
            stream += f"M 100644 inline {path}\ndata {len(content)}\n{content.decode()}"
        self._stream.write(stream.encode())
        self.files |= changed
        trees = {folder: _tree_id("100644", blobs) for folder, blobs in self._blobs.items()}
        parent = f"parent {self.head}\n" if self.head else ""
        commit = f"tree {_tree_id('40000', trees).hex()}\n{parent}{people}\n{message}"
        self.head = _object_id("commit", commit.encode()).hex()
        return self.head

    def write(self, checkouts: list["Checkout"]) -> None:
        self.root.mkdir(parents=True)
        self._git("init", "--template=", "--initial-branch=main")
        with self._stream as stream:
            stream.seek(0)
            self._git("fast-import", stdin=stream)
        self._git("read-tree", "-u", "--reset", self.head)
        if self.remote:
            self._git("remote", "add", "origin", self.remote)
        for checkout in checkouts:
            if checkout.repo is self and checkout.root != self.root:
                self._git("worktree", "add", "-b", checkout.branch, str(checkout.root))

    def _git(self, *arguments: str, stdin=subprocess.DEVNULL) -> None:
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        command = ["git", "-c", "core.logAllRefUpdates=false", *arguments]
        subprocess.run(
            command, cwd=self.root, env=environment, stdin=stdin, capture_output=True, check=True
        )


class Checkout(NamedTuple):
    """Somewhere that an agent is started."""

    repo: Repo
    root: Path
    cwd: Path
    branch: str = "main"


def plan_projects(home: Path, text: Text, born: float, count: int) -> list[Checkout]:
    """The busiest first."""
    names = ["storefront", "billing-api", "fleet", "notebook", "infra", "toolbox"]
    names = [*names, *(f"service{number}" for number in range(count))][:count]
    repos = [
        Repo(home / "code" / name, text, born, has_remote=number % 2 == 0)
        for number, name in enumerate(names)
    ]
    first, second = repos[:2]
    worktree = first.root.with_name(f"{first.root.name}-{_WORKTREE}")
    checkouts = [Checkout(repo, repo.root, repo.root) for repo in repos]
    checkouts[2:2] = [
        Checkout(first, worktree, worktree, _WORKTREE),
        Checkout(second, second.root, second.root / FOLDERS[0]),
    ]
    return checkouts
