"""A repo in a bad way affects only its own threads, which say why."""

import os
import shutil
import subprocess

import pytest

from pensieve.app.views import Caller
from pensieve.threads import clone

from support import git, write
from workshop import Shop, actions_of, listed, snapshot, state_of, text, thread_of

pytestmark = pytest.mark.slow


@pytest.fixture
def bystander(threads, home):
    session = Shop(home, "other").session().write("a.py").commit().push().end()
    yield session
    assert state_of(threads, session) == "complete"


def said(app, session):
    thread = thread_of(app, session)
    assert thread["state"]["value"] == "open"
    return " ".join([thread["state"]["why"], *thread.get("outdated", [])])


def test_a_deleted_folder(threads, home, bystander):
    shop = Shop(home)
    session = shop.session(branch="cart").write("a.py").commit().end()
    assert state_of(threads, session) == "open"
    shutil.rmtree(shop.root)
    assert f"folder {shop.root} is gone" in said(threads, session)


def test_a_detached_head(threads, home, bystander):
    shop = Shop(home)
    shop.git("switch", "--detach")
    session = shop.session().write("a.py").end()
    assert "1 uncommitted file on a detached HEAD" in said(threads, session)
    shop.commit({"a.py": text("a")})
    assert "1 commit on a detached HEAD did not land" in said(threads, session)


def test_an_unborn_branch(threads, home, bystander):
    shop = Shop(home, remote=False)
    shutil.rmtree(shop.root)
    git(home, "init", "-b", "first", shop.root)
    session = shop.session().write("a.py").end()
    assert "first has no commit yet" in said(threads, session)
    shop.commit({"a.py": text("a")})
    assert state_of(threads, session) == "complete"


def test_a_shallow_clone(threads, home, bystander):
    shop = Shop(home)
    shop.git("push", "origin", f"{shop.commit({'b.py': text('b')})}:refs/heads/cart")
    shop.commit({"c.py": text("c")})
    shop.git("push")
    folder = home / "shallow"
    git(
        home,
        "clone",
        "--depth=1",
        "--no-single-branch",
        "-b",
        "cart",
        f"file://{shop.bare}",
        folder,
    )
    assert "shallow" in said(threads, shop.session(at=folder).write("a.py").commit().end())


def test_a_rebase_in_progress(threads, home, bystander):
    shop = Shop(home)
    session = shop.session(branch="cart").edit("app.py", "app_1 = ", "ours = ").commit().end()
    shop.git("switch", "main")
    shop.commit({"app.py": "theirs = 1\n"})
    with pytest.raises(AssertionError):
        shop.git("rebase", "main", "cart")
    assert said(threads, session).startswith("A rebase is in progress")
    assert thread_of(threads, session)["branch"] == "cart"


def test_no_remote_and_one_that_was_never_pushed_to(threads, home, bystander):
    shop = Shop(home, remote=False)
    session = shop.session(branch="cart").write("a.py").commit().end()
    assert "has no remote" in said(threads, session)
    assert actions_of(threads, session) == ["merge"]
    shop.git("remote", "add", "origin", home / "nowhere.git")
    shop.git("switch", "main")
    assert actions_of(threads, shop.session().write("b.py").commit().end()) == ["push"]


def test_a_damaged_repo(threads, home, bystander):
    shop = Shop(home)
    session = shop.session(branch="cart").write("a.py").commit().end()
    config = (shop.root / ".git/config").read_text()
    (shop.root / ".git/config").write_text("[broken")
    assert "bad config" in said(threads, session)
    (shop.root / ".git/config").write_text(config)
    assert actions_of(threads, session) == ["push", "merge"]


def test_a_hung_git(threads, home, bystander, monkeypatch):
    shop = Shop(home)
    session = shop.session(branch="cart").write("a.py").commit().end()
    assert state_of(threads, session) == "open"
    # Git opens an included file whatever it is asked, and nobody writes to this pipe.
    os.mkfifo(pipe := home / "pipe")
    monkeypatch.setattr("pensieve.sources.git.refs.BRIEF_SECONDS", 3)
    shop.git("config", "include.path", pipe)
    listing = threads.inner.threads.threads(Caller("all"), states=["all"], wait=0.3)
    assert (len(listing.items), listing.is_current) == (2, False)
    assert "git config took over 3 s" in said(threads, session)


def test_names_that_are_not_utf8(threads, home, bystander):
    shop = Shop(home)
    session = shop.session(branch="cart").write("a.py").end()
    (shop.root / os.fsdecode(b"caf\xe9.txt")).write_text("x")
    shop.git("branch", os.fsdecode(b"caf\xe9"))
    assert thread_of(threads, session)["folders"][0]["uncommitted"] == ["a.py", "caf\ufffd.txt"]


def test_a_change_too_large_to_compare(threads, home, bystander, monkeypatch):
    monkeypatch.setattr(clone.patches, "MOST_BYTES", 3000)
    session = Shop(home).session(branch="cart").write("a.py", text("a", 200)).commit().end()
    assert "too large to compare" in said(threads, session)


def test_repos_of_one_name_stay_apart(threads, home):
    for name in ("a/shop", "b/shop"):
        Shop(home, name).session(branch="cart").write("a.py").end()
    first, second = (each["cluster"] for each in listed(threads))
    assert first["id"] != second["id"]
    assert first["size"] == second["size"] == 1


def test_nothing_in_a_repos_config_is_run_and_nothing_is_written(threads, home):
    shop = Shop(home, days_ago=30)
    folder = shop.worktree("cart")
    session = shop.session(at=folder).write("a.py").commit().edit("app.py", "app_1 = ", "one = ")
    shop.merge("cart", "squash")
    trap = f"touch {home}/sprung"
    for key in (
        "core.fsmonitor",
        "diff.external",
        "diff.x.textconv",
        "diff.x.command",
        "filter.x.clean",
        "filter.x.process",
        "merge.x.driver",
        "core.pager",
        "gpg.program",
    ):
        shop.git("config", key, trap)
    for key, value in (
        ("diff.noprefix", "true"),
        ("color.ui", "always"),
        ("diff.context", "0"),
        ("log.decorate", "full"),
        ("status.showUntrackedFiles", "no"),
    ):
        shop.git("config", key, value)
    write(shop.root, {".git/info/attributes": "* diff=x filter=x merge=x\n"})
    subprocess.run(["touch", folder / "a.py", shop.root / "app.py"], check=True)
    before = snapshot(shop.root / ".git")
    session.chat.reply("Done.").save()
    assert thread_of(threads, session)["branches"][0]["status"] == "landed"
    assert thread_of(threads, session)["folders"][0]["uncommitted"] == ["app.py"]
    assert threads.inner.tidy.stale(Caller("all")).items
    assert snapshot(shop.root / ".git") == before
    assert not (home / "sprung").exists()
