"""A scratch repository that borrows another's objects, and nothing else of it.

No config, attribute, hook, graft or replacement of the real one applies here, and what a merge or
a pack writes goes away with it.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pensieve.core.lossless import as_bytes
from pensieve.evidence.changes import AS_STORED
from pensieve.sources.git.command import git, readable, records

SECONDS = 600
_MOST_ARGUMENTS = 200

_CONFIG = AS_STORED | {
    "diff.algorithm": "histogram",
    "merge.default": "text",
    "merge.directoryRenames": "conflict",
    "merge.renames": "true",
    "merge.renameLimit": "7000",
    "merge.renormalize": "false",
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
    "core.symlinks": "false",
    "user.name": "pensieve",
    "user.email": "pensieve@invalid",
}
# It outranks a tree's own attributes, which could name a driver in the user's global config.
_ATTRIBUTES = "* !merge !diff -filter -text -ident !eol !working-tree-encoding\n"
_PERSON = re.compile(r"<([^<>]*)> (\d{1,12})\b")
_SIGNATURE = re.compile(rb"^gpgsig(?:-sha256)? (.*\n(?: .*\n)*)", re.MULTILINE)
_DIFF = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")


class Commit(NamedTuple):
    sha: str
    tree: str
    parents: tuple[str, ...]
    author: str = ""
    authored: int = 0
    committer: str = ""
    committed: int = 0
    message: str = ""
    signature: bytes = b""
    signed: bytes = b""

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0].strip()


class Workbench:
    def __init__(self, folder: Path, lenders: Sequence[str], object_format: str) -> None:
        self.folder, self.object_format = folder, object_format
        self.root = str(folder / "repo")
        own = folder / "repo" / ".git"
        for name in ("objects/info", "objects/pack", "refs", "info"):
            (own / name).mkdir(parents=True)
        (own / "HEAD").write_bytes(b"ref: refs/heads/unborn\n")
        (own / "info/attributes").write_bytes(_ATTRIBUTES.encode())
        (own / "objects/info/alternates").write_bytes(as_bytes("\n".join([*lenders, ""])))
        config = f"[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat={object_format}\n"
        (own / "config").write_bytes(config.encode())

    def git(
        self, *arguments: str, lines: Iterable[str] = (), stdin: str = "", root: str = ""
    ) -> str:
        stdin += "".join(f"{line}\n" for line in lines)
        return git(root or self.root, *arguments, stdin=stdin, config=_CONFIG, seconds=SECONDS)

    def objects(self, names: Iterable[str]) -> Iterator[tuple[str, str, bytes]]:
        """The id, type and content of those that exist."""
        if not (asked := list(dict.fromkeys(names))):
            return
        stream = io.BytesIO(as_bytes(self.git("cat-file", "--batch", lines=asked)))
        while words := stream.readline().decode().split():
            if words[-1] != "missing":
                yield words[0], words[1], stream.read(int(words[2]) + 1)[:-1]

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Of those that exist."""
        asked = list(dict.fromkeys(ids))
        output = self.git("cat-file", "--batch-check", lines=asked) if asked else ""
        rows = (line.split() for line in output.splitlines())
        return {row[0]: int(row[2]) for row in rows if row[-1] != "missing"}

    def commits(self, shas: Iterable[str]) -> dict[str, Commit]:
        found = self.objects(shas)
        return {sha: parse_commit(sha, raw) for sha, kind, raw in found if kind == "commit"}

    def whole(self, commits: dict[str, Commit]) -> dict[str, Commit]:
        """Those that can be compared with their parents. A landing keeps some without files."""
        parents = self.commits(sha for each in commits.values() for sha in each.parents)
        trees = self.sizes(each.tree for each in (*commits.values(), *parents.values()))
        return {
            sha: each
            for sha, each in commits.items()
            if each.tree in trees
            and all(one in parents and parents[one].tree in trees for one in each.parents)
        }

    def between(self, heads: Iterable[str], bases: Iterable[str | None], *how: str) -> list[str]:
        """The commits that the heads have and the bases lack, oldest first."""
        ends = [each for each in bases if each]
        asked = ("rev-list", "--topo-order", "--reverse", "--parents", "--stdin", *how)
        output = self.git(*asked, lines=[*heads, *(f"^{each}" for each in ends)])
        found = {sha: parents for sha, *parents in map(str.split, output.splitlines())}
        # Git stops walking the bases by their dates, so a wrong clock leaves some of theirs in.
        lowest = [sha for sha, parents in found.items() if found.keys().isdisjoint(parents)]
        if ends and lowest and not self._are_beyond(lowest, ends):
            had = set(self.git("rev-list", "--stdin", lines=ends).split())
            return [sha for sha in found if sha not in had]
        return list(found)

    def is_ancestor(self, old: str, new: str) -> bool:
        return bool(self.commits([old])) and old in self.git("merge-base", "--all", old, new)

    def _are_beyond(self, shas: list[str], bases: list[str]) -> bool:
        if len(shas) + len(bases) > _MOST_ARGUMENTS:
            return False
        return {*shas} <= {*self.git("merge-base", "--independent", *shas, *bases).split()}

    def difference(self, old: str, new: str) -> tuple[str, ...]:
        return tuple(map(readable, records(self.git(*_DIFF, "--name-only", old, new, "--"))))

    def paths(self, shas: Sequence[str]) -> dict[str, list[str]]:
        """What each commit changed. A merge changes nothing here."""
        found: dict[str, list[str]] = {}
        words = iter(records(self.git(*_DIFF, "--stdin", "--root", lines=shas)) if shas else ())
        for word in words:
            if not word.startswith(":"):
                changed = found[word] = []
            else:
                changed.append(readable(next(words)))
        return found


def parse_commit(sha: str, raw: bytes) -> Commit:
    head, _, message = raw.partition(b"\n\n")
    lines = head.decode(errors="replace").split("\n")
    parents = []
    # Git reads only those that follow the tree.
    for line in lines[1:]:
        if not line.startswith("parent "):
            break
        parents.append(line[7:])

    def person(role: str) -> tuple[str, int]:
        found = _PERSON.search(next((each for each in lines if each.startswith(role)), ""))
        return (found[1], int(found[2])) if found else ("", 0)

    signature = _SIGNATURE.search(head + b"\n")
    return Commit(
        *(sha, lines[0].removeprefix("tree "), tuple(parents)),
        *person("author "),
        *person("committer "),
        message.decode(errors="replace"),
        signature[1].replace(b"\n ", b"\n") if signature else b"",
        _SIGNATURE.sub(b"", head + b"\n") + b"\n" + message if signature else b"",
    )
