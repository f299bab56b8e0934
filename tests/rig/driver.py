"""What the rig needs to know about one client."""

import importlib
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import ClassVar

CUT = "[cut]"
KEY = "not-a-key"
MCP_SERVERS = {"tracker": [sys.executable, str(Path(__file__).with_name("tracker.py"))]}
TURN_SECONDS = 120


def load(name):
    return importlib.import_module(f"rig.clients.{name.replace('-', '_')}").Client


class Driver:
    # The name that Pensieve gives this agent.
    agent: str
    # A module in `rig.dialects`.
    dialect: str
    instructions_file = "AGENTS.md"
    # The scenario is played once for each, in a repo of its own. See `self.variant`.
    variants = ("default",)
    # Classes of `rig.script` that the client has no means for. They are left out.
    cannot = ()
    # Keys of the expected facts that its transcripts do not hold. They are left out too.
    unrecorded = ()
    # Whether the transcript has the tokens spent on writing a summary.
    records_compaction_tokens = False
    # Globs, from the home folder, of the files that a reader needs.
    transcripts = ()
    # Fixtures keep the shape of what lies under these keys, but none of its text.
    vendor_keys: ClassVar[set[str]] = set()

    def __init__(self, home, repo, model, variant):
        self.home, self.repo, self.model, self.variant = home, repo, model, variant
        # `configure` adds to it.
        self.environment = dict(os.environ)
        self._samples = Counter()

    def configure(self):
        """Points the client at `self.model.url` and `MCP_SERVERS`, and lets it act unasked."""
        raise NotImplementedError

    def accept_pensieve(self):
        """Gives the consent that the client asks of a person, after `pensieve integrate`."""

    def start(self, prompt):
        """Runs the first turn of a session, and returns the session's id."""
        raise NotImplementedError

    def resume(self, session, prompt):
        raise NotImplementedError

    def fork(self, session, prompt):
        """Runs a turn on a copy of the session, and returns the copy's id."""
        raise NotImplementedError

    def compact(self, session):
        """Meanwhile the model answers every request with the summary."""
        raise NotImplementedError

    def calls(self, step):
        """Yields the `model.Call`s that do a step, one for each request.

        It is advanced as requests arrive, so `self.model.requests[-1]` has the last call's result.
        """
        raise NotImplementedError

    def subagent(self, session):
        """The id of the subagent that this session has just run."""
        raise NotImplementedError

    def aside(self, request):
        """The answer to a request that the client makes for itself, or None. It costs no tokens."""
        return None if request.has_tools else "Shop work"

    def trim(self, record):
        """One JSON record without the vendor's text that `vendor_keys` cannot single out.

        None leaves the record out.
        """
        return record

    def is_repeat(self, kind):
        """For `trim`: one sample of a bulky kind of record is enough."""
        self._samples[kind] += 1
        return self._samples[kind] > 1

    def run(self, *arguments, stdin=""):
        """Runs a program, such as the client, in the repo and returns its output."""
        done = subprocess.run(
            arguments,
            cwd=self.repo,
            env=self.environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=TURN_SECONDS,
        )
        assert done.returncode == 0, f"{arguments} failed:\n{done.stdout}\n{done.stderr}"
        return done.stdout
