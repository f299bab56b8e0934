"""Commits as git stores them, which prove a stretch of history without the repo."""

import hashlib
import re
from collections.abc import Mapping
from typing import NamedTuple

_HEADER = re.compile(rb"tree ([0-9a-f]{64}|[0-9a-f]{40})\n((?:parent [0-9a-f]{40,64}\n)*)")
_MOST_SUBJECT = 200


class Commit(NamedTuple):
    sha: str
    tree: str
    parents: tuple[str, ...]
    subject: str


def parse_commit(content: bytes) -> Commit | None:
    if not (header := _HEADER.match(content)):
        return None
    algorithm = "sha1" if len(header[1]) == 40 else "sha256"
    sha = hashlib.new(algorithm, b"commit %d\0%b" % (len(content), content)).hexdigest()
    subject = content.partition(b"\n\n")[2].partition(b"\n")[0][:_MOST_SUBJECT]
    parents = tuple(header[2].decode().split()[1::2])
    return Commit(sha, header[1].decode(), parents, subject.decode(errors="replace"))


def history(head: str, commits: Mapping[str, Commit]) -> tuple[list[Commit], list[str]]:
    """Return the commits that lead to `head`, oldest first, and the parents at which they stop."""
    reached, edge, waiting = set(), set(), [head]
    while waiting:
        if (sha := waiting.pop()) not in commits:
            edge.add(sha)
        elif sha not in reached:
            reached.add(sha)
            waiting += commits[sha].parents
    return [commit for sha, commit in commits.items() if sha in reached], sorted(edge)
