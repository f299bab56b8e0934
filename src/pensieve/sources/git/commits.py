"""A checkout's whole history: who made each commit, and which files it changed."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pensieve.sources.files.opening import open_plain
from pensieve.sources.git.command import git, readable, records

IGNORED_REVS = ".git-blame-ignore-revs"

_LOG_SECONDS = 300
_FIELDS = ("%H", "%P", "%aN", "%aE", "%an", "%ae", "%at", "%ct", "%<(200,trunc)%s")
_LISTED_ID = re.compile(r"[0-9a-f]{7,64}")
_LATEST_TIME = 32_503_680_000
"""The year 3000. A commit may claim any date, and not every one can be shown."""
_MOST_LIST_BYTES = 1_000_000


class Logged(NamedTuple):
    id: str
    parents: tuple[str, ...]
    name: str
    email: str
    """In lower case. This and the name are after `.mailmap`."""
    own_name: str
    own_email: str
    time: float
    subject: str


class Touched(NamedTuple):
    """How a commit differs from its first parent."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return self.added + self.changed + self.deleted


def head_of(root: str) -> str | None:
    return git(root, "rev-parse", "-q", "--verify", "HEAD").strip() or None


def configured_email(root: str) -> str:
    return readable(git(root, "config", "--get", "user.email")).strip().lower()


def is_partial(root: str) -> bool:
    """Tell whether a clone left some objects on its remote."""
    return bool(git(root, "config", "--get-regexp", r"^remote\..*\.promisor$|\.partialclone$"))


def is_merging(git_dir: str) -> bool:
    """Tell whether other people's commits are being applied to the working tree."""
    heads = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "rebase-apply")
    return any(os.path.exists(os.path.join(git_dir, each)) for each in (*heads, "rebase-merge"))


def read_log(root: str, head: str, most: int) -> list[Logged]:
    """Newest first."""
    output = git(
        root,
        *("log", "-z", f"--format={'%x00'.join(_FIELDS)}", f"--max-count={most}"),
        *("--encoding=UTF-8", "--no-notes", "--no-color", head, "--"),
        seconds=_LOG_SECONDS,
    )
    fields = iter(readable(output).split("\0"))
    return [
        Logged(
            sys.intern(id),
            tuple(map(sys.intern, parents.split())),
            sys.intern(name),
            sys.intern(email.lower()),
            sys.intern(own_name),
            sys.intern(own_email.lower()),
            # Nothing is written after it is committed, whatever the author's clock said.
            float(min(int(written or 0), int(committed or 0), _LATEST_TIME)),
            subject.rstrip(),
        )
        for id, parents, name, email, own_name, own_email, written, committed, subject in zip(
            *[fields] * len(_FIELDS), strict=False
        )
    ]


def read_touched(
    root: str, commits: Sequence[Logged], *, is_background: bool = False
) -> dict[str, Touched]:
    output = git(
        root,
        *("diff-tree", "--stdin", "-z", "-r", "--root", "--name-status", "--no-renames"),
        stdin="".join(f"{' '.join((each.id, *each.parents[:1]))}\n" for each in commits),
        seconds=_LOG_SECONDS,
        is_background=is_background,
    )
    found = dict.fromkeys((each.id for each in commits), Touched())
    fields, commit = iter([*records(output), "end"]), ""
    added: list[str] = []
    changed: list[str] = []
    deleted: list[str] = []
    by_status = {"A": added, "D": deleted}
    for field in fields:
        if len(field) == 1:
            by_status.get(field, changed).append(sys.intern(next(fields)))
            continue
        if commit:
            found[commit] = Touched(tuple(added), tuple(changed), tuple(deleted))
        commit, added[:], changed[:], deleted[:] = field, (), (), ()
    return found


def files_in(root: str, commit: str) -> frozenset[str]:
    """Leaves out links and submodules."""
    listed = records(git(root, "ls-tree", "-r", "-z", commit))
    return frozenset(each.partition("\t")[2] for each in listed if each.startswith("100"))


def listed_ids(file: str) -> list[str]:
    """Return the commit ids in a list of them. Git itself gives up at a line that is none."""
    with suppress(OSError):
        if os.path.isfile(file):
            with open_plain(file) as opened:
                text = opened.read(_MOST_LIST_BYTES).decode("utf-8-sig", errors="replace")
            lines = (line.partition("#")[0].strip().lower() for line in text.splitlines())
            return list(filter(_LISTED_ID.fullmatch, lines))
    return []
