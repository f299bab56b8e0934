"""Cuts the patches that git prints into commits, files and hunks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pensieve.sources.git.command import unquoted

AS_TEXT = ("--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=all", "--no-prefix")
"""Options by which no config of the user's or the repo's alters a patch."""

_COMMIT = re.compile(r"^([0-9a-f]{40,})\n", re.MULTILINE)
_FILE = re.compile(r"^diff --git (.*)\n", re.MULTILINE)
_RENAME = re.compile(r"^rename from (.*)\nrename to (.*)$", re.MULTILINE)
_HUNK = re.compile(r"^@@ -(\d+)\S* \+(\d+)\S* @@.*\n", re.MULTILINE)


class HunkText(NamedTuple):
    old_line: int
    line: int
    """Each is the first on its side, or the one before where that side has no lines."""
    rows: list[str]

    def side(self, sign: str) -> list[str]:
        return [row[1:] for row in self.rows if row[:1] == sign]


class FileText(NamedTuple):
    old_path: str
    path: str
    """They differ only for a rename. Both have git's prefix, if it was asked for one."""
    head: str
    """What comes before the hunks. Each of its lines follows a newline."""
    body: str

    def hunks(self) -> Iterator[HunkText]:
        pieces = _HUNK.split(self.body)
        for old_line, line, rows in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            yield HunkText(int(old_line), int(line), rows.split("\n"))

    @property
    def is_new(self) -> bool:
        return "\nnew file" in self.head

    @property
    def is_deleted(self) -> bool:
        return "\ndeleted file" in self.head


def by_commit(output: str) -> dict[str, str]:
    """Take what `diff-tree --stdin` prints."""
    pieces = _COMMIT.split(output)
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def files_in(patch: str) -> Iterator[FileText]:
    pieces = _FILE.split(patch)
    for names, text in zip(pieces[1::2], pieces[2::2], strict=True):
        head, marker, body = f"\n{text}".partition("\n@@")
        renamed = _RENAME.search(head)
        # Names may have spaces in them, but unless it is a rename the two are equally long.
        both = renamed.groups() if renamed else [names[len(names) // 2 + 1 :]] * 2
        old_path, path = map(unquoted, both)
        yield FileText(old_path, path, head, marker[1:] + body)
