"""Every commit that a clone has made lately, stashed and abandoned ones too, and their diffs."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pensieve.core.lossless import as_bytes
from pensieve.core.programs import TooMuchOutputError
from pensieve.sources.git.command import git, readable
from pensieve.sources.git.diff_text import AS_TEXT, by_commit, files_in
from pensieve.sources.git.layout import git_dirs, reflog
from pensieve.sources.git.patches import MOST_BYTES
from pensieve.sources.git.refs import Refs

_COMMITS_AT_ONCE, _MOST_LOOSE = 200, 50_000
_ID = re.compile(r"[0-9a-f]{7,64}")
_DIFF = ("-p", "-U3", "-M", "-l1000", *AS_TEXT)


class Revision(NamedTuple):
    time: float
    sha: str
    parent: str
    """The first one, against which a merge or a stash shows all that it brought."""
    is_held: bool
    """A ref, a stash or a worktree leads to it."""


class FileDiff(NamedTuple):
    old_path: str
    path: str
    hunks: str
    is_deletion: bool = False
    is_opaque: bool = False
    """Git gives no lines for it."""


def revisions_since(root: str, refs: Refs, since: float, named: Iterable[str]) -> list[Revision]:
    """Oldest first. Abandoned ones are those of reflogs, those `named`, and any not yet packed."""

    def listed(options: Sequence[str], tips: Iterable[str]) -> Iterator[list[str]]:
        asked = ("rev-list", "--timestamp", "--parents", "--ignore-missing", *options, "--stdin")
        lines = "".join(f"{tip}\n" for tip in tips)
        output = git(root, *asked, f"--max-age={max(int(since), 0)}", stdin=lines)
        return ([*row.split(), ""] for row in output.splitlines())

    folders = {git_dirs(root)[1], *(each.git_dir for each in refs.worktrees)}
    visited = {m.new for folder in folders for m in reflog(folder, "HEAD") if m.time >= since}
    visited.update(each for each in named if _ID.fullmatch(each))
    visited.update(islice(_loose_objects(git_dirs(root)[1], since), _MOST_LOOSE))
    found: dict[str, Revision] = {}
    for is_held, options, tips in ((True, ["--all"], refs.stashes), (False, [], visited)):
        for time, sha, parent, *_ in listed(options, tips) if is_held or tips else ():
            found.setdefault(sha, Revision(float(time), sha, parent, is_held))
    return sorted(found.values(), key=lambda each: -each.time)[::-1]


def _loose_objects(common_dir: str, since: float) -> Iterator[str]:
    """A removed worktree's reflog goes with it. Listing packs as well would take too long."""
    for start in (f"{number:02x}" for number in range(256)):
        with suppress(OSError), os.scandir(os.path.join(common_dir, "objects", start)) as entries:
            yield from (
                start + each.name
                for each in entries
                if _ID.fullmatch(each.name) and each.stat().st_mtime >= since
            )


def diffs_of(
    root: str, revisions: Sequence[Revision], paths: Collection[str] = ()
) -> Iterator[tuple[Revision, list[FileDiff] | None]]:
    """With no paths, of all files. None is a commit too large to read."""
    spec = [f":(literal){path}" for path in paths]
    if sum(map(len, spec)) > 20_000:
        # Few systems take a longer command line.
        spec = [*{f":(literal){path.partition('/')[0]}" for path in paths}]
    waiting = [
        revisions[at : at + _COMMITS_AT_ONCE] for at in range(0, len(revisions), _COMMITS_AT_ONCE)
    ]
    while waiting:
        some = waiting.pop(0)
        lines = "".join(f"{each.sha} {each.parent}".rstrip() + "\n" for each in some)
        asked = ("diff-tree", "--stdin", "-r", "--root", *_DIFF, "--", *spec)
        try:
            patches = by_commit(git(root, *asked, stdin=lines, most_bytes=MOST_BYTES))
        except TooMuchOutputError:
            if half := len(some) // 2:
                waiting[:0] = [some[:half], some[half:]]
            else:
                yield some[0], None
            continue
        yield from ((each, _files(patches[each.sha])) for each in some if each.sha in patches)


def uncommitted_diffs(root: str, *, is_staged: bool) -> list[FileDiff]:
    """Of tracked files, against HEAD."""
    asked = ("diff-index", *_DIFF, *["--cached"] * is_staged, "HEAD", "--")
    return _files(git(root, *asked, reads_files=not is_staged, most_bytes=MOST_BYTES))


def texts_of(root: str, names: Sequence[tuple[str, str]]) -> list[bytes | None]:
    """Return the bytes of each path in its commit."""
    lines = "".join(f"{commit}:{path}\n" for commit, path in names)
    answer = as_bytes(git(root, "cat-file", "--batch", stdin=lines)) if names else b""
    found: list[bytes | None] = []
    at = 0
    for _ in names:
        start = answer.index(b"\n", at) + 1
        size = answer[at:start].split()[-1]
        found.append(answer[start : start + int(size)] if size.isdigit() else None)
        at = start + int(size) + 1 if size.isdigit() else start
    return found


def _files(patch: str) -> list[FileDiff]:
    return [
        FileDiff(
            *(readable(each.old_path), readable(each.path), readable(each.body)),
            is_deletion=each.is_deleted,
            is_opaque="\nBinary files" in each.head,
        )
        for each in files_in(patch)
    ]
