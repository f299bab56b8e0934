"""Git takes every patch, and it gives back the very bytes that the edits had left."""

import difflib
import random
import subprocess

import pytest

from pensieve.threads.claims import Candidate
from pensieve.threads.edits import Edit
from pensieve.threads.lost.finding import Finder

from support import git, make_repo
from workshop import text

pytestmark = pytest.mark.slow


class Silent:
    def are_kin(self, one, other):
        return one == other

    def commits_of(self, session):
        return []

    def has_discarded(self, by):
        return False


def diff_of(before, after, context=3):
    """As agents record it, with no carriage returns."""
    sides = (each.replace("\r\n", "\n").splitlines(keepends=True) for each in (before, after))
    rows = list(difflib.unified_diff(*sides, n=context))[2:]
    return "".join(r if r.endswith("\n") else f"{r}\n\\ No newline at end of file\n" for r in rows)


def recover(root, edits):
    """Apply what is found for some edits, each given with its path in the repo."""
    made = [Candidate("claude/one", edit, path, str(root)) for path, edit in edits]
    finder = Finder([str(root)], Silent(), made, {"claude/one"})
    losses = list(filter(None, map(finder.loss, finder.lost())))
    for loss in losses:
        loss.patch.encode().decode()
        subprocess.run(["git", "apply", "-"], cwd=root, input=loss.patch.encode(), check=True)
    return losses


def repo_with(root, files, *settings):
    make_repo(root, {"README": "hello\n"}, "1000000000 +0000")
    for key, value in settings:
        git(root, "config", key, value)
    for name, content in files.items():
        (root / name).write_bytes(content)
    git(root, "add", "-A")
    git(root, "commit", "--allow-empty", "-m", "Files", date="1000000001 +0000")
    return root


def crlf(lines):
    return lines.replace("\n", "\r\n")


BODY, NEW = text("old", 8), text("new", 2)
CASES = {
    "crlf.py": (crlf(BODY), crlf(BODY + NEW), "utf-8"),
    "bare.py": (BODY[:-1], BODY + NEW[:-1], "utf-8"),
    "bare-crlf.py": (crlf(BODY[:-1]), crlf(BODY + NEW[:-1]), "utf-8"),
    "bare-untouched.py": (BODY[:-1], NEW + BODY[:-1], "utf-8"),
    "gains-newline.py": (BODY[:-1], BODY + NEW, "utf-8"),
    "bom.py": (BODY, BODY + NEW, "utf-8-sig"),
    "latin.py": (f"{BODY}# café crème\n", f"{BODY}# café crème\n{NEW}# déjà\n", "cp1252"),
    "wide.txt": (BODY, BODY + NEW, "utf-16"),
    "empty.py": ("", NEW, "utf-8"),
    "dashes.sql": (f"-- one\n{BODY}", f"{BODY}++ two\n@@ three\n{NEW}", "utf-8"),
    'a b "c" \\ é日本.py': (BODY, NEW + BODY, "utf-8"),
    "-rf [x] :y $z.py": (BODY, NEW + BODY, "utf-8"),
}  # fmt: skip


@pytest.mark.parametrize("autocrlf", ["false", "input"])
def test_endings_encodings_and_names(tmp_path, autocrlf):
    files = {name: old.encode(encoding) for name, (old, _, encoding) in CASES.items()}
    root = repo_with(tmp_path / "repo", files, ("core.autocrlf", autocrlf))
    edits = [
        (name, Edit(str(root / name), "patch", diff=diff_of(old, new), time=2e9))
        for name, (old, new, _) in CASES.items()
    ]
    fresh = {"deep/new folder/crlf.bat": "echo one\r\necho two", "ü/x.py": "x = 1\n"}
    edits += [(name, Edit(str(root / name), "write", new, time=2e9)) for name, new in fresh.items()]

    assert [each.path for each in recover(root, edits) if not each.is_exact] == []
    wanted = {name: new.encode(encoding) for name, (_, new, encoding) in CASES.items()}
    wanted |= {name: new.encode() for name, new in fresh.items()}
    for name, content in wanted.items():
        found = (root / name).read_bytes()
        if autocrlf == "input":
            found, content = (each.replace(b"\r\n", b"\n") for each in (found, content))
        assert found == content, name


def test_tabs_come_back_though_the_diff_shows_spaces(tmp_path):
    old = "func total() {\n\tsum := subtotal(items)\n\treturn sum\n}\n"
    part = "\tif hasDiscount(items) {\n\t\tsum -= discount(items)\n\t}\n\treturn"
    new = old.replace("\treturn", part)
    root = repo_with(tmp_path / "repo", {"a.go": old.encode()})
    diff = diff_of(old.replace("\t", "  "), new.replace("\t", "  "))
    recover(root, [("a.go", Edit("a.go", "replace", part[1:], "return", diff, time=2e9))])
    assert (root / "a.go").read_text() == new


def test_any_run_of_edits_comes_back_whole(tmp_path):
    chance, names = random.Random(7), [f"f{number}.py" for number in range(60)]
    counter = iter(range(10**6))

    def lines(count):
        fresh = (
            f"value_{next(counter):05} = lookup_{next(counter):05}(table)\n" for _ in range(count)
        )
        return [each + chance.choice(["", "", "\n", "}\n"]) for each in fresh]

    states = {name: lines(25) for name in names}
    root = repo_with(tmp_path / "repo", {n: "".join(s).encode() for n, s in states.items()})
    edits = []
    for name, state in states.items():
        for step in range(chance.randint(1, 6)):
            at, before = chance.randrange(len(state)), "".join(state)
            old = "".join(state[at : (stop := at + chance.randint(1, 3))])
            state[at:stop] = new = state[at : at + chance.randint(0, 1)] + lines(
                chance.randint(0, 3)
            )
            after, time = "".join(state), 2e9 + step
            edit = chance.choice(
                [
                    Edit(name, "replace", "".join(new), old, time=time),
                    Edit(name, "patch", diff=diff_of(before, after, 1), time=time),
                    Edit(name, "write", after, diff=diff_of(before, after), time=time),
                    Edit(name, "write", after, time=time),
                ]
            )
            edits += [(name, edit)] * (before != after)
    recover(root, edits)
    for name, state in states.items():
        assert (root / name).read_text() == "".join(state), name
