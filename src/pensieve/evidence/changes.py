"""A commit as evidence names it. Collectors and gates both ask here, so that they agree."""

import io
from collections.abc import Iterable
from itertools import takewhile

from pensieve.core.errors import GitError
from pensieve.core.lossless import as_bytes
from pensieve.core.programs import TooMuchOutputError
from pensieve.evidence.format.bodies import Change
from pensieve.evidence.patch_ids import patch_ids
from pensieve.sources.git.command import git

MOST_DIFF_BYTES = 256 * 1024 * 1024

PLAIN_DIFF = ("-p", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
AS_STORED = {
    "core.useReplaceRefs": "false",
    "core.quotePath": "true",
    "diff.indentHeuristic": "true",
}
"""Settings by which two clones would otherwise see one commit differently."""

_AT_ONCE = 100


def change_of(root: str, sha: str) -> Change:
    return changes_of(root, [sha])[sha]


def changes_of(root: str, shas: Iterable[str]) -> dict[str, Change]:
    """Takes full ids, and raises `GitError` if one is no commit there. A merge has no patch id."""
    asked, found = list(dict.fromkeys(shas)), {}
    for start in range(0, len(asked), _AT_ONCE):
        headers = _headers(root, asked[start : start + _AT_ONCE])
        ids = _patch_ids(root, [sha for sha, (_, parents) in headers.items() if len(parents) < 2])
        for sha, (tree, parents) in headers.items():
            stable, verbatim = ids.get(sha, (None, None))
            found[sha] = Change(
                sha=sha, tree=tree, parents=parents, patch_id=stable, verbatim_patch_id=verbatim
            )
    return found


def _headers(root: str, shas: list[str]) -> dict[str, tuple[str, tuple[str, ...]]]:
    """From the objects themselves, since a log shows the parents that a graft names."""
    lines = "".join(f"{sha}\n" for sha in shas)
    stream = io.BytesIO(as_bytes(git(root, "cat-file", "--batch", stdin=lines, config=AS_STORED)))
    found = {}
    for sha in shas:
        *named, size = stream.readline().decode().split()
        if named != [sha, "commit"]:
            raise GitError(f"{root} has no commit {sha}.")
        head = stream.read(int(size) + 1).partition(b"\n\n")[0].decode(errors="replace")
        tree, *rest = head.split("\n")
        parents = tuple(line[7:] for line in takewhile(lambda it: it.startswith("parent "), rest))
        found[sha] = tree.removeprefix("tree "), parents
    return found


def _patch_ids(root: str, shas: list[str]) -> dict[str, tuple[str | None, str | None]]:
    if not shas:
        return {}
    try:
        asked, lines = ("diff-tree", "--stdin", "--root", *PLAIN_DIFF), "\n".join([*shas, ""])
        patches = git(root, *asked, stdin=lines, config=AS_STORED, most_bytes=MOST_DIFF_BYTES)
    except TooMuchOutputError:
        # Such a commit is known by its id and its tree alone.
        half = len(shas) // 2
        return _patch_ids(root, shas[:half]) | _patch_ids(root, shas[half:]) if half else {}
    try:
        verbatim = _hashed(root, patches, "--verbatim")
    except GitError:
        return patch_ids(as_bytes(patches))
    stable = _hashed(root, patches, "--stable")
    return {sha: (stable.get(sha), verbatim.get(sha)) for sha in shas}


def _hashed(root: str, patches: str, how: str) -> dict[str, str]:
    words = git(root, "patch-id", how, stdin=patches).split()
    return dict(zip(words[1::2], words[::2], strict=True))
