"""Times each hook as an agent runs it, with the daemon up, frozen and down.

python bench/hooks.py REPO
"""

import argparse
import itertools
import json
import os
import random
import re
import shlex
import signal
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from namespace import leave_the_network
from speed import draw_queries

from pensieve.agents.hooks import HOOK_FILES
from pensieve.memory.journal.entries import body_of, page_title
from pensieve.memory.journal.snapshot import OPENING
from pensieve.memory.recall.framing import AS_DATA

from chat import Chat
from daemon import COMMAND, Sandbox, sandbox
from support import eventually, git, write

_EVENTS = ("start", "prompt", "edit", "stop")
_SESSIONS, _FEW_CALLS, _DAEMON_STARTS, _PAUSE_SECONDS = 30, 15, 3, 0.02
_DEFINITION = re.compile(r"^[ \t]*(?:def|func|function|fn) \w.*\n(?:.*\n){25}", re.MULTILINE)
_PAGES, _TYPING_SECONDS = 2000, 0.5
_BASELINE = "python -c pass"


class Call(NamedTuple):
    seconds: float
    has_printed: bool
    payload: dict[str, Any]
    output: bytes


def furnish(home: Path, source: Path) -> Path:
    """Clone the repo, and give it a merged branch and some unfinished threads."""
    git(home, "clone", "-q", "--shared", source, repo := home / "repo")
    git(repo, "branch", "merged")
    for number in range(_SESSIONS):
        file, content = repo / f"draft_{number}.py", f"draft_{number} = compute({number})\n"
        file.write_text(content)
        chat = Chat(home, repo)
        chat.clock = time.time() - 3600 * (number + 1)
        chat.user(f"Draft {number}").call("Write", file_path=str(file), content=content)
        chat.result("ok").reply("Done.").save()
    return repo


def payloads(repo: Path, count: int) -> Callable[[str], dict[str, Any]]:
    """Each is a new session's. Prompts quote the repo, and edits copy its functions."""
    files = sorted(git(repo, "ls-files").splitlines())
    random.Random(1).shuffle(files)
    paths = (repo / name for name in files if "test" not in name and (repo / name).is_file())
    found = ((path, _DEFINITION.search(path.read_text(errors="replace"))) for path in paths)
    copies = list(itertools.islice(((path, each[0]) for path, each in found if each), count))
    queries = draw_queries(repo)
    random.Random(1).shuffle(queries)
    edits, asks, sessions = itertools.cycle(copies), itertools.cycle(queries), itertools.count()

    def payload(event: str) -> dict[str, Any]:
        fields: dict[str, Any] = {"session_id": str(next(sessions)), "cwd": str(repo)}
        if event == "prompt":
            fields["prompt"] = f"Something is wrong with {next(asks)}. Find out why, and fix it."
        elif event == "edit":
            path, text = next(edits)
            given = {"file_path": str(path.with_stem("added")), "content": text}
            fields |= {"tool_name": "Write", "tool_input": given}
        return fields

    return payload


def call(box: Sandbox, command: str, payload: dict[str, Any], **variables: str) -> Call:
    time.sleep(_PAUSE_SECONDS)
    began = time.perf_counter()
    done = subprocess.run(
        ["sh", "-c", command],
        input=json.dumps(payload).encode(),
        env=box.environment | variables,
        capture_output=True,
        check=True,
    )
    return Call(time.perf_counter() - began, bool(done.stdout), payload, done.stdout)


def row(state: str, name: str, calls: list[Call], delivered: str = "") -> None:
    times = sorted(each.seconds * 1000 for each in calls)
    figures = f"{statistics.median(times):.0f} | {times[int(len(times) * 0.95)]:.0f}"
    print(f"| {state} | {name} | {len(times)} | {figures} | {delivered} |", flush=True)


