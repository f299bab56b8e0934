"""A sample's git repo, with its remote and its pull requests."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from pensieve.app.demo.scenario import Commit, Seed, Teammate
from pensieve.app.demo.transcript import Clock
from pensieve.core.errors import GitError
from pensieve.core.programs import run
from pensieve.sources.git.command import TIMEOUT_SECONDS
from pensieve.sources.github import PullRequest
from pensieve.threads.states import DAY

HOST = "git.example.com"

_QUICK = ("-c", "core.fsync=none", "-c", "gc.auto=0", "-c", "maintenance.auto=false")


class Repo:
    def __init__(self, home: Path, name: str, clock: Clock, team: Mapping[str, Teammate]) -> None:
        self.root, self.id = home / "code" / name, f"{HOST}/shop/{name}"
        self.pulls: dict[int, PullRequest] = {}
        self._home, self._clock, self._url = home, clock, f"https://{self.id}.git"
        self._bare = home / "remotes" / f"{name}.git"
        self._team, self._branches = team, {"main"}
        self._written: dict[Path, float] = {}

    def plant(self, seed: Seed, now: float) -> None:
        for folder, options in ((self._bare, ["--bare"]), (self.root, [])):
            folder.mkdir(parents=True)
            self.git("init", "--template=", *options, at=folder)
            self.git("symbolic-ref", "HEAD", "refs/heads/main", at=folder)
        self.git("remote", "add", "origin", self._url)
        self.git("config", f"url.{self._bare.as_posix()}.insteadOf", self._url)
        self.git("config", "user.email", self._team["you"].email)
        # One process for the whole history, where committing would take two for each commit.
        self.git("fast-import", "--quiet", stdin=b"".join(self._history(seed.commits, now)))
        self.git("reset", "--quiet")
        for name, text in seed.ignored.items():
            self.write(self.root / name, text)
        self.git("push", "-u", "origin", "main")

    def git(
        self, *arguments: str, at: Path | None = None, who: str = "you", stdin: bytes = b""
    ) -> str:
        """Return all that it printed. `sources.git` cannot do this, since it never writes."""
        environment = {k: v for k, v in os.environ.items() if k in ("PATH", "SYSTEMROOT")}
        environment |= {"HOME": str(self._home), "LC_ALL": "C", "GIT_CONFIG_NOSYSTEM": "1"}
        environment["GIT_ALLOW_PROTOCOL"] = "file"
        person = {
            "NAME": self._team[who].name,
            "EMAIL": self._team[who].email,
            "DATE": f"{self._clock.now:.0f} +0000",
        }
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_{field}": value for field, value in person.items()}
        command = ["git", "-C", str(at or self.root), *_QUICK, *arguments]
        try:
            done = run(command, environment, TIMEOUT_SECONDS, stdin)
        except FileNotFoundError:
            raise GitError("The sample's repos need git. Install it, and try again.") from None
        except subprocess.TimeoutExpired:
            raise GitError(
                f"git {arguments[0]} hung in the sample. Try another --folder."
            ) from None
        said = (done.stderr + done.stdout).decode(errors="replace").rstrip()
        if done.returncode:
            raise GitError(f"git {arguments[0]} failed while making the sample: {said}")
        return said.replace(self._bare.as_posix(), self._url)

    def write(self, file: Path, content: str | bytes) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        self._written[file] = self._clock.now

    def commit(self, subject: str, at: Path, who: str = "you") -> str:
        self.git("add", "-A", at=at)
        return self.git("commit", "-m", subject, at=at, who=who)

    def check_out(self, branch: str, *, as_worktree: bool) -> Path:
        """Return the folder that the branch is now in."""
        is_new = branch not in self._branches
        self._branches.add(branch)
        if not as_worktree:
            self.git("checkout", *(["-b", branch, "main"] if is_new else [branch]))
            return self.root
        folder = self.root / ".claude/worktrees" / branch
        if is_new:
            self.git("worktree", "add", "-b", branch, str(folder), "main")
        return folder

    def open_pull(self, pull: PullRequest) -> PullRequest:
        url, head = f"https://{self.id}/pull/{pull.number}", self._pushed(pull.branch)
        pull = replace(pull, url=url, head=head, base="main", created=self._clock.now)
        self.pulls[pull.number] = pull
        return pull

    def merge_pull(self, number: int) -> None:
        """Squash it and delete its branch on the remote, as GitHub would."""
        pull = self.pulls[number]
        head = self._pushed(pull.branch)
        self.git("checkout", "main")
        self.git("merge", "--squash", pull.branch)
        self.git("commit", "-m", f"{pull.title} (#{number})")
        self.git("push", "origin", "main", f":{pull.branch}")
        merged = replace(pull, state="merged", head=head, closed=self._clock.now)
        self.pulls[number] = replace(merged, merge_commit=self._pushed("main"))

    def finish(self) -> tuple[PullRequest, ...]:
        """Give the files their times back, which checkouts lose, and return the pull requests."""
        for file, moment in self._written.items():
            if file.exists():
                os.utime(file, (moment, moment))
        return tuple(
            replace(pull, head=self._pushed(pull.branch)) if pull.state == "open" else pull
            for _, pull in sorted(self.pulls.items(), reverse=True)
        )

    def _history(self, commits: Sequence[Commit], now: float) -> Iterator[bytes]:
        """Write each commit's files, and yield it as `git fast-import` reads it."""

        def data(content: bytes) -> bytes:
            return b"data %d\n%s\n" % (len(content), content)

        for commit in commits:
            self._clock.now, who = now - commit.days_ago * DAY, self._team[commit.who]
            signature = f"{who.name} <{who.email}> {self._clock.now:.0f} +0000"
            yield f"commit refs/heads/main\ncommitter {signature}\n".encode()
            yield data(f"{commit.subject}\n".encode())
            for name, content in (commit.files | commit.additions | commit.binaries).items():
                file = self.root / name
                before = file.read_bytes() if name in commit.additions else b""
                whole = before + (content.encode() if isinstance(content, str) else content)
                self.write(file, whole)
                yield f"M 644 inline {name}\n".encode() + data(whole)

    def _pushed(self, branch: str) -> str:
        return self.git("rev-parse", f"refs/remotes/origin/{branch}")
