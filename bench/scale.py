"""Compares a usual amount of code and sessions with ten times as much, and measures an idle daemon.

python bench/scale.py FOLDER
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import psutil
import sessions
import speed
from namespace import leave_the_network

from daemon import Sandbox, sandbox

_SECONDS_BETWEEN_SAMPLES = 0.25
_SETTLING_SECONDS, _IDLE_SECONDS = 120, 300
"""The idle time takes in one sweep."""
_GIT = ("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")


@dataclass
class Subject:
    box: Sandbox
    repos: list[Path]
    questions: list[str]
    figures: dict[str, float] = field(default_factory=dict)

    def processes(self) -> list[psutil.Process]:
        with suppress(OSError, psutil.Error):
            daemon = psutil.Process(self.box.card()["pid"])
            return [daemon, *daemon.children(recursive=True)]
        return []

    def total(self, of: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for each in self.processes():
            with suppress(psutil.Error):
                total += of(each)
        return total

    def megabytes(self) -> float:
        return self.total(lambda each: each.memory_info().rss / 1e6)

    def own_megabytes(self) -> float:
        """Less the pages of files, which the system takes back when it needs them."""
        return self.megabytes() - self.total(lambda each: each.memory_info().shared / 1e6)

    def processor_seconds(self) -> float:
        """Those of children that have ended are counted too."""
        return self.total(lambda each: sum(each.cpu_times()[:4]))

    @contextmanager
    def measuring(self, name: str) -> Iterator[None]:
        sizes, done = [], threading.Event()

        def sample() -> None:
            while not done.wait(_SECONDS_BETWEEN_SAMPLES):
                sizes.append(self.megabytes())

        threading.Thread(target=sample, daemon=True).start()
        began, used = time.perf_counter(), self.processor_seconds()
        yield
        done.set()
        self.figures[f"{name} (s)"] = time.perf_counter() - began
        self.figures[f"{name}, processor (s)"] = self.processor_seconds() - used
        self.figures[f"{name}, peak memory (MB)"] = max([self.megabytes(), *sizes])
        print(f"{name}: {time.perf_counter() - began:.0f} s", flush=True)


def copy_as_repo(folder: Path, repo: Path) -> None:
    """Each text file gets a line of its own, so that nothing is saved by having seen it before."""

    def copy(source: str, target: str) -> None:
        content = Path(source).read_bytes()
        mark = b"" if b"\0" in content else f"\n# {repo.name}\n".encode()
        Path(target).write_bytes(content + mark)

    if repo.exists():
        return
    partial, ignored = repo.with_suffix(".partial"), shutil.ignore_patterns(".git")
    shutil.rmtree(partial, ignore_errors=True)
    shutil.copytree(folder, partial, symlinks=True, ignore=ignored, copy_function=copy)
    alone = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for arguments in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", "Begin"]):
        quick = ("-c", "core.compression=0", "-c", "core.bigFileThreshold=1")
        subprocess.run([*_GIT, *quick, *arguments], cwd=partial, env=alone, check=True)
    partial.rename(repo)
    print(f"made {repo.name}", flush=True)


def prepare(stack: ExitStack, work: Path, folder: Path, times: int, count: int) -> Subject:
    repos = [work / "repos" / f"copy{number}" for number in range(times)]
    for repo in repos:
        copy_as_repo(folder, repo)
    home = work / f"home{times}x{count}"
    facts = sessions.load_facts(home, count * times)
    questions = [each.text for each in sessions.draw_queries(facts)]
    return Subject(stack.enter_context(sandbox(home)), repos, questions)


def index(subject: Subject) -> None:
    box = subject.box
    with subject.measuring("index"):
        for repo in subject.repos:
            box.run("search", "first", str(repo), "--no-wait")
        box.run("setup", "threads")
        status = box.run("sync")
    subject.figures["files"] = sum(each["files"] for each in status["sources"])
    subject.figures["sessions"] = sum(each["sessions"] for each in status["agents"])
    wait_for_rest(subject)


def wait_for_rest(subject: Subject) -> None:
    while subject.box.get("status")["busy"]:
        time.sleep(2)


def search_in_turns(subjects: list[Subject], code: list[str]) -> None:
    """In turns, so that whatever else the machine does falls on both alike."""
    kinds: dict[str, Callable[[Subject, int], object]] = {
        "code, in everything": lambda each, n: each.box.get("search", q=code[n]),
        "code, in one repo": lambda each, n: each.box.get("search", q=code[n], path=each.repos[0]),
        "sessions, in everything": lambda each, n: each.box.get("search", q=each.questions[n]),
    }
    count = min(len(code), *(len(each.questions) for each in subjects))
    for kind, ask in kinds.items():
        seconds: list[list[float]] = [[] for _ in subjects]
        for number in range(count):
            for each, taken in zip(subjects, seconds, strict=True):
                began = time.perf_counter()
                ask(each, number)
                taken.append((time.perf_counter() - began) * 1000)
        for each, taken in zip(subjects, seconds, strict=True):
            each.figures[f"{kind}: median (ms)"] = statistics.median(taken)
            each.figures[f"{kind}: 95% (ms)"] = sorted(taken)[int(count * 0.95)]
    for each in subjects:
        each.figures["memory after the searches (MB)"] = each.megabytes()
        each.figures["the same, less mapped files (MB)"] = each.own_megabytes()


def leave_idle(subjects: list[Subject]) -> None:
    for each in subjects:
        wait_for_rest(each)
    print(f"idle for {_SETTLING_SECONDS + _IDLE_SECONDS} s", flush=True)
    time.sleep(_SETTLING_SECONDS)
    before = [each.processor_seconds() for each in subjects]
    time.sleep(_IDLE_SECONDS)
    for each, used in zip(subjects, before, strict=True):
        share = (each.processor_seconds() - used) / _IDLE_SECONDS
        each.figures |= {"idle (% of a core)": 100 * share, "idle memory (MB)": each.megabytes()}
        each.figures["idle memory, less mapped files (MB)"] = each.own_megabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sessions", type=int, default=2000, help="at the usual size")
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--work", type=Path, help="where to keep the inputs for another run")
    parser.add_argument("--restart", action="store_true", help="on the indexes left in --work")
    arguments = parser.parse_args()
    if arguments.times < 2 or arguments.sessions < 1:
        parser.error("--times must be 2 or more, and --sessions 1 or more")
    leave_the_network()
    with ExitStack() as stack:
        work = arguments.work or stack.enter_context(tempfile.TemporaryDirectory())
        usual, large = subjects = [
            prepare(stack, Path(work).resolve(), arguments.folder, times, arguments.sessions)
            for times in (1, arguments.times)
        ]
        for each in subjects:
            if not arguments.restart:
                shutil.rmtree(each.box.data, ignore_errors=True)
            index(each)
        search_in_turns(subjects, speed.draw_queries(arguments.folder))
        leave_idle(subjects)
    print(f"\n{'':<48}{'usual':>12}{'large':>12}{'ratio':>12}")
    for name, small in usual.figures.items():
        big = large.figures[name]
        print(f"{name:<48}{small:12,.2f}{big:12,.2f}{big / (small or float('nan')):12.2f}")


if __name__ == "__main__":
    main()
