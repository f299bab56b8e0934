"""Runs an agent in a home of the benchmark's own, which has just what one arm gives it.

The user's configuration is neither read nor copied. That goes for their sign-in too: a second
user of a rotating token can sign the first one out.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import tomlkit

from pensieve.agents.hooks import HOOK_FILES
from pensieve.agents.hosts import HOSTS, Machine
from pensieve.agents.registry import AGENTS
from pensieve.core.paths import write_private
from pensieve.integrate.command import Command
from pensieve.integrate.texts import instructions
from pensieve.sources.transcripts.events import Call
from pensieve.sources.transcripts.offline import read_home

from .agents import Headless

_SERVER = "pensieve"
_USERS_PENSIEVE = ("PENSIEVE_HOME", "PENSIEVE_PORT")


@dataclass(frozen=True)
class Arm:
    has_server: bool = False
    has_instructions: bool = False
    has_hooks: bool = False


ARMS = {
    "grep": Arm(),
    "mcp": Arm(has_server=True),
    "guided": Arm(has_server=True, has_instructions=True),
    "full": Arm(has_server=True, has_instructions=True, has_hooks=True),
}


@dataclass(frozen=True)
class Run:
    reply: str
    calls: int
    pensieve_calls: int
    tokens: int
    seconds: float
    cost: float | None
    timed_out: bool


class AgentError(Exception):
    """The agent itself failed, as with no sign-in or a rate limit. That is no outcome."""


class Home:
    def __init__(self, agent: Headless, folder: Path, model: str | None, seconds: float) -> None:
        if not shutil.which(agent.id):
            raise SystemExit(f"`{agent.id}` is not on the PATH.")
        self._agent, self._folder, self._model, self._seconds = agent, folder, model, seconds
        self._environment = {k: v for k, v in os.environ.items() if k not in _USERS_PENSIEVE}
        self._environment |= {name: str(folder / inner) for name, inner in agent.homes.items()}
        self._environment |= agent.variables
        self._places = HOSTS[agent.id].places(Machine(self._environment, sys.platform))
        self._places.folder.mkdir(parents=True, exist_ok=True)

    def log_in(self) -> int:
        self.equip(ARMS["grep"], "")
        command = [self._agent.id, *self._agent.login]
        return subprocess.call(command, env=self._environment, cwd=self._folder)

    def equip(self, arm: Arm, rules: str, pensieve: Command | None = None) -> None:
        """Replace the servers, the hooks and the instructions, and keep any other setting."""
        host, hooks = HOSTS[self._agent.id], HOOK_FILES[self._agent.id]
        with _edited(self._places.servers[0]) as settings:
            settings[host.servers_key] = {}
            if pensieve and arm.has_server:
                entry = {**host.server_extras, **pensieve.server(), **self._agent.server_extras}
                settings[host.servers_key] = {_SERVER: entry}
        with _edited(self._places.folder / hooks.file) as settings:
            settings["hooks"] = {}
            for each in hooks.entries(pensieve.words) if pensieve and arm.has_hooks else ():
                settings["hooks"].setdefault(each.path[-1], []).append(each.value)
        assert self._places.instructions
        block = f"\n{instructions()}" if arm.has_instructions else ""
        self._places.instructions.write_text(rules + block, encoding="utf-8")

    def ask(self, prompt: str, folder: Path) -> Run:
        self._forget()
        try:
            began = time.monotonic()
            status, output, errors = self._run(prompt, folder)
            seconds, sessions = time.monotonic() - began, read_home(self._folder)
        finally:
            self._forget()
        replies = [each.facts.last_words for each in sessions if each.parent is None]
        # By id, since a subagent's transcript may repeat its parent's calls.
        calls = {e.id: e for each in sessions for _, e in each.events if isinstance(e, Call)}
        tokens = sum(sum(astuple(each.facts.tokens)) for each in sessions)
        # With no token spent the model was never reached, even if the client tried until the end.
        if status or not tokens:
            ending = "ran out of time" if status is None else f"exited with {status}"
            said = f"{output.strip()[-600:]}\n{errors.strip()[-600:]}".strip()
            raise AgentError(f"`{self._agent.id}` {ending}, and gave no answer.\n{said}")
        return Run(
            "" if status is None else "\n".join(filter(None, replies)),
            sum(not id.startswith(self._agent.inner_calls) for id in calls),
            sum(call.server == _SERVER for call in calls.values()),
            *(tokens, round(seconds, 2), self._agent.cost(output)),
            timed_out=status is None,
        )

    def _run(self, prompt: str, folder: Path) -> tuple[int | None, str, str]:
        """The status is None if time ran out."""
        arguments = [each.format(servers=self._places.servers[0]) for each in self._agent.arguments]
        command = [self._agent.id, *arguments, *(["--model", self._model] if self._model else [])]
        # Files, since a child that outlives the agent would hold a pipe open.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=self._environment | {"PWD": str(folder)},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(prompt.encode(), self._seconds)
                status = process.returncode
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            output.seek(0)
            errors.seek(0)
            return status, *(file.read().decode(errors="replace") for file in (output, errors))

    def _forget(self) -> None:
        for agent in AGENTS.values():
            for folder in agent.session_folders({"HOME": str(self._folder)}):
                if Path(folder).is_relative_to(self._folder):
                    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _edited(path: Path) -> Iterator[MutableMapping[str, Any]]:
    syntax: Any = tomlkit if path.suffix == ".toml" else json
    try:
        settings = syntax.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    except ValueError as error:
        raise SystemExit(f"{path} cannot be read: {error}") from None
    yield settings
    write_private(str(path), syntax.dumps(settings))
