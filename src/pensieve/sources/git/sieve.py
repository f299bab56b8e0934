"""Made-up commits that hold only a few files, so that blame can take no other file through them.

They are packed in a folder of our own, which git reads beside the repo's objects. Git's commands
for making them would take a process for each level of folders, or write to the repo.
"""

import hashlib
import struct
import zlib
from bisect import bisect_right
from collections.abc import Collection, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from pensieve.core.lossless import as_bytes
from pensieve.sources.git.command import git

_KINDS = {"commit": 1, "tree": 2}
_SIGNED = "Pensieve <> 4294967295 +0000"
"""Blame takes the newest commit first, so with this date it keeps its usual order."""


def write_sieves(
    root: str, folder: Path, steps: Mapping[str, str], paths: Collection[str]
) -> dict[str, str]:
    """Return a commit for each step, to go between its upper commit and its lower one."""
    pairs = list(product(steps, paths))
    asked = "".join(f"{commit}:{path}\n" for commit, path in pairs)
    found = git(root, "cat-file", "--batch-check=%(objectname) is a %(objecttype)", stdin=asked)
    trees: dict[str, dict[str, Any]] = {commit: {} for commit in steps}
    for (commit, path), line in zip(pairs, found.split("\n"), strict=False):
        if line.endswith(" is a blob"):
            tree, (*folders, name) = trees[commit], path.split("/")
            for each in folders:
                tree = tree.setdefault(f"{each}/", {})
            tree[name] = bytes.fromhex(line.partition(" ")[0])
    pack = _Pack("sha1" if all(len(each) == 40 for each in steps) else "sha256")
    sieves = {upper: pack.commit(trees[upper], lower) for upper, lower in steps.items()}
    pack.write(folder / "pack")
    return sieves


class _Pack:
    """See `git help gitformat-pack`."""

    def __init__(self, algorithm: str) -> None:
        self._algorithm = algorithm
        self._objects: dict[bytes, bytes] = {}

    def commit(self, tree: Mapping[str, Any], parent: str) -> str:
        links = f"tree {self._tree(tree).hex()}\nparent {parent}\n"
        return self._add(
            "commit", f"{links}author {_SIGNED}\ncommitter {_SIGNED}\n\n".encode()
        ).hex()

    def write(self, folder: Path) -> None:
        ids = sorted(self._objects)
        pack = bytearray(struct.pack(">4sII", b"PACK", 2, len(ids)))
        firsts = [id[0] for id in ids]
        index = bytearray(struct.pack(">256I", *(bisect_right(firsts, n) for n in range(256))))
        for id in ids:
            index += struct.pack(">I", len(pack)) + id
            pack += self._objects[id]
        index += (checksum := self._digest(pack))
        folder.mkdir(parents=True)
        (folder / "sieves.pack").write_bytes(pack + checksum)
        (folder / "sieves.idx").write_bytes(index + self._digest(index))

    def _tree(self, entries: Mapping[str, Any]) -> bytes:
        """A folder's name ends in a slash, which is also how git sorts it."""
        rows = (
            b"40000 %b\0%b" % (name[:-1], self._tree(entry))
            if name.endswith(b"/")
            else b"100644 %b\0%b" % (name, entry)
            for name, entry in sorted((as_bytes(name), each) for name, each in entries.items())
        )
        return self._add("tree", b"".join(rows))

    def _add(self, kind: str, body: bytes) -> bytes:
        header, size = [_KINDS[kind] << 4 | len(body) & 15], len(body) >> 4
        while size:
            header[-1] |= 128
            header.append(size & 127)
            size >>= 7
        id = self._digest(f"{kind} {len(body)}\0".encode() + body)
        self._objects[id] = bytes(header) + zlib.compress(body, 0)
        return id

    def _digest(self, content: bytes | bytearray) -> bytes:
        return hashlib.new(self._algorithm, content, usedforsecurity=False).digest()
