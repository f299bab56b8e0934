import subprocess

import pytest

from pensieve.core.errors import GitError
from pensieve.evidence import changes
from pensieve.evidence.changes import change_of, changes_of

from support import commit, git, make_repo


def _head(repo):
    return git(repo, "rev-parse", "HEAD")


def test_patch_ids_are_those_that_git_gives_by_hand(tmp_path):
    repo = make_repo(tmp_path, {"a.py": "if a:\n    b()\n"})
    commit(repo, {"logo.png": b"\0\xff\1", "é.txt": b"caf\xe9\r\n"})
    commit(repo, {"logo.png": b"\0\xff\2"})
    commit(repo, {"a.py": "no newline"})
    shas = git(repo, "rev-list", "HEAD").split()
    git(repo, "config", "core.quotePath", "false")
    for sha, change in changes_of(str(repo), shas).items():
        line = f"git -c core.quotePath diff-tree --root -p --binary {sha} | git patch-id --stable"
        by_hand = subprocess.check_output(line, shell=True, cwd=repo, text=True)
        assert change.patch_id == by_hand.split()[0]
        assert change.tree == git(repo, "rev-parse", f"{sha}^{{tree}}")
        assert list(change.parents) == git(repo, "log", "-1", "--format=%P", sha).split()


def test_only_the_verbatim_id_sees_indentation(tmp_path):
    repo = make_repo(tmp_path, {"a.py": "if a:\n    b()\n"})
    inside = change_of(str(repo), _head(commit(repo, {"a.py": "if a:\n    b()\n    c()\n"})))
    git(repo, "reset", "--hard", "HEAD~")
    outside = change_of(str(repo), _head(commit(repo, {"a.py": "if a:\n    b()\nc()\n"})))
    assert inside.patch_id == outside.patch_id
    assert inside.verbatim_patch_id != outside.verbatim_patch_id


def test_empty_merged_and_vast_commits_have_no_patch_id(tmp_path, monkeypatch):
    repo = make_repo(tmp_path, {"a": "1\n"})
    small, empty = _head(repo), _head(commit(repo, {}))
    git(repo, "checkout", "-b", "side", small)
    vast = _head(commit(repo, {"b": "line\n" * 1000}))
    git(repo, "merge", "main")
    monkeypatch.setattr(changes, "MOST_DIFF_BYTES", 2000)
    found = changes_of(str(repo), [small, empty, vast, _head(repo)])
    assert [bool(each.patch_id) for each in found.values()] == [True, False, False, False]
    assert found[_head(repo)].parents == (vast, empty)


def test_a_replaced_commit_is_read_as_it_is_stored(tmp_path):
    repo = make_repo(tmp_path, {"a": "1\n"})
    first, second = _head(repo), _head(commit(repo, {"a": "2\n"}))
    true = change_of(str(repo), second)
    git(repo, "replace", second, first)
    assert change_of(str(repo), second) == true
    with pytest.raises(GitError, match="has no commit"):
        change_of(str(repo), true.tree)
