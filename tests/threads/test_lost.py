"""Edits that nothing holds any more, and those that only look so."""

import shutil
import subprocess

import pytest

from pensieve.app.views import Caller

from support import git, write
from workshop import Shop, actions_of, snapshot, state_of, text, thread_of

pytestmark = pytest.mark.slow

FIRST = "app_3 = compute('app', 3)\n"
ADDED = text("discount", 4)


def lost(app, **options):
    return app.inner.lost.find(Caller("all"), wait=60, **options)


def files(app, **options):
    return {(item.session, item.path.rpartition("/")[2]) for item in lost(app, **options).items}


def apply(root, patch):
    subprocess.run(["git", "apply", "-"], cwd=root, input=patch.encode(), check=True)


def adding(shop, name, at=None):
    """Start a session that puts some lines of its own in the middle of app.py."""
    return shop.session(f"Add {name}", at=at).edit("app.py", FIRST, FIRST + text(name, 4))


def test_the_command_gives_a_patch_and_changes_nothing(cli, home):
    shop = Shop(home)
    session = adding(shop, "discount").write("cart/basket.py").end()
    wanted = {name: (shop.root / name).read_text() for name in ("app.py", "cart/basket.py")}
    cli.run("setup", "threads")
    assert cli.json("lost")["items"] == []

    shop.git("reset", "--hard")
    shutil.rmtree(shop.root / "cart")
    before = snapshot(shop.root)
    items = cli.json("lost")["items"]
    assert [(each["session"], each["path"]) for each in items] == [
        (session.id, str(shop.root / name)) for name in ("cart/basket.py", "app.py")
    ]
    assert all(each["exact"] and not each["masked"] for each in items)
    listed = cli.run("lost", "--repo", shop.root, "--session", session.id[:8]).stdout
    assert items[1]["id"] in listed
    assert "+4 -0" in listed
    assert cli.json("lost", "--since", "1h")["items"] == []
    assert snapshot(shop.root) == before

    for each in items:
        apply(shop.root, cli.run("lost", each["id"]).stdout)
    assert {name: (shop.root / name).read_text() for name in wanted} == wanted
    assert cli.json("lost")["items"] == []
    assert "No lost edit has the id" in cli.run("lost", items[0]["id"]).stderr
    assert "not in a git repo" in cli.run("lost", "--repo", home).stderr


def test_the_ways_to_lose_an_edit(threads, home):
    shop = Shop(home)
    stashed = adding(shop, "stashed").end()
    shop.git("stash")
    shop.git("stash", "drop")
    shop.git("switch", "-c", "gone")
    branched = adding(shop, "branched").commit().end()
    shop.git("switch", "main")
    shop.git("branch", "-D", "gone")
    apart = adding(shop, "apart", at=(tree := shop.worktree("apart"))).end()
    shop.git("worktree", "remove", "--force", tree)
    overwritten = adding(shop, "overwritten").end()
    shop.session("Other").write("app.py", text("app", 12) + text("other")).commit().end()

    items = {each.session: each for each in lost(threads).items}
    assert items.keys() == {stashed.id, branched.id, apart.id, overwritten.id}
    assert (items[branched.id].commit, items[apart.id].commit) == (branched.sha, None)
    assert "stashed_3" in git(shop.root, "show", f"{items[stashed.id].commit}:app.py")
    apply(items[apart.id].root, items[apart.id].patch)
    expected = text("app", 12).replace(FIRST, FIRST + text("apart", 4)) + text("other")
    assert (shop.root / "app.py").read_text() == expected


def test_a_removed_worktree_of_any_name_is_known_by_the_lines_that_it_had(threads, home):
    shop, folder = Shop(home), home / "trees" / "attempt"
    shop.session().end()
    shop.git("worktree", "add", "--detach", str(folder))
    session = shop.session(at=folder).edit("app.py", text("app", 3), text("app", 3) + ADDED).end()
    git(home, "init", unrelated := home / "trees" / "other")
    write(unrelated, {"app.py": text("other", 3)})
    shop.session(at=unrelated).edit("app.py", text("other", 3), text("other", 6)).end()
    shop.git("worktree", "remove", "--force", str(folder))
    shutil.rmtree(unrelated)
    report = lost(threads)
    assert ([each.session for each in report.items], report.skipped) == ([session.id], 1)
    apply(shop.root, report.items[0].patch)
    assert ADDED in (shop.root / "app.py").read_text()


