"""Each way of merging closes a thread, and each thing that only looks like one does not."""

import shutil

import pytest

from workshop import Shop, actions_of, state_of, text, thread_of

SLOW = pytest.mark.slow
WAYS = ("merge", "fast-forward", "squash", "cherry-pick")


def two_commits(shop):
    session = shop.session(branch="cart").write("cart.py").commit("cart")
    return session.edit("app.py", "app_5 = ", "five = ").commit("five")


def prune(shop):
    shop.git("reflog", "expire", "--expire=all", "--all")
    shop.git("gc", "-q", "--prune=now")


@pytest.mark.parametrize(
    "afterwards", [pytest.param("kept", marks=SLOW), "deleted", pytest.param("pruned", marks=SLOW)]
)
@pytest.mark.parametrize("how", WAYS)
def test_landed(threads, home, how, afterwards):
    shop = Shop(home)
    session = two_commits(shop).end()
    shop.merge("cart", how)
    if afterwards != "kept":
        shop.git("branch", "-D", "cart")
    if afterwards == "pruned":
        prune(shop)
    thread = thread_of(threads, session)
    assert (thread["state"]["value"], thread["branches"][0]["status"]) == ("complete", "landed")
    assert "origin/main" in thread["state"]["why"]


@SLOW
@pytest.mark.parametrize("how", WAYS)
def test_a_commit_left_behind_keeps_it_open(threads, home, how):
    shop = Shop(home)
    session = two_commits(shop).end()
    shop.merge("cart", how)
    shop.git("switch", "cart")
    shop.commit({"cart.py": text("cart").replace("cart_1", "    cart_1")}, "only whitespace")
    assert state_of(threads, session) == "open"


def test_a_squash_beside_other_changes_to_the_same_file(threads, home):
    shop = Shop(home)
    session = two_commits(shop).end()
    shop.git("switch", "main")
    shop.commit({"app.py": "import os\n" + text("app", 12).replace("app_8 = ", "eight = ")})
    shop.merge("cart", "squash")
    shop.commit({"cart.py": "rewritten = True\n"})
    shop.git("push")
    assert state_of(threads, session) == "complete"


def test_a_branch_that_took_main_in_and_was_squashed_twice(threads, home):
    shop = Shop(home)
    session = two_commits(shop)
    shop.merge("cart", "squash")
    shop.git("switch", "cart")
    shop.git("merge", "--no-edit", "main")
    session.write("more.py").commit().end()
    assert state_of(threads, session) == "open"
    shop.merge("cart", "squash")
    assert state_of(threads, session) == "complete"


def test_taking_back_part_of_a_squashed_branch_has_not_landed(threads, home):
    shop = Shop(home)
    session = two_commits(shop)
    shop.merge("cart", "squash")
    shop.git("switch", "cart")
    session.git("rm", "cart.py").commit("take it back").end()
    assert state_of(threads, session) == "open"


def test_one_cherry_pick_of_two_is_not_enough(threads, home):
    shop = Shop(home)
    session = two_commits(shop).end()
    shop.git("switch", "main")
    shop.git("cherry-pick", "cart~1")
    shop.git("push")
    assert state_of(threads, session) == "open"
    shop.git("branch", "-D", "cart")
    assert actions_of(threads, session) == ["restore"]
    prune(shop)
    assert actions_of(threads, session) == ["check", "recover"]


def test_the_same_line_in_another_place_is_not_the_same_change(threads, home):
    shop = Shop(home)
    session = (
        shop.session(branch="cart").edit("app.py", "app_2 = ", "check()\napp_2 = ").commit().end()
    )
    shop.git("switch", "main")
    shop.commit({"app.py": text("app", 12).replace("app_9 = ", "check()\napp_9 = ")})
    shop.git("push")
    assert state_of(threads, session) == "open"


@SLOW
@pytest.mark.parametrize("change", ["binary", "mode", "rename", "odd name"])
def test_changes_without_lines(threads, home, change):
    shop = Shop(home)
    session = shop.session(branch="cart").write("cart.py").commit()
    if change == "mode":
        (shop.root / "cart.py").chmod(0o755)
    elif change == "rename":
        shop.git("mv", "app.py", "core.py")
    else:
        (shop.root / ("logo.png" if change == "binary" else 'é "x"\t*.py')).write_bytes(b"\0\xff1")
    session.commit("more").end()
    shop.git("switch", "main")
    shop.git("cherry-pick", "cart~1")
    shop.git("push")
    assert state_of(threads, session) == "open"
    shop.git("cherry-pick", "cart")
    shop.git("push")
    assert state_of(threads, session) == "complete"