def measure(box: Sandbox, source: Path, count: int) -> None:
    repo = furnish(box.home, source)
    payload, entries = payloads(repo, count), HOOK_FILES["claude"].entries([COMMAND])
    commands = {each.event: each.value["hooks"][0]["command"] for each in entries}
    commands[_BASELINE] = f"{shlex.quote(sys.executable)} -c pass || true"

    def rounds(names: tuple[str, ...], times: int) -> dict[str, list[Call]]:
        calls = defaultdict(list)
        for _, name in itertools.product(range(times), (_BASELINE, *names)):
            calls[name].append(call(box, commands[name], payload(name)))
        return calls

    def delivered(name: str, calls: list[Call]) -> str:
        """A silent call is made again with time to spare, to see if it had anything to say."""
        silent = (each.payload | {"session_id": ""} for each in calls if not each.has_printed)
        again = (call(box, commands[name], each, PENSIEVE_HOOK_MS="9000") for each in silent)
        printed = sum(each.has_printed for each in calls)
        return f"{printed} of {printed + sum(each.has_printed for each in again)}"

    def settle() -> None:
        eventually(lambda: time.sleep(0.5) or not box.get("status")["busy"], 600)

    for arguments in (("setup", "threads"), ("repo", "index", str(repo)), ("sync",)):
        box.run(*arguments)
    box.run("integrate", "claude-hooks")
    settle()
    print("| Daemon | Hook | Calls | Median, ms | p95, ms | Delivered |\n" + "|---" * 6 + "|")
    up = rounds(_EVENTS, count)
    for name, calls in up.items():
        row("Up", name, calls, delivered(name, calls) if name in _EVENTS[:3] else "")

    os.kill(pid := box.card()["pid"], signal.SIGSTOP)
    try:
        frozen = rounds(_EVENTS, _FEW_CALLS)
    finally:
        os.kill(pid, signal.SIGCONT)
    row("Frozen", _BASELINE, frozen.pop(_BASELINE))
    row("Frozen", "any", list(itertools.chain(*frozen.values())))

    box.run("stop")
    down = rounds(_EVENTS[1:], _FEW_CALLS)
    row("Down", _BASELINE, down.pop(_BASELINE))
    row("Down", "prompt, edit, stop", list(itertools.chain(*down.values())))
    starts, firsts = [], defaultdict(list)
    for _ in range(_DAEMON_STARTS):
        starts.append(call(box, commands["start"], payload("start")))
        eventually((box.data / "daemon.json").exists, 60)
        settle()
        for name in _EVENTS[:3]:
            answered = max(up[name], key=lambda each: each.has_printed).payload
            firsts[name].append(call(box, commands[name], answered))
        box.run("stop")
    row("Down", "start, which starts it", starts)
    box.run("sync")
    for name, calls in firsts.items():
        row("Just started", name, calls, delivered(name, calls))

    box.run("setup", "memory")
    box.run("memory", "import", str(wiki(box.home, repo)))
    settle()
    remembering = defaultdict(list)
    for _ in range(count):
        asked = payload("prompt")
        for name in (_BASELINE, "start", "prompt"):
            remembering[name].append(call(box, commands[name], asked))
            time.sleep(_TYPING_SECONDS * (name == "start"))
    row("With memory", _BASELINE, remembering[_BASELINE])
    for name, sign in (("start", OPENING), ("prompt", AS_DATA)):
        given = sum(sign.encode() in each.output for each in remembering[name])
        row("With memory", name, remembering[name], f"{given} of {count}")


def wiki(home: Path, repo: Path) -> Path:
    """Make pages of the repo's text, with a full Scratchpad and a busy day's journal."""
    names = git(repo, "ls-files").splitlines()
    files = (repo / name for name in names if (repo / name).is_file())
    texts = (each.read_text(errors="replace")[:4000] for each in files)
    usable = list(itertools.islice((t for t in texts if t.strip() and "\0" not in t), _PAGES))
    pages = {f"Page {number}": f"# Page {number}\n\n{t}" for number, t in enumerate(usable)}
    entries = (
        f"## 10:{n:02} repo (abcdefgh)\n\n{body_of(t[:1200])}" for n, t in enumerate(usable[:40])
    )
    pages[page_title(date.today())] = "\n\n".join(entries)
    pages["Scratchpad"] = "".join(f"- [ ] Look at {name}\n" for name in names[:100])
    return write(home / "wiki", {f"{title}.md": text for title, text in pages.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--calls", type=int, default=60, help="of each hook, with the daemon up")
    arguments = parser.parse_args()
    leave_the_network()
    with sandbox() as box:
        measure(box, arguments.repo.resolve(), arguments.calls)


if __name__ == "__main__":
    main()
