"""Which lines of a working tree no commit has, and which files its attributes call borrowed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pensieve.sources.git.command import git, unquoted
from pensieve.sources.git.patches import MOST_BYTES

_DIFF = (
    *("diff-index", "-p", "-U0", "--inter-hunk-context=0", "-w", "-M", "--diff-filter=MR"),
    *("--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=all", "--no-prefix"),
)
_FILE = re.compile(r"^diff --git .*\n", re.MULTILINE)
_OLD = re.compile(r"^(?:rename from|---) (.*?)\t?$", re.MULTILINE)
_NEW = re.compile(r"^(?:rename to|\+\+\+) (.*?)\t?$", re.MULTILINE)
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", re.MULTILINE)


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
    edits = {}
    for body in _FILE.split(patch)[1:]:
        if (old := _OLD.search(body)) and (new := _NEW.search(body)):
            hunks = (
                Replaced(int(start) - (removed != "0"), int(removed or 1), int(added or 1))
                for start, removed, added in _HUNK.findall(body)
            )
            edits[unquoted(new[1])] = Edit(unquoted(old[1]), tuple(hunks))
    return edits


def marked_as_borrowed(root: str, paths: Iterable[str]) -> dict[str, bool]:
    """Return what `.gitattributes` says of files being generated or vendored, where it says."""
    asked = ("check-attr", "-z", "--stdin", "linguist-generated", "linguist-vendored")
    fields = iter(git(root, *asked, stdin="".join(f"{path}\0" for path in paths)).split("\0"))
    marks: dict[str, bool] = {}
    for path, _, value in zip(fields, fields, fields, strict=False):
        if value != "unspecified":
            marks[path] = marks.get(path, False) or value not in ("unset", "false")
    return marks
