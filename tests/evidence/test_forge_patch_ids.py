"""The patch ids that stand in for an old git's are those of a new one."""

import os
import random
import subprocess

import pytest

from pensieve.evidence.changes import PLAIN_DIFF
from pensieve.evidence.patch_ids import patch_ids

from support import git

CONTENTS = [
    *(b"", b"\0\1", b"\0\2", b"a\n", b"a", b" a\t\r\n\x0b\x0c\n", b"diff --git a b\n@@ -1\n\\ x\n"),
    b"index 1..2\nBinary files\n" + b"a" * 40 + b"\n",
    b"line\n" * 2000 + b"a\0b\n",
    b"first\n" + b"line\n" * 2000 + b"last",
]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_they_are_gits_own(tmp_path, object_format):
    git(tmp_path, "init", "-q", f"--object-format={object_format}")

    def ask(*arguments, stdin=b""):
        return subprocess.run(["git", *arguments], cwd=tmp_path, input=stdin, capture_output=True)

    if ask("patch-id", "--verbatim").returncode:
        pytest.skip("this git has no verbatim patch id to compare with")
    chance, stream = random.Random(1), b""
    for _ in range(150):
        stream += b"commit refs/heads/x\ncommitter a <a@example.invalid> 1 +0000\ndata 0\n"
        for name in chance.sample([b"a", b"b c", "é".encode(), b"d/e"], chance.randint(0, 4)):
            content, mode = chance.choice(CONTENTS), chance.choice([644, 644, 755, 120000, None])
            written = b"M %d inline %b\ndata %d\n%b\n" % (mode or 0, name, len(content), content)
            stream += written if mode else b"D %b\n" % name
    assert ask("fast-import", stdin=stream).returncode == 0
    shas = ask("rev-list", "x").stdout
    patches = ask("diff-tree", "--stdin", "--root", *PLAIN_DIFF, stdin=shas).stdout
    ours = patch_ids(patches)
    for at, how in enumerate(["--stable", "--verbatim"]):
        words = os.fsdecode(ask("patch-id", how, stdin=patches).stdout).split()
        theirs = dict(zip(words[1::2], words[::2], strict=True))
        assert (len(theirs) > 100, {sha: ids[at] for sha, ids in ours.items()}) == (True, theirs)
