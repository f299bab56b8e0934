"""Which lines of a working tree no commit has, and which files its attributes call borrowed."""

from collections.abc import Iterable
from typing import NamedTuple

from pensieve.sources.git.command import git
from pensieve.sources.git.diff_text import AS_TEXT, HunkText, files_in
from pensieve.sources.git.patches import MOST_BYTES

_DIFF = (
    *("diff-index", "-p", "-U0", "--inter-hunk-context=0", "-w", "-M", "--diff-filter=MR"),
    *AS_TEXT,
)


class Replaced(NamedTuple):
    after: int
    """How many of the committed file's lines come before it."""
    removed: int
    added: int


class Edit(NamedTuple):
    origin: str
    """The file's path in the commit."""
    hunks: tuple[Replaced, ...] = ()


def edits_since(root: str, commit: str) -> dict[str, Edit]:
    """Return the files that were changed or renamed. A change of whitespace alone is none."""
    patch = git(root, *_DIFF, commit, "--", reads_files=True, most_bytes=MOST_BYTES)
    return {
        each.path: Edit(each.old_path, tuple(map(_replaced, each.hunks())))
        for each in files_in(patch)
        if each.body or each.old_path != each.path
    }


def _replaced(hunk: HunkText) -> Replaced:
    removed, added = len(hunk.side("-")), len(hunk.side("+"))
    return Replaced(hunk.old_line - bool(removed), removed, added)


def marked_as_borrowed(root: str, paths: Iterable[str]) -> dict[str, bool]:
    """Return what `.gitattributes` says of files being generated or vendored, where it says."""
    asked = ("check-attr", "-z", "--stdin", "linguist-generated", "linguist-vendored")
    fields = iter(git(root, *asked, stdin="".join(f"{path}\0" for path in paths)).split("\0"))
    marks: dict[str, bool] = {}
    for path, _, value in zip(fields, fields, fields, strict=False):
        if value != "unspecified":
            marks[path] = marks.get(path, False) or value not in ("unset", "false")
    return marks
