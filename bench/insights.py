"""Times each section of Insights on 50 repos, 20,000 commits and a year of sessions.

Each figure is a request's own time, then the CPU time that the daemon spent meanwhile.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import psutil

from chat import Chat
from daemon import Sandbox, sandbox

_AUTHORS, _FILES, _TURNS, _TRIES = 40, 40, 8, 3
_SUBJECTS = "refund invoice webhook token cart ledger search export backup queue".split()
_SECTIONS = ("activity", "tokens", "topics", "themes", "footprint", "unexplored", "shipped", "gaps")
_ME = "person39@example.invalid"


def history(chance: random.Random, commits: int) -> Iterator[str]:
    """Yield a fast-import stream of one year, in which people come and go."""
    texts: dict[str, str] = {}
    for number in range(commits):
        at = chance.randrange(_FILES * number // commits, _FILES)
        subject, other = _SUBJECTS[at * len(_SUBJECTS) // _FILES], chance.choice(_SUBJECTS)
        path = f"src/{subject}/part_{at}.py"
        texts[path] = texts.get(path, "") + f"{subject}_{number} = {other}_of({number})\n"
        who = min(_AUTHORS - 1, _AUTHORS * number // commits + chance.randrange(4))
        moment = int(time.time() - 365 * 86_400 * (1 - number / commits))
        message = f"Check the {subject} before each {other}"
        yield (
            f"commit refs/heads/main\ncommitter Person {who} <person{who}@example.invalid> "
            f"{moment} +0000\ndata {len(message)}\n{message}\n"
            f"M 100644 inline {path}\ndata {len(texts[path])}\n{texts[path]}\n"
        )


def make(box: Sandbox, repos: int, commits: int, sessions: int) -> None:
    chance, roots = random.Random(1), [box.home / f"code/service-{n}" for n in range(repos)]
    (box.home / ".gitconfig").write_text(f"[user]\nemail = {_ME}\nname = Person 39\n")
    for root in roots:
        root.mkdir(parents=True)
        stream = "".join(history(chance, commits // repos)).encode()
        for command in ("init -q -b main", "fast-import --quiet", "reset -q --hard"):
            options = {"cwd": root, "env": box.environment, "input": stream, "check": True}
            subprocess.run(["git", *command.split()], **options)
    for number in range(sessions):
        began = datetime.now(UTC) - timedelta(days=365 * number / sessions, hours=1)
        chat = Chat(box.home, chance.choice(roots), began.isoformat()[:19])
        for _ in range(_TURNS):
            chat.user("Why is the {} {} slow?".format(*chance.sample(_SUBJECTS, 2)))
            chat.reply("It is mended.", model=f"model-{number % 7}", output=chance.randrange(9000))
        chat.save()
    box.data.mkdir(mode=0o700)
    chosen = {"mode": "developer", "search_by_meaning": "off", "pull_requests": False}
    sources = {"repos": list(map(str, roots)), "setup_agents": ["agents/claude-code"]}
    (box.data / "settings.json").write_text(json.dumps(chosen | sources))


def timed(box: Sandbox, section: str, **parameters: object) -> tuple[float, float]:
    daemon = psutil.Process(box.card()["pid"])
    began, spent = time.perf_counter(), sum(daemon.cpu_times()[:2])
    while box.get(f"insights/{section}", **parameters)["pending"]:
        time.sleep(0.5)
    return 1000 * (time.perf_counter() - began), 1000 * (sum(daemon.cpu_times()[:2]) - spent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", type=int, default=50)
    parser.add_argument("--commits", type=int, default=20_000)
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--keep", type=Path, help="a home to make once and use again")
    arguments = parser.parse_args()
    with sandbox(arguments.keep) as box:
        if not box.data.exists():
            make(box, arguments.repos, arguments.commits, arguments.sessions)
        box.run("sync")
        for section in _SECTIONS:
            print(f"{section}, first and until whole: {timed(box, section)[0]:,.0f} ms")
        while box.run("status")["busy"]:
            time.sleep(1)
        for section in _SECTIONS:
            for period in ({"days": 30}, {"days": 365}) if section in _SECTIONS[:4] else ({},):
                tries = [timed(box, section, **period, wait=0) for _ in range(_TRIES)]
                own, cpu = map(statistics.median, zip(*tries, strict=True))
                print(f"{section} {period or ''}: {own:,.0f} ms, {cpu:,.0f} ms of CPU")


if __name__ == "__main__":
    main()