def test_an_earlier_session_s_similar_lines_are_not_a_lost_edit_retouched(threads, home):
    shop = Shop(home)
    rule = "def {0}_total(order, table):\n    return order.amount * table.rate(order.region, {0})\n"
    shop.session().edit("app.py", FIRST, rule.format("tax") + FIRST).end()
    kept = (shop.root / "app.py").read_text()
    second = shop.session().edit("app.py", FIRST, rule.format("fee") + FIRST).end()
    shop.commit({"app.py": kept})
    assert files(threads) == {(second.id, "app.py")}


def test_what_is_held_somewhere_is_not_lost(threads, home):
    shop = Shop(home)
    for name in ("older", "newer"):
        adding(shop, name).write(f"{name}.py").end()
        shop.git("stash", "-u")
    adding(shop, "staged", at=(tree := shop.worktree("staged"))).end()
    shop.git("add", "app.py", at=tree)
    write(tree, {"app.py": text("app", 12)})
    shop.git("switch", "-c", "tagged")
    adding(shop, "tagged").commit().end()
    shop.git("tag", "v1")
    shop.git("switch", "main")
    shop.git("branch", "-D", "tagged")
    adding(shop, "reverted").commit().end()
    shop.git("revert", "--no-edit", "HEAD")
    adding(shop, "moved").end()
    shop.commit({"app.py": text("app", 12), "lib.py": text("moved", 4).replace("'", '"')})
    shop.session().edit("app.py", "compute('app', 9)", "compute('app', 90)").end()
    shop.commit({"app.py": text("app", 12).replace("'app', 9", "'app', 45")})
    shop.session().write("debug.log").end()
    write(shop.root, {"debug.log": text("debug").replace("2)", "20)")})
    assert files(threads) == set()

    shop.git("stash", "drop", "stash@{1}")
    assert {name for _, name in files(threads)} == {"app.py", "older.py"}


def test_what_a_session_took_back_itself_is_not_lost(threads, home):
    shop = Shop(home)
    adding(shop, "restored").git("checkout", "app.py").end()
    adding(shop, "reset").commit().git("reset", "--hard", "HEAD~").end()
    adding(shop, "dropped").git("stash").git("stash", "drop").end()
    adding(shop, "undone").say("No, take it out").edit("app.py", text("undone", 4), "").end()
    parent = adding(shop, "delegated")
    child = parent.chat.subagent()
    child.clock = shop.clock + 10
    child.user("Clean up").run("git restore .").save()
    parent.end()
    shop.git("restore", ".")
    assert files(threads) == set()

    # A command takes back neither what came after it, nor what is in another file.
    shop.clock += 60
    later = shop.session().git("reset", "--hard").edit("app.py", FIRST, FIRST + ADDED)
    later.git("checkout", "--", ".gitignore").end()
    shop.git("restore", ".")
    assert files(threads) == {(later.id, "app.py")}


def test_the_patch_is_the_last_version_of_what_was_not_committed(threads, home):
    shop = Shop(home)
    session = adding(shop, "kept").commit().edit("app.py", "app_9 =", text("draft", 2) + "app_9 =")
    session.edit("app.py", "compute('draft', 1)", "recompute('final', 1)")
    session.edit("app.py", "kept_1 = compute('kept', 1)\n", "").end()
    wanted = (shop.root / "app.py").read_text()
    shop.git("restore", ".")
    shop.git("mv", "app.py", "main.py")
    shop.git("commit", "-m", "Rename")
    shop.commit({"main.py": "import os\n" + (shop.root / "main.py").read_text()})

    (item,) = lost(threads).items
    apply(shop.root, item.patch)
    assert (shop.root / "main.py").read_text() == "import os\n" + wanted


