"""When the files of a working tree last changed."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pensieve.sources.git.command import BRIEF_SECONDS, git, readable, records
from pensieve.sources.git.patches import MOST_BYTES

_ARRIVAL = re.compile(r"\x01([0-9a-f]{40,64}) (\d*) (.*)", re.DOTALL)
_REVERTS = "This reverts commit "
_REVERTED = re.compile(rf"{_REVERTS}([0-9a-f]{{7,64}})")


def changed_since(root: str, moment: float) -> dict[str, float]:
    """Return each file changed since then, with its last commit's time or, if edited, its own."""
    times: dict[str, float] = {}
    if git(root, "rev-parse", "-q", "--verify", "HEAD"):
        # A slash marks the times, since no path starts with one.
        log = git(
            root,
            *("log", "-z", "--format=/%ct", "--name-only", "--no-renames", "--root", "--no-color"),
            *(f"--max-age={max(int(moment), 0)}", "HEAD", "--"),
        )
        committed = 0.0
        for record in records(log):
            if record.startswith("/"):
                committed = float(record[1:])
            else:
                path = record.removeprefix("\n")
                times[path] = max(times.get(path, 0.0), committed)
    options = (
        "--porcelain",
        "-z",
        "--untracked-files=all",
        "--no-renames",
        "--ignore-submodules=all",
    )
    for record in records(git(root, "status", *options, reads_files=True)):
        with suppress(OSError):
            times[record[3:]] = os.lstat(os.path.join(root, record[3:])).st_mtime
    return {path: time for path, time in times.items() if time >= moment}


def full_ids(root: str, short: list[str], seconds: float | None = None) -> dict[str, str]:
    """Return the whole id of each commit that a repo has under a short one."""
    asked = [each for each in short if each.isalnum()]
    lines = "".join(f"{each}\n" for each in asked)
    answers = git(root, "cat-file", "--batch-check", stdin=lines, seconds=seconds)
    found = zip(asked, map(str.split, answers.splitlines()), strict=False)
    return {each: answer[0] for each, answer in found if answer[1:2] == ["commit"]}


def reverts_named(
    root: str, tips: Iterable[str], not_in: Iterable[str], since: float
) -> dict[str, list[str]]:
    """Return the ids that each commit's message says it reverts. They may be short."""
    output = git(
        root,
        *("log", "--stdin", "-z", "--format=%H %B", "--no-notes", "--fixed-strings"),
        *(f"--grep={_REVERTS}", f"--max-age={max(int(since), 0)}"),
        stdin="".join(f"{each}\n" for each in (*tips, *(f"^{sha}" for sha in not_in))),
        seconds=BRIEF_SECONDS,
    )
    return {each.partition(" ")[0]: _REVERTED.findall(each) for each in records(output)}


def last_committed(root: str, path: str) -> float:
    """Return when a commit of HEAD's last changed a file, or 0."""
    asked = ("log", "-1", "--format=%at", "--ignore-missing", "HEAD", "--", f":(literal){path}")
    return float(git(root, *asked, seconds=BRIEF_SECONDS).strip() or 0)


class Arrival(NamedTuple):
    sha: str
    author_time: float
    subject: str
    files: list[str]


def arrivals(root: str, tip: str, not_in: list[str], since: float, most: int) -> list[Arrival]:
    """What a branch gained after a moment, newest first. A merge stands for all that it brought."""
    output = git(
        root,
        *("log", "--first-parent", "-m", "--name-only", "--no-renames", "-z", "--no-notes"),
        *("--no-color", "--encoding=UTF-8", "--format=%x00%x01%H %at %s", f"--max-count={most}"),
        *(f"--max-age={int(since) + 1}", tip, *(f"^{each}" for each in not_in), "--"),
        seconds=BRIEF_SECONDS,
        most_bytes=MOST_BYTES,
    )
    found: list[Arrival] = []
    for record in map(readable, records(output)):
        if header := _ARRIVAL.fullmatch(record):
            found.append(Arrival(header[1], float(header[2] or 0), header[3], []))
        elif found:
            found[-1].files.append(record.removeprefix("\n"))
    return found
