"""Untidy ways of working: none may close what is unfinished, or hold open what is done."""

import os
import time

import pytest

from pensieve.threads import trees

from chat import Chat
from support import git, make_repo, write
from workshop import DAY, Shop, listed, state_of, text, thread_of

pytestmark = pytest.mark.slow


def closed(app, session):
    state = thread_of(app, session)["state"]
    assert state["value"] == "complete", state


def unfinished(app, session):
    state = thread_of(app, session)["state"]
    assert state["value"] in ("open", "loose_ends"), state


def plain(home, root, days_ago, branch="main"):
    chat = Chat(home, root, branch=branch)
    chat.clock = time.time() - days_ago * DAY
    return chat.user("Please do it")


def by_hand(shop, subject="by hand"):
    shop.git("add", "-A")
    shop.git("commit", "-m", subject)


def test_last_edits_moved_to_an_unpushed_branch(threads, home):
    shop = Shop(home)
    session = shop.session().write("cart.py", text("cart", 8)).commit().push()
    session.edit("cart.py", "7)\n", "7)\n" + text("discount", 5)).end()
    shop.git("switch", "-c", "discounts")
    by_hand(shop)
    unfinished(threads, session)


def test_last_edits_moved_to_an_unpushed_branch_while_watched(threads, home):
    shop = Shop(home)
    session = shop.session().write("cart.py", text("cart", 8)).commit().push()
    session.edit("cart.py", "7)\n", "7)\n" + text("discount", 5)).end()
    assert state_of(threads, session) == "open"
    shop.git("switch", "-c", "discounts")
    by_hand(shop)
    unfinished(threads, session)


def test_a_commit_from_before_the_edit_is_no_proof(threads, home):
    shop = Shop(home)
    shop.commit({"cart.py": text("cart", 8)})
    shop.git("push")
    shop.clock += 3600
    session = shop.session().write("cart.py", text("cart", 8) + text("discount", 4)).end()
    shop.git("switch", "-c", "discounts")
    by_hand(shop)
    unfinished(threads, session)


@pytest.mark.parametrize("then", ["stash", "branch"])
def test_an_edit_that_only_removes_lines(threads, home, then):
    shop = Shop(home)
    session = shop.session().write("cart.py").commit().push()
    session.edit("app.py", text("app", 4), "").end()
    if then == "stash":
        shop.git("stash")
    else:
        shop.git("switch", "-c", "tidy")
        by_hand(shop)
    unfinished(threads, session)


@pytest.mark.parametrize("who", ["agent", "user"])
def test_a_new_file_renamed_and_still_uncommitted(threads, home, who):
    shop = Shop(home)
    session = shop.session().write("cart.py").commit().push().write("tax.py")
    (shop.root / "tax.py").rename(shop.root / "vat.py")
    if who == "agent":
        session.chat.run("mv tax.py vat.py")
    unfinished(threads, session.end())


def test_an_edit_through_a_symlink(threads, home):
    shop = Shop(home)
    os.symlink("AGENTS.md", shop.root / "CLAUDE.md")
    write(shop.root, {"AGENTS.md": "# Rules\n"})
    by_hand(shop)
    session = shop.session().write("cart.py").commit().push()
    session.edit("CLAUDE.md", "# Rules\n", "# Rules\nPrices are in cents.\n").end()
    assert shop.git("status", "--porcelain") == "M AGENTS.md"
    unfinished(threads, session)


@pytest.mark.parametrize("tool", ["Write", "Edit"])
def test_plain_uncommitted_file_when_commits_are_newer_than_the_transcript(threads, home, tool):
    old = "def a():\n    return None\n\ndef b():\n    print('debug')\n    pass\n"
    root = make_repo(home / "shop", {"app.py": old})
    chat, path = plain(home, root, 5), str(root / "app.py")
    if tool == "Write":
        new = old.replace("    print('debug')\n", "")
        chat.call("Write", file_path=path, content=new)
    else:
        new = old.replace("    pass", "    return None")
        chat.call("Edit", file_path=path, old_string="    pass", new_string="    return None")
    write(root, {"app.py": new})
    unfinished(threads, chat.result("ok").reply("Done.").save())


def test_a_single_branch_clone_has_no_default_branch(threads, home):
    shop = Shop(home)
    shop.git("push", "origin", "main:cart")
    clone = home / "code/clone"
    git(home, "clone", "-q", "--depth=1", "-b", "cart", f"file://{shop.bare}", clone)
    unfinished(threads, shop.session(at=clone).write("cart.py").commit().push().end())


@pytest.mark.parametrize("how", ["amend", "second commit"])
def test_an_old_copy_of_the_branch_on_the_remote(threads, home, how):
    shop = Shop(home, days_ago=5)
    session = shop.session(branch="cart").write("cart.py").commit().push()
    session.edit("cart.py", "'cart', 1", "'cart', 100")
    session.commit("fix", *["--amend"] * (how == "amend")).end()
    shop.merge("cart", "merge" if how == "amend" else "squash")
    closed(threads, session)


@pytest.mark.parametrize("who", ["session", "user"])
def test_a_follow_up_commit_then_squash_and_delete(threads, home, who):
    shop = Shop(home, days_ago=5)
    first = shop.session(branch="cart").write("cart.py").commit("one").end()
    if who == "session":
        shop.session("More").edit("cart.py", "2)\n", "2)\n" + text("more")).commit("two").end()
    else:
        shop.commit({"cart.py": text("cart") + text("more")})
    shop.merge("cart", "squash")
    shop.git("branch", "-D", "cart")
    closed(threads, first)


