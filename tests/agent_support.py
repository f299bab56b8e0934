"""A scripted agent that calls the collector's hook in this process, and runs real commands."""

import itertools
import json
import subprocess
import uuid
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pensieve.core.paths import DataFolder
from pensieve.evidence.collect.courier import Courier
from pensieve.evidence.collect.spool import Spool
from pensieve.evidence.harness import hook
from pensieve.evidence.harness.scopes import Installs

from rig.play import GIT_CONFIG
from support import write


class Stored(NamedTuple):
    kind: str
    body: dict
    payload: bytes | None
    record: dict


def stored_in(data, run):
    """What the data folder's own store has of a run, in order."""
    store = Path(DataFolder(data).evidence_store)
    records = (json.loads(file.read_bytes()) for file in store.glob("records/*/*"))
    return [
        Stored(each["kind"], each["body"], _payload(store, each), each)
        for each in sorted(records, key=lambda each: (each["attempt"], each["sequence"]))
        if each["run"] == run
    ]


def _payload(store, record):
    return record["payload"] and (store / record["payload"]["locator"]).read_bytes()


def bodies(records, kind):
    return [each.body for each in records if each.kind == kind]


def sealed(records):
    seals = bodies(records, "commit-evidence")
    return [each["commit"]["sha"] for each in seals if each["commit"]]


def derived(records):
    found = bodies(records, "derivation")
    return [(each["commit"]["sha"], each["relation"], *each["sources"]) for each in found]


def gaps(records):
    return [each["gap"]["missing"] for each in bodies(records, "capture-failure")]


class Agent:
    """No courier runs until `records`, so each test also shows that a late one is right."""

    def __init__(self, data, cwd, monkeypatch, name="claude-code"):
        self.data, self.cwd, self.name = data, cwd, name
        self.session, self.options = str(uuid.uuid4()), {}
        self.transcript = write(cwd.parent, {"t.jsonl": '{"type":"user"}\n'}) / "t.jsonl"
        self._calls = itertools.count()
        monkeypatch.setenv("HOME", str(write(cwd.parent, {".gitconfig": GIT_CONFIG})))
        monkeypatch.setenv("GIT_EDITOR", "true")
        monkeypatch.setattr(Spool, "wake", lambda _: None)
        monkeypatch.setattr(hook, "find_process", lambda _: None)
        monkeypatch.setattr(hook, "Installs", partial(Installs, root=str(cwd.parent)))

    def send(self, content):
        hook.hear(content, {"--agent": self.name, "--data": str(self.data), **self.options}, [])

    def event(self, name, **fields):
        given = {"session_id": self.session, "hook_event_name": name, "cwd": str(self.cwd)}
        self.send(json.dumps(given | {"transcript_path": str(self.transcript)} | fields).encode())
        return self

    def start(self, source="startup"):
        return self.event("SessionStart", source=source)

    def end(self):
        return self.event("SessionEnd", reason="other")

    def begin(self, tool, **given):
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"c{next(self._calls)}"}
        self.event("PreToolUse", **call)
        return call

    def run(self, command):
        call = self.begin("Bash", command=command)
        done = self.shell(command)
        if done.returncode:
            self.event("PostToolUseFailure", **call, error=f"Exit code {done.returncode}")
        else:
            self.event("PostToolUse", **call, tool_response={"stdout": done.stdout})
        return done.stdout.strip()

    def shell(self, command):
        """Outside any call, as a person would."""
        return subprocess.run(["bash", "-c", command], cwd=self.cwd, capture_output=True, text=True)

    def records(self, run=None, **options):
        spool = Spool.find(DataFolder(self.data), self.options.get("--profile"), environ={})
        with Courier(spool) as courier:
            courier.work(**options)
            assert courier.failure is None, courier.failure
        return stored_in(self.data, run or f"{self.name}-{self.session}")
