"""Patch ids as git 2.39 has them, for an older git, which has no verbatim id and skips binaries.

An id is the sum of a digest for each file, so that the order of files does not matter.
"""

import hashlib
import re
from collections.abc import Iterator

_COMMIT = re.compile(rb"^([0-9a-f]{40}|[0-9a-f]{64})\n(?=diff --git )", re.MULTILINE)
_FILE = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_BLOBS = re.compile(rb"^index (\w+)\.\.(\w+).*\n", re.MULTILINE)
_BINARY = re.compile(rb"^(?:GIT binary patch|Binary files)", re.MULTILINE)
_POSITION = re.compile(rb"^@@ -.*\n", re.MULTILINE)
_NO_NEWLINE = re.compile(rb"^\\ .*\n", re.MULTILINE)
_AFTER_A_ZERO = re.compile(rb"\0.*\n")


def patch_ids(patches: bytes) -> dict[str, tuple[str | None, str | None]]:
    """The stable and the verbatim id of each commit in the output of `git diff-tree --stdin`."""
    _, *pieces = _COMMIT.split(patches)
    found: dict[str, tuple[str | None, str | None]] = {}
    for sha, patch in zip(pieces[::2], pieces[1::2], strict=True):
        texts, size = list(_files(patch)), len(sha) // 2
        bare = [_cut(_NO_NEWLINE.sub(b"", each)).translate(None, b" \t\r\n") for each in texts]
        found[sha.decode()] = _sum(bare, size), _sum(list(map(_cut, texts)), size)
    return found


def _files(patch: bytes) -> Iterator[bytes]:
    """Git joins a file that has no lines to the next, and drops the first line after a binary."""
    held, was_binary = b"", False
    for section in _FILE.split(patch)[1:]:
        text = section.partition(b"\n")[2] if was_binary else section
        blobs, binary = _BLOBS.search(text), _BINARY.search(text)
        held += _BLOBS.sub(b"", text[: binary.start()] if binary else _POSITION.sub(b"", text))
        was_binary = bool(binary)
        if binary or _POSITION.search(text):
            yield held + (blobs[1] + blobs[2] if binary and blobs else b"")
            held = b""
    if held or was_binary:
        yield held


def _cut(text: bytes) -> bytes:
    return _AFTER_A_ZERO.sub(b"", text)


def _sum(texts: list[bytes], size: int) -> str:
    name = "sha1" if size == 20 else "sha256"
    total = sum(int.from_bytes(hashlib.new(name, each).digest(), "little") for each in texts)
    return (total % (1 << 8 * size)).to_bytes(size, "little").hex()