@SLOW
@pytest.mark.parametrize("rewrite", ["amend", "amend by hand", "rebase", "fixup", "redo"])
def test_rewritten_history_is_followed(threads, home, rewrite):
    shop = Shop(home)
    session = two_commits(shop)
    if rewrite == "amend":
        session.edit("app.py", "five = ", "fifth = ").commit("five", "--amend")
    elif rewrite == "amend by hand":
        (shop.root / "app.py").write_text(text("app", 13).replace("app_5 = ", "five = "))
        shop.git("commit", "-a", "--amend", "-m", "reworded")
    elif rewrite == "rebase":
        shop.git("switch", "main")
        shop.commit({"b.py": text("b")})
        shop.git("rebase", "main", "cart")
    elif rewrite == "fixup":
        shop.git("reset", "--soft", "main")
        shop.git("commit", "-m", "both")
    else:
        session.git("reset", "HEAD^").edit("app.py", "five = ", "other = ").commit("again")
    session.end()
    assert actions_of(threads, session) == ["push", "merge"]
    shop.merge("cart", "squash")
    assert state_of(threads, session) == "complete"


def test_a_deleted_remote_branch_closes_nothing_and_nothing_destructive_is_offered(threads, home):
    shop = Shop(home, days_ago=20)
    session = two_commits(shop).push().end()
    shop.git("push", "origin", "--delete", "cart")
    thread = thread_of(threads, session)
    assert thread["state"]["value"] == "loose_ends"
    assert "deleted on the remote, and nothing" in thread["state"]["why"]
    shop.git("switch", "main")
    shop.git("branch", "-D", "cart")
    (step,) = thread_of(threads, session)["steps"]
    assert step["command"].endswith(f"branch rescue-{session.sha[:7]} {session.sha}")


def test_a_branch_emptied_by_a_reset_is_not_merged(threads, home):
    shop = Shop(home)
    session = two_commits(shop).end()
    shop.git("reset", "--hard", "main")
    assert actions_of(threads, session) == ["restore"]


def test_a_branch_that_never_had_a_commit_is_not_merged(threads, home):
    shop = Shop(home)
    session = shop.session(branch="cart").write("cart.py").end()
    shop.git("clean", "-f")
    assert thread_of(threads, session)["state"]["why"] == "cart has no commits of its own."


def test_commits_made_by_hand_are_remembered_when_their_branch_is_deleted(threads, home):
    shop = Shop(home)
    session = two_commits(shop).end()
    by_hand = shop.commit({"hand.py": text("hand")})
    assert state_of(threads, session) == "open"
    threads.close()
    shutil.rmtree(threads.data / "index")
    shop.git("switch", "main")
    shop.git("merge", "cart~1")
    shop.git("push")
    shop.git("branch", "-D", "cart")
    threads.open()
    assert [step["target"] for step in thread_of(threads, session)["steps"]] == [by_hand]


@SLOW
@pytest.mark.parametrize("move", ["committed elsewhere", "renamed", "no branch on record"])
def test_work_is_followed_to_another_branch(threads, home, move):
    shop = Shop(home)
    if move == "renamed":
        session = shop.session(branch="draft").write("cart.py").commit().end()
        shop.git("branch", "-m", "cart")
    else:
        session = shop.session().write("cart.py").end()
        shop.git("switch", "-c", "cart")
        shop.commit({"cart.py": text("cart").replace("'", '"').replace(" = ", "=")})
    if move == "no branch on record":
        for record in session.chat.records:
            del record["gitBranch"]
        session.chat.save()
    shop.git("switch", "main")
    assert [each["name"] for each in thread_of(threads, session)["branches"]] == ["cart"]
    shop.merge("cart", "squash")
    assert state_of(threads, session) == "complete"


def test_uncommitted_files_hold_a_merged_branch_open(threads, home):
    shop = Shop(home)
    folder = shop.worktree("cart")
    session = shop.session(at=folder).write("cart.py").commit().end()
    (folder / "deep/er").mkdir(parents=True)
    assert state_of(threads, session) == "open"
    (folder / "deep/er/by_shell.py").write_text("x = 1\n")
    shop.merge("cart")
    assert thread_of(threads, session)["folders"][0]["uncommitted"] == ["deep/er/by_shell.py"]
    (folder / "deep/er/by_shell.py").unlink()
    (folder / "build.log").write_text("ignored")
    assert state_of(threads, session) == "complete"


@SLOW
@pytest.mark.parametrize("place", [".claude/worktrees/cart", "../shop-cart"])
@pytest.mark.parametrize(("late_edit", "state"), [(False, "complete"), (True, "open")])
def test_a_worktree_that_was_removed_before_it_was_ever_seen(app, home, place, late_edit, state):
    shop = Shop(home)
    folder = shop.worktree("cart", (shop.root / place).resolve())
    session = shop.session(at=folder).write("cart.py").commit()
    (session.write("late.py") if late_edit else session).end()
    shop.merge("cart", "squash")
    shop.git("worktree", "remove", "--force", folder)
    shop.git("branch", "-D", "cart")
    app.inner.setup.start("threads")
    assert state_of(app, session) == state


def test_work_lands_in_a_long_lived_branch_too(threads, home):
    shop = Shop(home)
    shop.git("push", "origin", "main:develop")
    session = two_commits(shop).end()
    shop.git("push", "origin", "cart:develop")
    assert thread_of(threads, session)["state"]["why"] == "cart is merged into origin/develop."
