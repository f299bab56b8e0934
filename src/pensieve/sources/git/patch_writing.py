"""Writes the patch that turns one file into another, as `git apply` reads it."""

import hashlib
import re
import zlib
from base64 import b85encode
from difflib import diff_bytes, unified_diff

from pensieve.core.lossless import as_bytes

_BYTES_A_LINE = 52
_SPECIAL = re.compile(rb'[^ -~]|["\\]')


def patch_between(path: str, before: bytes | None, after: bytes, hash: str = "sha1") -> str:
    """None is no file. Lines that are not UTF-8 make it a binary patch, which is ASCII."""
    old, new = (_quoted(f"{side}/{path}") for side in "ab")
    head = f"diff --git {old} {new}\n" + "new file mode 100644\n" * (before is None)
    ours, theirs = (re.findall(rb"[^\n]*\n|[^\n]+", each or b"") for each in (before, after))
    rows = list(diff_bytes(unified_diff, ours, theirs))[2:]
    body = b"".join(r if r[-1:] == b"\n" else r + b"\n\\ No newline at end of file\n" for r in rows)
    try:
        if b"\0" not in body:
            return f"{head}--- {'/dev/null' if before is None else old}\n+++ {new}\n{body.decode()}"
    except UnicodeDecodeError:
        pass
    ids = "..".join(_blob_id(each, hash) for each in (before, after))
    return f"{head}index {ids}\nGIT binary patch\nliteral {len(after)}\n{_packed(after)}\n"


def _quoted(name: str) -> str:
    escaped = _SPECIAL.sub(lambda found: b"\\%03o" % found[0][0], as_bytes(name)).decode()
    return name if escaped == name and " " not in name else f'"{escaped}"'


def _blob_id(content: bytes | None, hash: str) -> str:
    blob = b"blob %d\0%b" % (len(content or b""), content or b"")
    digest = hashlib.new(hash, blob, usedforsecurity=False).hexdigest()
    return "0" * len(digest) if content is None else digest


def _packed(content: bytes) -> str:
    data, lines = zlib.compress(content), []
    for at in range(0, len(data), _BYTES_A_LINE):
        size = len(piece := data[at : at + _BYTES_A_LINE])
        count = chr(ord("A") + size - 1 if size <= 26 else ord("a") + size - 27)
        lines.append(f"{count}{b85encode(piece, pad=True).decode()}\n")
    return "".join(lines)
