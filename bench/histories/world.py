"""A real repo, the model of what is in it, and the agents, people and bot who work there."""

import os
import shlex
import subprocess
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from histories import tools
from histories.source import Deed, Line, Lines, Stock, content
from homes import steps
from homes.repos import Checkout
from homes.text import Text
from homes.writers import WRITERS
from homes.writers.base import Writer

PERSON, COLLEAGUE, BOT = "dev", "colleague", "tidy[bot]"
Actor = Writer | str
Tree = dict[str, Lines]

_AGENTS = {"claude-code": 45, "codex": 35, "gemini-cli": 8, "qwen-code": 4, "pi": 8}
_DAYS = 10


class World:
    def __init__(self, home: Path, corpus: Path, seed: int, files: int) -> None:
        self.home, self.chance = home, Text(f"{corpus.name}/{seed}")
        self.root = self.folder = home / "code" / corpus.name
        self.stock = Stock(corpus, self.chance, files)
        self.tree: Tree = {}
        """What `folder`, the checkout in use, holds."""
        self.branch, self.time = "main", float(int(time.time()) - _DAYS * 86_400)
        self.deeds: list[Deed] = []
        self.sessions: list[Writer] = []
        self.renames: dict[str, str] = {}
        self.root.mkdir(parents=True)
        self.run(PERSON, "git init -q --template= -b main && mkdir .git/info")
        (self.root / ".git/info/exclude").write_text(".claude/\n")
        for path, lines in self.stock.first.items():
            self.put(path, lines)
        self.commit(PERSON)

    def session(self) -> Writer:
        (agent,) = self.chance.choices(list(_AGENTS), list(_AGENTS.values()))
        repo = SimpleNamespace(head="0" * 40, remote="", files=self.stock.first)
        checkout = Checkout(repo, self.folder, self.folder, self.branch)
        self.sessions.append(writer := WRITERS[agent](self.home, checkout, self.chance, self.time))
        self.ask(writer)
        return writer

    def ask(self, writer: Writer) -> None:
        writer.time = self.time
        writer.prompt(self.chance.prose(1))
        self.time = writer.time

    def record(self, writer: Writer, action: steps.Action | None) -> None:
        writer.checkout = writer.checkout._replace(branch=self.branch)
        writer.time = self.time
        writer.respond(steps.Response("", self.chance.prose(1), action, steps.Tokens(90, 20)))
        self.time = writer.time + 2

    def run(self, actor: Actor, command: str) -> str:
        """Agents commit under their person's name, as they do in life."""
        name = actor if isinstance(actor, str) else PERSON
        self.time += self.chance.randrange(5, 90)
        environment = {"PATH": f"{tools.PYTHON}:{os.environ['PATH']}", "HOME": str(self.home)}
        environment |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true", "LC_ALL": "C.UTF-8"}
        for role in ("AUTHOR", "COMMITTER"):
            environment[f"GIT_{role}_NAME"] = name
            environment[f"GIT_{role}_EMAIL"] = f"{name}@example.com"
            environment[f"GIT_{role}_DATE"] = f"{int(self.time)} +0000"
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"{command[:300]} failed: {done.stdout}")
        if isinstance(actor, Writer):
            self.record(actor, steps.Shell(command, done.stdout))
        return done.stdout

    def commit(self, actor: Actor, options: str = "") -> None:
        message = options or f"-m {shlex.quote(self.chance.words(5))}"
        self.run(actor, f"git add -A && git commit --allow-empty {message}")

    def put(self, path: str, lines: Lines) -> None:
        self.tree[path] = lines
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(content(lines))

    def splice(self, actor: Actor, path: str, span: range, new: Iterable[Line]) -> Deed:
        """Have an actor type some lines in place of others."""
        old, new = self.tree.get(path, ()), tuple(new)
        deed = Deed(actor.id if isinstance(actor, Writer) else None, "by hand", path)
        deed.added, deed.had_file = tuple(line.text for line in new), bool(old)
        deed.removed = tuple(line.text for line in old[span.start : span.stop])
        typed = (replace(line, deed=deed, since=frozenset(), is_shared=False) for line in new)
        deed.how = self.save(actor, path, (*old[: span.start], *typed, *old[span.stop :]))
        self.deeds.append(deed)
        return deed

    def save(self, actor: Actor, path: str, lines: Lines, *, whole: bool = False) -> str:
        """Have an actor give a file some lines, whose authors stay. Return how it was done."""
        self.time += self.chance.randrange(5, 90)
        before, after = content(self.tree[path]) if path in self.tree else None, content(lines)
        how = "by hand"
        if isinstance(actor, Writer) and before != after:
            how, action = tools.action(actor.agent, self.folder, path, before, after, self.chance)
            if whole:
                how, action = "whole file", tools.whole_file(self.folder, path, before, after)
            if before is not None and self.chance.random() < 0.6:
                shown = steps.Shell(f"cat {shlex.quote(path)}", before)
                read = steps.Read(str(self.folder / path), before)
                self.record(actor, shown if actor.reads_by_shell else read)
            if isinstance(action, steps.Shell):
                self.run(actor, action.command)
                self.check({path: lines})
            else:
                self.record(actor, action)
        self.put(path, lines)
        return how

    def names_of(self, path: str) -> list[str]:
        return [path, *self.names_of(self.renames[path])] if path in self.renames else [path]

    def check(self, tree: Tree) -> None:
        """The model is the truth only while the disk agrees with it."""
        for path, lines in tree.items():
            if (self.folder / path).read_text() != content(lines):
                raise RuntimeError(f"{self.folder / path} is not what the model has")

    def finish(self) -> None:
        for writer in self.sessions:
            writer.respond(steps.Response("", "Done.", None, steps.Tokens(90, 20)))
            writer.end_turn()
            writer.save(self.chance.words(4))
