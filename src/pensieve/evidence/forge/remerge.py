"""Merges commits again, to see what git alone makes of them."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pensieve.evidence.forge.workbench import Workbench
from pensieve.sources.git.command import readable, records

_MERGES_IN_MEMORY = (2, 39)


class Merged(NamedTuple):
    tree: str
    conflicts: tuple[str, ...]

    def gives(self, tree: str) -> bool:
        return self.tree == tree and not self.conflicts


def remerge(bench: Workbench, wanted: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], Merged]:
    """Each is two parents or more."""
    if not (asked := list(dict.fromkeys(wanted))):
        return {}
    version = tuple(map(int, re.findall(r"\d+", bench.git("version"))[:2]))
    merge = _in_memory if version >= _MERGES_IN_MEMORY else _through_an_index
    merged = dict(zip(asked, merge(bench, [each[:2] for each in asked]), strict=True))
    for parents in asked:
        for taken in range(2, len(parents)):
            tree, conflicts = merged[parents]
            links = [word for each in parents[:taken] for word in ("-p", each)]
            so_far = bench.git("commit-tree", "--no-gpg-sign", *links, "-m", "merge", tree).strip()
            [step] = merge(bench, [(so_far, parents[taken])])
            merged[parents] = Merged(step.tree, conflicts + step.conflicts)
    return merged


def delta(bench: Workbench, merged: Merged, tree: str) -> tuple[str, ...]:
    """The paths that someone decided. How a conflict was resolved is always among them."""
    if merged.gives(tree):
        return ()
    return tuple(sorted({*merged.conflicts, *bench.difference(merged.tree, tree)}))


def _in_memory(bench: Workbench, pairs: list[tuple[str, ...]]) -> list[Merged]:
    asked = ("merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories")
    output = bench.git(*asked, lines=map(" ".join, pairs))
    answers = (each.split("\0") for each in output.split("\0\0") if each)
    return [Merged(tree, tuple(map(readable, paths))) for _, tree, *paths in answers]


def _through_an_index(bench: Workbench, pairs: list[tuple[str, ...]]) -> list[Merged]:
    merged = []
    for ours, theirs in pairs:
        with tempfile.TemporaryDirectory(dir=bench.folder) as root:
            Path(root, ".git").write_bytes(b"gitdir: ../repo/.git\n")
            bases = bench.git("merge-base", "--all", ours, theirs).split()
            bench.git("read-tree", ours, root=root)
            bench.git("merge-recursive", *bases, "--", ours, theirs, root=root)
            unmerged = records(bench.git("ls-files", "-z", "--unmerged", root=root))
            paths = list(dict.fromkeys(each.partition("\t")[2] for each in unmerged))
            removing = ("update-index", "-z", "--force-remove", "--stdin")
            bench.git(*removing, stdin="".join(f"{each}\0" for each in paths), root=root)
            tree = bench.git("write-tree", "--missing-ok", root=root).strip()
            merged.append(Merged(tree, tuple(map(readable, paths))))
    return merged
