"""Which commit wrote each line of a file, looking through whitespace, renames and moves."""

import re
import tempfile
from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pensieve.sources.git.blame_graph import Graph
from pensieve.sources.git.command import git, unquoted
from pensieve.sources.git.sieve import write_sieves

_MOST_SHORTCUTS = 4
_MOST_SIEVED = 20_000
"""Files in all of the sieves. With more, to make them would take longer than to walk."""
_ENTRY = re.compile(r"^([0-9a-f]{40,}) \d+ (\d+) (\d+)\n(?:.*\n)*?filename (.*)\n", re.MULTILINE)
_BLAME = (
    *("blame", "--incremental", "--root", "-w", "-M", "-C"),
    *("--no-textconv", "--no-ignore-revs-file", "--no-progress", "--encoding=UTF-8"),
)


class Run(NamedTuple):
    lines: int
    commit: str


def blame(
    root: str,
    path: str,
    graph: Graph,
    ignored: Collection[str],
    *,
    scratch: Path | None = None,
    is_background: bool = False,
) -> list[Run]:
    """Return a file's lines at the graph's head, from its first on.

    A kill may leave a folder in `scratch`.
    """
    names = graph.with_earlier_names([path])
    for attempt in count():
        steps = graph.steps(names) if attempt < _MOST_SHORTCUTS else {}
        if len(steps) * len(names) > _MOST_SIEVED or not all(map(str.isprintable, names)):
            steps = {}
        with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
            sieves = write_sieves(root, Path(folder), steps, names) if steps else {}
            output = _ask_git(root, path, graph, sieves, ignored, folder, is_background)
        entries = _ENTRY.findall(output)
        # These lines came from another file, whose own commits the steps would have passed over.
        if not (caught := {unquoted(name) for commit, *_, name in entries if commit in steps}):
            break
        names = graph.with_earlier_names(names | caught)
    runs: list[Run] = []
    for written_in, _, lines, _ in sorted(entries, key=lambda entry: int(entry[1])):
        before = runs.pop().lines if runs and runs[-1].commit == written_in else 0
        runs.append(Run(before + int(lines), written_in))
    return runs


def _ask_git(
    root: str,
    path: str,
    graph: Graph,
    sieves: Mapping[str, str],
    ignored: Collection[str],
    folder: str,
    is_background: bool,
) -> str:
    grafts = [*graph.ends, *map(" ".join, sieves.items())]
    options: list[str] = []
    for option, lines in {"-S": grafts, "--ignore-revs-file": ignored}.items():
        if lines:
            options += [option, str(file := Path(folder, option))]
            file.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return git(
        *(root, *_BLAME, *options, graph.last_change(path), "--", path),
        # A commit graph would give the true parents, in place of the grafts.
        config={"core.commitGraph": "false"} if grafts else None,
        is_background=is_background,
        more_objects=folder,
    )
