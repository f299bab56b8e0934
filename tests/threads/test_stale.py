import shutil
import subprocess

import pytest

from pensieve.app.views import Caller

from support import write
from workshop import DAY, Shop, text


def stale(app, **options):
    return {
        each.branch or each.kind: each
        for each in app.inner.tidy.stale(Caller("all"), **options).items
    }


@pytest.fixture
def shop(threads, home):
    shop = Shop(home, days_ago=20)
    shop.session("Hello").end()
    return shop


def finished(shop, name, how="merge"):
    folder = shop.worktree(name)
    shop.commit({f"{name}.py": text(name)}, at=folder)
    if how == "push":
        shop.git("push", "-u", "origin", name)
    elif how:
        shop.merge(name, how)
    return folder


def test_worktrees_that_are_safe_to_remove(threads, shop):
    folders = [finished(shop, how, how) for how in ("merge", "squash", "push")]
    write(shop.root, {".env": "A=1"})
    write(folders[0], {"node_modules/x/index.js": "x", ".env": "A=1"})
    found = stale(threads)
    assert [(each.kind, each.verdict) for each in found.values()] == [("worktree", "remove")] * 3
    for each in found.values():
        subprocess.run(each.command, shell=True, check=True)
    assert not any(each.exists() for each in folders)


def test_worktrees_with_something_that_exists_nowhere_else(threads, shop):
    finished(shop, "unmerged", None)
    finished(shop, "upstream", "push")
    shop.git("push", "origin", "--delete", "upstream")
    write(finished(shop, "untracked"), {"notes.txt": "x"})
    write(finished(shop, "ignored"), {".env": "KEY=1", "run.log": "x"})
    shop.git("worktree", "lock", finished(shop, "locked"))
    shop.git("update-index", "--assume-unchanged", "app.py", at=finished(shop, "hidden"))
    shutil.rmtree(finished(shop, "missing"))
    shop.git("switch", "--detach", at=finished(shop, "detached", None))
    found = stale(threads)
    assert {(each.verdict, each.command) for each in found.values()} == {("review", None)}
    for name, words in {
        "unmerged": "1 commit that",
        "upstream": "1 commit that",
        "untracked": "notes.txt is uncommitted",
        "ignored": ".env, run.log are ignored",
        "locked": "locked",
        "hidden": "app.py is not shown",
        "missing": "folder is gone",
        "worktree": "1 commit that",
    }.items():
        assert words in found.pop(name).reason
    assert not found


def test_a_recent_commit_or_session_keeps_a_worktree_off_the_list(threads, shop):
    talked, committed, _ = (finished(shop, name) for name in ("talked", "committed", "idle"))
    (talked / "src").mkdir()
    shop.clock += 7 * DAY
    shop.session("Only a question", at=talked / "src").end()
    shop.commit({"new.py": text("new")}, at=committed)
    assert list(stale(threads)) == ["idle"]


def test_branches(threads, shop):
    for name, how in (("merged", "merge"), ("squashed", "squash"), ("unmerged", None)):
        shop.git("worktree", "remove", finished(shop, name, how))
    shop.git("branch", "develop")
    shop.git("update-ref", "refs/heads/-D", "main")
    shop.git("switch", "-c", "current")
    found = stale(threads)
    assert {name: each.verdict for name, each in found.items()} == {
        "-D": "remove",
        "merged": "remove",
        "squashed": "review",
    }
    assert found["merged"].command == f"git -C {shop.root} branch -d merged"
    assert found["squashed"].command is None
    subprocess.run(found["-D"].command, shell=True, check=True, capture_output=True)


def test_indexed_repos_that_nobody_has_touched(threads, home):
    old, talked, unindexed = (
        Shop(home, name, days_ago=100) for name in ("old", "talked", "unindexed")
    )
    unindexed.session().end()
    talked.clock += 20 * DAY
    talked.session().end()
    for each in (old, talked):
        threads.choose(each.root, "on")
    (item,) = threads.inner.tidy.stale(Caller("all")).items
    assert (item.kind, item.command) == ("repo", f"pensieve repo remove {old.root}")
    assert threads.inner.tidy.stale(Caller("auto", str(talked.root))).items == []


def test_a_commit_that_only_a_worktrees_reflog_has(threads, home):
    shop = Shop(home, days_ago=20)
    shop.git("worktree", "add", "--detach", folder := home / "code/try")
    session = shop.session(at=folder).write("cart.py").commit().end()
    shop.git("checkout", "--detach", "origin/main", at=folder)
    (item,) = threads.inner.tidy.stale(Caller("all")).items
    assert (item.verdict, session.sha[:7] in item.reason) == ("review", True)
