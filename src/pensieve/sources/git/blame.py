"""Which commit wrote each line of a file, looking through whitespace, renames and moves."""

import os
import re
import tempfile
from collections.abc import Collection
from typing import NamedTuple

from pensieve.sources.git.blame_graph import Grafts, Graph
from pensieve.sources.git.command import git, unquoted

_MOST_SHORTCUTS = 4
_ENTRY = re.compile(r"^([0-9a-f]{40,}) \d+ (\d+) (\d+)\n(?:.*\n)*?filename (.*)\n", re.MULTILINE)
_BLAME = (
    *("blame", "--incremental", "--root", "-w", "-M", "-C"),
    *("--no-textconv", "--no-ignore-revs-file", "--no-progress", "--encoding=UTF-8"),
)


class Run(NamedTuple):
    lines: int
    commit: str


def blame(
    root: str, path: str, graph: Graph, ignored: Collection[str], *, is_background: bool = False
) -> list[Run]:
    """Return a file's lines at the graph's head, from its first on."""
    commit, names = graph.last_change(path), graph.with_earlier_names([path])
    for attempt in range(_MOST_SHORTCUTS + 1):
        grafts = graph.grafts(names if attempt < _MOST_SHORTCUTS else None)
        # Lines must come to rest at a graft, to show that it was in their way.
        skipped = [each for each in ignored if each not in grafts]
        entries = _ENTRY.findall(_ask_git(root, commit, path, grafts, skipped, is_background))
        origins = {unquoted(name) for *_, name in entries}
        if origins <= names:
            break
        # Lines came from another file, whose own commits the grafts stepped over.
        names = graph.with_earlier_names(names | origins)
    runs: list[Run] = []
    for written_in, _, lines, _ in sorted(entries, key=lambda entry: int(entry[1])):
        before = runs.pop().lines if runs and runs[-1].commit == written_in else 0
        runs.append(Run(before + int(lines), written_in))
    return runs


def _ask_git(
    root: str, commit: str, path: str, grafts: Grafts, ignored: Collection[str], is_background: bool
) -> str:
    lists = {
        "-S": [" ".join(filter(None, graft)) for graft in grafts.items()],
        "--ignore-revs-file": ignored,
    }
    options: list[str] = []
    with tempfile.TemporaryDirectory(prefix="pensieve-blame-") as folder:
        for option, lines in lists.items():
            if lines:
                options += [option, os.path.join(folder, option)]
                with open(options[-1], "w", encoding="ascii", newline="\n") as file:
                    file.writelines(f"{line}\n" for line in lines)
        asked = (*_BLAME, *options, commit, "--", path)
        # A commit graph would give the true parents, in place of the grafts.
        return git(root, *asked, config={"core.commitGraph": "false"}, is_background=is_background)