def test_a_secret_is_flagged_and_a_place_that_is_gone_is_a_guess(threads, home):
    shop = Shop(home)
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    shop.session().write("kept.py", f"access_token = '{secret}'\n").commit().end()
    shop.session().write("keys.py", f"{ADDED}token = '{secret}'\n").end()
    adding(shop, "homeless").write("link.py").end()
    (shop.root / "keys.py").unlink()
    (shop.root / "link.py").unlink()
    (shop.root / "link.py").symlink_to("nowhere")
    shop.commit({"app.py": text("rewritten", 5)})

    guess, keys = lost(threads).items[-2:]
    assert (keys.masked, keys.exact, guess.masked, guess.exact) == (True, True, False, False)
    assert secret not in keys.patch
    apply(shop.root, guess.patch)
    assert text("homeless", 4) in (shop.root / "app.py").read_text()
    assert str(shop.root / "kept.py") not in [each.path for each in lost(threads).items]


def test_scopes_and_repos_that_cannot_be_searched(threads, home):
    shop, other, broken = Shop(home), Shop(home, "other"), Shop(home, "broken")
    sessions = [adding(each, "discount").end() for each in (shop, other, broken)]
    sessions[0].write("../notes.txt").end()
    for each in (shop, other, broken):
        each.git("restore", ".")
    shutil.rmtree(broken.root / ".git/objects")

    report = lost(threads)
    assert {each.session for each in report.items} == {sessions[0].id, sessions[1].id}
    assert report.skipped == 1
    assert f"{broken.root} could not be searched" in report.problems[0]
    inside = threads.inner.lost.find(Caller("auto", str(other.root)), wait=60)
    assert ([each.session for each in inside.items], inside.problems) == ([sessions[1].id], [])
    assert files(threads, repo=str(shop.root)) == {(sessions[0].id, "app.py")}


def test_a_thread_shows_its_lost_edits_as_a_loose_end(threads, home):
    shop = Shop(home, days_ago=5)
    landed = shop.session("Tax", branch="tax").write("tax.py").commit().write("idea.py").end()
    (shop.root / "idea.py").unlink()
    shop.merge("tax")
    undone = adding(shop, "undone").git("reset", "--hard").end()
    session = adding(shop, "discount").end()
    shop.git("reset", "--hard")

    thread = thread_of(threads, session)
    assert thread["state"]["value"] == "loose_ends"
    assert "its edits to app.py are in no commit, stash or working tree" in thread["state"]["why"]
    (step,) = thread["steps"]
    assert (step["action"], step["command"]) == ("recover", f"pensieve lost --session={session.id}")
    told = threads.inner.threads.export(session.id, Caller("all"), "agent", is_shared=False)
    assert step["command"] in told
    assert (state_of(threads, undone), actions_of(threads, undone)) == ("forgotten", [])
    assert state_of(threads, landed) == "complete"
    assert files(threads, session=landed.id) == {(landed.id, "idea.py")}

    apply(shop.root, lost(threads, session=session.id).items[0].patch)
    assert actions_of(threads, session)[0] == "commit"
    assert "recover" not in actions_of(threads, session)


def test_a_twin_does_not_hide_a_loss_and_a_slow_clock_does_not_make_one(threads, home):
    def function(name):
        return f"def {name}_total(order, table):\n    {name}_rate = table.lookup(order.region)\n"

    shop, skewed = Shop(home), Shop(home, "skewed")
    first = shop.session().edit("app.py", FIRST, FIRST + function("tax")).end()
    stale = text("app", 12).replace(FIRST, FIRST + function("fee"))
    shop.session().write("app.py", stale).commit().end()
    for name in ("tax", "fee"):
        skewed.session().edit("app.py", FIRST, text(name) + FIRST).end()
    git(skewed.root, "commit", "-am", "Both", date="1700000000 +0000")
    assert files(threads) == {(first.id, "app.py")}
