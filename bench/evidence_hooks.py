"""Times the collector's hook as Claude Code runs it, against a bare start of Python.

python bench/evidence_hooks.py [--sessions N]

The courier is at work meanwhile, as it would be. The run fails unless every commit was sealed.
"""

import argparse
import json
import os
import resource
import shlex
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from namespace import leave_the_network

from agent_support import gaps, sealed, stored_in
from daemon import Sandbox, sandbox
from support import commit, make_repo, write

_BASELINE = "python -c pass"
_PROFILE = '[redact]\nticket = "SHOP-[0-9]+"\n'
_LINE = "tests/test_cart.py::test_total_of_an_empty_cart PASSED\n"
_THINKING_SECONDS = 0.1

Times = dict[str, list[tuple[float, float]]]


class Session:
    def __init__(self, box: Sandbox, repo: Path, name: str, times: Times) -> None:
        self._box, self._repo, self._name, self._times = box, repo, name, times
        self._hooks = json.loads((box.home / ".claude/settings.json").read_text())["hooks"]

    def play(self) -> None:
        self._time(_BASELINE, f"{shlex.quote(sys.executable)} -c pass || true", b"")
        self._hook("start", "SessionStart", source="startup")
        self._hook("prompt", "UserPromptSubmit", prompt="Fix the cart's total.")
        tests = self._call("before a command", "pytest")
        self._hook("after a command, 30 KB", "PostToolUse", **tests, tool_response=_LINE * 550)
        self._hook("after a batch of calls", "PostToolBatch", tool_calls=[tests])
        tests = self._call("before a command", "pytest -v")
        self._hook("after a command, 5 MB", "PostToolUse", **tests, tool_response=_LINE * 91_000)
        committing = self._call("before a commit", "git add -A && git commit -m change")
        commit(self._repo, {"cart.py": self._name})
        self._hook("after a commit", "PostToolUse", **committing, tool_response={})
        write(self._repo, {"cart.py": "unfinished"})
        self._hook("end of a turn", "Stop", last_assistant_message="Done.")
        self._hook("end, with uncommitted work", "SessionEnd", reason="other")

    def _call(self, label: str, command: str) -> dict[str, Any]:
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
        self._hook(label, "PreToolUse", **call)
        return call

    def _hook(self, label: str, event: str, **fields: object) -> None:
        given = {"session_id": self._name, "hook_event_name": event, "cwd": str(self._repo)}
        given["transcript_path"] = str(self._box.home / "transcript.jsonl")
        line = self._hooks[event][0]["hooks"][0]["command"]
        self._time(label, line, json.dumps(given | fields).encode())

    def _time(self, label: str, line: str, content: bytes) -> None:
        time.sleep(_THINKING_SECONDS)
        began, used = time.perf_counter(), _processor_seconds()
        subprocess.run(line, shell=True, input=content, env=self._box.environment, check=True)
        self._times[label].append((time.perf_counter() - began, _processor_seconds() - used))


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(times: Times) -> None:
    bare, bare_used = map(statistics.median, zip(*times.pop(_BASELINE), strict=True))
    print(f"`{_BASELINE}` takes {bare * 1000:.0f} ms on {os.cpu_count()} cores. A hook adds:\n")
    print("| Event | Median ms | Slowest ms | Processor ms |\n|---|---|---|---|")
    for label, pairs in times.items():
        taken, used = zip(*pairs, strict=True)
        added = (
            statistics.median(taken) - bare,
            max(taken) - bare,
            statistics.median(used) - bare_used,
        )
        print(f"| {label} | {' | '.join(f'{each * 1000:.0f}' for each in added)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=20)
    names = [f"session-{number}" for number in range(parser.parse_args().sessions)]
    leave_the_network()
    times: Times = defaultdict(list)
    with sandbox() as box:
        repo = make_repo(box.home / "shop", {f"src/{number}.py": "" for number in range(1000)})
        write(box.home, {"capture.toml": _PROFILE, "transcript.jsonl": "{}\n"})
        box.run("evidence", "install", "claude-code", "--profile", "capture.toml")
        for name in names:
            Session(box, repo, name, times).play()
        box.run("evidence", "push", "--profile", "capture.toml")
        for records in (stored_in(box.data, f"claude-code-{name}") for name in names):
            assert (len(sealed(records)), gaps(records)) == (1, [])
    report(times)


if __name__ == "__main__":
    main()
