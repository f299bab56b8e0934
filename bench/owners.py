"""Measures ownership on a generated history of 5,000 files and 20,000 commits."""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from daemon import Sandbox, sandbox

_SUBJECTS = """invoice refund token session cache queue parser router ledger webhook
schedule upload billing search export audit quota mailer tenant coupon""".split()
_PARTS = "api model store worker policy report client codec admin view".split()
_VERBS = "load save check merge split retry expire render count notify".split()
_AUTHORS, _YEARS, _SAMPLE = 40, 6, 60
_PLAIN_BLAME = ("git", "blame", "--line-porcelain", "-w", "-M", "-C", "HEAD", "--")


def history(files: int, commits: int) -> Iterator[str]:
    """Yield a fast-import stream. Files are added throughout, edited, and now and then renamed."""
    chance, began = random.Random(1), time.time() - _YEARS * 365 * 86_400
    texts: dict[str, list[str]] = {}
    paths: list[str] = []

    def function(path: str) -> str:
        name = f"{chance.choice(_VERBS)}_{path.split('/')[1]}_{chance.randrange(10**6)}"
        return f"def {name}(item):\n    value = item.{name}_field\n    return {name}_of(value)\n\n"

    def written(path: str) -> str:
        text = "".join(texts[path])
        return f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"

    for number in range(commits):
        changes = []
        while len(paths) < files * min(0.3 + number / commits, 1):
            subject, part = chance.choice(_SUBJECTS), chance.choice(_PARTS)
            paths.append(path := f"src/{subject}/{part}/{chance.choice(_VERBS)}_{len(paths)}.py")
            texts[path] = [function(path) for _ in range(chance.randint(3, 15))]
            changes.append(written(path))
        for at in chance.sample(range(len(paths)), chance.randint(1, 3)):
            path = paths[at]
            if chance.random() < 0.01:
                changes.append(f"D {path}\n")
                paths[at] = f"{path.rpartition('/')[0]}/renamed_{number}_{at}.py"
                texts[paths[at]], path = texts.pop(path), paths[at]
            place = chance.randrange(len(texts[path]))
            texts[path][place : place + chance.randint(0, 1)] = [function(path)]
            changes.append(written(path))
        # People come and go: each is around for a quarter of the history.
        author = int(number / commits * _AUTHORS * 0.75) + chance.randrange(_AUTHORS // 4)
        moment = int(began + number / commits * _YEARS * 365 * 86_400)
        who = f"Author N{author} <a{author}@example.invalid> {moment} +0000"
        yield f"commit refs/heads/main\nauthor {who}\ncommitter {who}\ndata 6\nChange\n"
        yield from changes


def make_repo(repo: Path, files: int, commits: int) -> None:
    subprocess.run(["git", "init", "-q", "-b", "main", repo], check=True)
    stream = "".join(history(files, commits)).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, input=stream, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=repo, check=True)


def timed(box: Sandbox, *arguments: str) -> float:
    began = time.perf_counter()
    box.run(*arguments)
    return time.perf_counter() - began


def plain_blame(repo: Path, path: str) -> Counter[str]:
    done = subprocess.run([*_PLAIN_BLAME, path], cwd=repo, capture_output=True, text=True)
    lines = done.stdout.splitlines()
    return Counter(line[13:-1] for line in lines if line.startswith("author-mail <"))


def measure(repo: Path) -> None:
    with sandbox() as box:
        print(f"Words index: {timed(box, 'search', 'retry_refund', str(repo)):.1f} s")
        print(f"First `who`: {timed(box, 'who', 'retry refund', str(repo)):.2f} s")
        print(f"Next `who`: {timed(box, 'who', 'expire token', str(repo)):.2f} s")
        whole = timed(box, "gaps", str(repo))
        print(f"`gaps`, once all is blamed: {timed(box, 'gaps', str(repo)):.2f} s")

        files = sorted(each.relative_to(repo).as_posix() for each in repo.glob("src/*/*/*.py"))
        sample = random.Random(2).sample(files, min(_SAMPLE, len(files)))
        began = time.perf_counter()
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            expected = list(pool.map(lambda path: plain_blame(repo, path), sample))
        plain = (time.perf_counter() - began) * len(files) / len(sample)
        print(
            f"All {len(files):,} files: {whole:.0f} s, which is {whole / plain:.3f} of plain "
            f"`git blame -w -M -C` on as many cores ({plain:.0f} s, going by {len(sample)} files)"
        )
        found = (box.get("owners", file=repo / path)["people"] for path in sample)
        ours = [{each["email"]: each["lines"] for each in people} for people in found]
        print(
            f"Files that agree with git: {sum(map(dict.__eq__, ours, expected))} of {len(sample)}"
        )
        print(f"Blamed again after a commit to 3 files: {blamed_again(box, repo, sample[:3])}")


def blamed_again(box: Sandbox, repo: Path, changed: list[str]) -> int:
    """Restart the daemon behind a `git` that notes each call, so that the timings had none."""
    box.run("stop")
    calls, script = box.home / "calls", box.home / "bin" / "git"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\necho "$@" >>{calls}\nexec {shutil.which("git")} "$@"\n')
    script.chmod(0o755)
    for path in changed:
        with (repo / path).open("a") as file:
            file.write("# One more line.\n")
    signed = ("-c", "user.name=Author N0", "-c", "user.email=a0@example.invalid")
    subprocess.run(["git", *signed, "commit", "-qam", "One more"], cwd=repo, check=True)
    os.environ["PATH"] = f"{script.parent}{os.pathsep}{os.environ['PATH']}"
    box.run("gaps", str(repo))
    return len({line.split()[-1] for line in calls.read_text().splitlines() if " blame " in line})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--commits", type=int, default=20_000)
    parser.add_argument("--keep", type=Path, help="make the repo here, or use the one that is here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="pensieve-owners-") as folder:
        repo = (arguments.keep or Path(folder, "repo")).resolve()
        if not repo.exists():
            make_repo(repo, arguments.files, arguments.commits)
        measure(repo)


if __name__ == "__main__":
    main()
