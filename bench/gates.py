"""Times the pull request gate on long ranges, for each way in which a commit can be covered.

python bench/gates.py [--commits N]

The sink is a folder, read in this process. Each run has ten commits, each with two tool calls.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from pensieve.evidence.changes import changes_of
from pensieve.evidence.forge.activity import activities
from pensieve.evidence.forge.gates import pull_request

from evidence_support import running_sink, scripted_run
from forge_support import Shop

SHAPES = ("sealed", "rebased", "merged", "squashed", "uncovered")


def build(shop: Shop, shape: str, count: int) -> None:
    """Make the branch `shape`, and record the commits that an agent would have made."""
    base, stream, made, now = shop.head("main"), [], [], int(time.time())

    def commit(ref: str, subject: str, numbers: list[int], *parents: str) -> str:
        mark = f":{len(stream) + 1}"
        lines = [f"commit {ref}", f"mark {mark}", f"committer a <a@example.invalid> {now} +0000"]
        lines += [f"data {len(subject)}", subject, f"from {parents[0]}"]
        lines += [f"merge {each}" for each in parents[1:]]
        for number in numbers:
            text = f"{shape} {number}"
            lines += [f"M 644 inline {number % 30}/{number}.py", f"data {len(text)}", text]
        stream.append("\n".join([*lines, "", ""]))
        return mark

    tip, branch = base, f"refs/heads/{shape}"
    for n in range(count // 2 if shape == "merged" else count):
        side = f"refs/pull/{SHAPES.index(shape)}{n:06}/head"
        if shape in ("sealed", "uncovered"):
            tip = commit(branch, f"Change {n}", [n], tip)
            made += [tip] if shape == "sealed" else []
            continue
        made.append(source := commit(side, f"Change {n}", [n], base))
        if shape == "squashed":
            made.append(commit(side, f"More of {n}", [count + n], source))
            tip = commit(branch, f"Feature (#{side.split('/')[2]})", [n, count + n], tip)
        else:
            tip = commit(branch, f"Change {n}", [n], tip, *([source] if shape == "merged" else []))
    marks = shop.root / ".git/marks"
    importing = ["git", "fast-import", "--quiet", f"--export-marks={marks}"]
    subprocess.run(importing, cwd=shop.root, input="".join(stream).encode(), check=True)
    shas = dict(line.split() for line in marks.read_text().splitlines())
    changes = list(changes_of(str(shop.root), [shas[each] for each in made]).values())
    for at in range(0, len(changes), 10):
        scripted_run(f"{shape}-{at}", *changes[at : at + 10]).send(shop.sink)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=1000)
    count = parser.parse_args().commits
    print("| Commits | Seconds | Attributions |\n|---|---|---|")
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as name, running_sink(Path(name, "sink")) as sink:
            build(shop := Shop(Path(name, "shop"), sink), shape, count)
            began = time.perf_counter()
            with shop.auditor() as auditor:
                commits = pull_request(auditor, shape).coverage.commits
                activities(auditor.examiner, commits, auditor.rules)
            seconds = time.perf_counter() - began
        said = ", ".join(f"{n:,} {a}" for a, n in Counter(e.attribution for e in commits).items())
        print(f"| {shape} | {seconds:.1f} | {said} |", flush=True)


if __name__ == "__main__":
    main()
