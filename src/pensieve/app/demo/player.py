"""Plays an episode: does each step to the repo, and writes it in the transcript."""

import difflib
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from pensieve.app.demo.claude_code import ClaudeCode
from pensieve.app.demo.codex import Codex
from pensieve.app.demo.repo import Repo
from pensieve.app.demo.scenario import Episode, Step
from pensieve.app.demo.transcript import Clock, Transcript
from pensieve.sources.github import PullRequest

_STATUSES = {"[x] ": "completed", "[>] ": "in_progress", "[ ] ": "pending"}
_PAUSE_SECONDS = 150


def begin(episode: Episode, repo: Repo, home: Path, clock: Clock) -> Transcript:
    folder = repo.check_out(episode.branch, as_worktree=episode.worktree)
    writer = Codex if episode.agent == "codex" else ClaudeCode
    return writer(home, folder, episode.branch, episode.title, clock)


class Player:
    """Files and git are real. What `run` and `tool` print is taken from the step."""

    def __init__(self, repo: Repo, transcript: Transcript) -> None:
        self._repo, self._transcript, self._folder = repo, transcript, transcript.cwd

    def play(self, steps: Sequence[Step]) -> None:
        for step in steps:
            (verb, subject), *options = step.items()
            getattr(self, verb)(subject, **dict(options))

    def you(self, text: str) -> None:
        self._transcript.clock.now += _PAUSE_SECONDS
        self._transcript.prompt(text)

    def think(self, text: str) -> None:
        self._transcript.think(text)

    def say(self, text: str) -> None:
        self._transcript.say(text)

    def todos(self, items: Sequence[str]) -> None:
        self._transcript.plan([(item[4:], _STATUSES[item[:4]]) for item in items])

    def run(self, command: str, output: str, status: int = 0) -> None:
        self._transcript.run(command, output, status)

    def tool(self, name: str, input: Mapping[str, object], output: str) -> None:
        self._transcript.tool(name, input, output)

    def read(self, path: str) -> None:
        file = self._file(path)
        self._transcript.read(file, file.read_text("utf-8"))

    def write(self, path: str, text: str) -> None:
        self._transcript.write(file := self._file(path), text)
        self._repo.write(file, text)

    def edit(self, path: str, old: str, new: str) -> None:
        before = (file := self._file(path)).read_text("utf-8")
        if before.count(old) != 1:
            raise ValueError(f"{self._transcript.title}: {path} must have {old!r} exactly once")
        after = before.replace(old, new)
        diff = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="")
        self._transcript.edit(file, old, new, list(diff)[2:])
        self._repo.write(file, after)

    def git(self, arguments: str) -> None:
        self.run(f"git {arguments}", self._repo.git(*shlex.split(arguments), at=self._folder))

    def commit(self, subject: str, who: str = "you") -> None:
        output = self._repo.commit(subject, self._folder, who)
        self.run(f'git add -A && git commit -m "{subject}"', output)

    def pull(self, number: int, **fields: object) -> None:
        """Push the branch and open a pull request. `fields` are how it will stand in the end."""
        self.git(f"push -u origin {(branch := self._transcript.branch)}")
        fields |= {"number": number, "url": "", "state": "open", "branch": branch}
        pull = self._repo.open_pull(msgspec.convert(fields, PullRequest))
        self.run(f'gh pr create --fill --title "{pull.title}"', pull.url)

    def merged(self, number: int, hours_later: float) -> None:
        """It happens on the website, so the transcript does not have it."""
        self._transcript.clock.now += hours_later * 3600
        self._repo.merge_pull(number)

    def delegate(self, title: str, brief: str, steps: Sequence[Step], report: str) -> None:
        if not isinstance(parent := self._transcript, ClaudeCode):
            raise TypeError(f"{parent.title}: only Claude Code has subagents here")
        child = parent.delegate(title, brief)
        Player(self._repo, child).play(steps)
        parent.take_report(child, report)

    def _file(self, path: str) -> Path:
        is_in_home = path.startswith("~/")
        return self._transcript.home / path[2:] if is_in_home else self._folder / path