def test_the_lower_branch_of_a_stack_that_was_squashed(threads, home):
    shop = Shop(home, days_ago=5)
    first = shop.session(branch="cart").write("cart.py").commit("one").end()
    shop.session(branch="cart2").edit("cart.py", "2)\n", "2)\n" + text("more")).commit().end()
    shop.merge("cart2", "squash")
    closed(threads, first)


@pytest.mark.parametrize("edit", ["removal", "whole file"])
def test_edits_on_main_committed_by_hand(threads, home, edit):
    shop = Shop(home, days_ago=5)
    session = shop.session()
    if edit == "removal":
        session.edit("app.py", text("app", 4), "")
    else:
        session.write("app.py", text("app", 12) + text("cart", 3))
    session.end()
    assert state_of(threads, session) == "loose_ends"
    by_hand(shop)
    shop.git("push")
    closed(threads, session)


def test_someone_elses_commits_on_a_reused_branch_name(threads, home):
    shop = Shop(home, days_ago=60)
    session = shop.session(branch="fix").write("cart.py").commit().end()
    shop.merge("fix")
    shop.git("branch", "-d", "fix")
    shop.clock += 59 * DAY
    shop.session("Something else", branch="fix").write("tax.py").commit().end()
    closed(threads, session)


def test_a_hand_edit_made_weeks_later_does_not_hold_a_pushed_commit_open(threads, home):
    shop = Shop(home, days_ago=30)
    session = shop.session().edit("app.py", "11)", "60)").commit().push().end()
    write(shop.root, {"app.py": "import os\n" + (shop.root / "app.py").read_text()})
    closed(threads, session)


@pytest.mark.parametrize("branch", ["master", "cart"])
def test_a_commit_is_known_by_its_subject_and_lines_when_clocks_disagree(threads, home, branch):
    date = f"{int(time.time() - 9 * DAY)} +0000"
    root = make_repo(home / "shop", {"README.md": "hi\n"}, date)
    git(root, "branch", "-m", "master")
    write(root, {"cart.py": text("cart")})
    git(root, "add", "-A")
    git(root, "commit", "-m", "Add cart", date=date)
    chat = plain(home, root, 5, branch)
    chat.call("Write", file_path=str(root / "cart.py"), content=text("cart")).result("ok")
    closed(
        threads,
        chat.run('git commit -m "Add cart"', f"[{branch} abc1234] Add cart").reply("Done.").save(),
    )


def test_a_conflict_resolved_in_a_rebase(threads, home):
    shop = Shop(home)
    session = shop.session().edit("app.py", "app_1 = ", "ours = ").commit("rename").end()
    shop.git("switch", "--detach", "origin/main")
    shop.commit({"app.py": text("app", 12).replace("app_1 = ", "theirs = ")})
    shop.git("push", "origin", "HEAD:main")
    shop.git("switch", "main")
    assert [step["action"] for step in thread_of(threads, session)["steps"]] == [
        "reconcile",
        "push",
    ]
    with pytest.raises(AssertionError):
        shop.git("pull", "--rebase")
    write(shop.root, {"app.py": text("app", 12).replace("app_1 = ", "both = ")})
    shop.git("add", "-A")
    shop.git("-c", "core.editor=true", "rebase", "--continue")
    shop.git("push")
    closed(threads, session)


def test_a_last_edit_that_vanished_keeps_its_thread_from_closing(threads, home):
    shop = Shop(home)
    session = shop.session().write("a.py").commit().push().write("b.py").end()
    (shop.root / "b.py").unlink()
    state = thread_of(threads, session)["state"]
    assert state["value"] == "open"
    assert state["why"] == "Its edits to b.py are in no commit, stash or working tree."


def test_deleting_a_release_branch_reopens_nothing(threads, home):
    shop = Shop(home, days_ago=5)
    session = shop.session(branch="release/1").write("cart.py").commit().push().end()
    closed(threads, session)
    shop.commit({"cart.py": text("cart") + text("more")})
    shop.merge("release/1", "squash")
    shop.git("branch", "-D", "release/1")
    shop.git("push", "origin", "--delete", "release/1")
    closed(threads, session)


def test_a_repo_with_no_default_branch_holds_up_no_other(threads, home):
    other = Shop(home, "other").session(branch="cart").write("cart.py").commit().end()
    assert state_of(threads, other) == "open"
    shop = Shop(home, remote=False)
    shop.git("branch", "-m", "dev")
    shop.git("branch", "experiment")
    shop.git("remote", "add", "origin", home / "not-pushed-yet.git")
    shop.session().write("cart.py").commit().end()
    listed(threads)
    other.shop.merge("cart")
    closed(threads, other)


@pytest.mark.parametrize("where", ["main", "branch"])
def test_a_commit_between_reading_refs_and_status_closes_nothing(threads, home, monkeypatch, where):
    shop = Shop(home)
    session = shop.session().write("cart.py").commit().push().write("tax.py").end()
    assert state_of(threads, session) == "open"
    status, once = trees.status, [True]

    def late(root):
        if once and once.pop():
            if where == "branch":
                shop.git("switch", "-c", "tax")
            shop.git("commit", "-m", "Tax, not pushed")
            time.sleep(0.1)
        return status(root)

    shop.git("add", "tax.py")
    time.sleep(0.1)
    monkeypatch.setattr(trees, "status", late)
    listed(threads)
    assert not once
    threads.inner.sync()
    unfinished(threads, session)
