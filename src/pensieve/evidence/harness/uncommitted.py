"""The work in a tree that no commit took, as a patch."""

import os
import stat

from pensieve.core.lossless import as_bytes
from pensieve.core.paths import changed_ns
from pensieve.core.programs import TooMuchOutputError
from pensieve.sources.git.command import git, records

MOST_BYTES = 64 * 1024 * 1024
READABLE_DIFF = (
    *("-p", "--full-index", "--no-renames"),
    *("--no-ext-diff", "--no-textconv", "--no-color"),
)
"""Binary files are only named, since no secret could be masked in their encoding."""

_MOST_FILE_BYTES = 2 * 1024 * 1024
_ESCAPES = {byte: f"\\{byte:03o}" for byte in (*range(32), 34, 92, *range(127, 256))}


def uncommitted(root: str, since: float, seconds: float | None = None) -> bytes:
    """Raises `GitError` or `TooMuchOutputError`.

    An untracked file that is older than `since` is no work of the session's, and is left out.
    """
    base = git(root, "rev-parse", "-q", "--verify", "HEAD", seconds=seconds).strip()
    base = base or git(root, "hash-object", "-t", "tree", "--stdin", seconds=seconds).strip()
    asked = ("diff-index", *READABLE_DIFF, "--ignore-submodules=dirty", base, "--")
    tracked = git(root, *asked, reads_files=True, seconds=seconds, most_bytes=MOST_BYTES)
    patch = bytearray(as_bytes(tracked))
    others = git(root, "ls-files", "-z", "--others", "--exclude-standard", seconds=seconds)
    for name in records(others):
        try:
            patch += _addition(os.path.join(root, name), name, since)
        except FileNotFoundError:
            continue
        if len(patch) > MOST_BYTES:
            raise TooMuchOutputError
    return bytes(patch)


def _addition(path: str, name: str, since: float) -> bytes:
    status = os.lstat(path)
    is_link = stat.S_ISLNK(status.st_mode)
    if changed_ns(status) / 1e9 < since or not (is_link or stat.S_ISREG(status.st_mode)):
        return b""
    if is_link:
        mode, content = 120000, as_bytes(os.readlink(path))
    else:
        with open(path, "rb") as file:
            content = file.read(_MOST_FILE_BYTES + 1)
        mode = 100755 if status.st_mode & 0o100 else 100644
    old, new = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    head = b"diff --git %b %b\nnew file mode %d\n" % (old, new, mode)
    if not content:
        return head
    if b"\0" in content or len(content) > _MOST_FILE_BYTES:
        return head + b"Binary files /dev/null and %b differ\n" % new
    lines = content.removesuffix(b"\n").split(b"\n")
    head += b"--- /dev/null\n+++ %b\n@@ -0,0 +1,%d @@\n" % (new, len(lines))
    ending = b"" if content.endswith(b"\n") else b"\\ No newline at end of file\n"
    return head + b"".join(b"+%b\n" % line for line in lines) + ending


def _quoted(name: str) -> bytes:
    raw = as_bytes(name)
    escaped = raw.decode("latin-1").translate(_ESCAPES).encode()
    return raw if escaped == raw and b" " not in raw else b'"%b"' % escaped
