"""Each uncommitted hunk with its session, and the warning when two are at work on one file."""

import json
import random
import time

import pytest

from pensieve import Client
from pensieve.app.hooks.wording import FOR_CLASH
from pensieve.app.threads.brief import thread_text
from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.sources.git.provenance import Swap
from pensieve.threads.credit import Credit
from pensieve.threads.edits import Edit
from pensieve.threads.hunks import parts_of

from support import make_repo, write
from workshop import Shop, snapshot, text

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def changes(app, path=None, thread=None, caller=None):
    found = app.inner.whose.changes(caller or Caller("all"), path and str(path), thread, wait=60)
    return {file.name: file for file in found.files}


def told(file):
    return [(each.line, each.added, each.removed, each.session) for each in file.hunks]


def by_hand(shop, name, old, new):
    write(shop.root, {name: (shop.root / name).read_text().replace(old, new)})


@pytest.mark.slow
def test_each_hunk_has_the_session_that_made_it_or_none(threads, home):
    shop = Shop(home)
    old = shop.session().write("old.py", text("old", 6)).write("gone.py").write("lost.py")
    old.commit().end()
    line = "app_{0} = compute('app', {0})\n".format
    first = shop.session("Add discounts").edit("app.py", line(1), text("discount", 2)).end()
    second = shop.session("Add tax").edit("app.py", line(2), text("tax", 2) + line(2))
    second.edit("app.py", line(6) + line(7), "").write("new.py", f"{text('new')}key = '{TOKEN}'\n")
    second.edit(
        "old.py", text("old", 2), "".join(f"    {e}\n" for e in text("old", 2).splitlines())
    )
    second.git("rm", "gone.py").end()
    by_hand(shop, "app.py", line(9), "app_9 = written_by_a_person()\n")
    by_hand(shop, "app.py", line(11), "")
    by_hand(shop, "old.py", "old_4", "    old_4")
    (shop.root / "lost.py").unlink()
    write(shop.root, {"id_rsa": "secret"})
    (shop.root / "logo.bin").write_bytes(bytes(range(256)))
    before = snapshot(shop.root)

    files = changes(threads, shop.root)
    assert told(files["app.py"]) == [
        (2, 2, 1, first.id),
        (4, 2, 0, second.id),
        (10, 0, 2, second.id),
        (11, 1, 1, None),
        (13, 0, 1, None),
    ]
    assert files["app.py"].hunks[0].diff.split("\n")[:2] == [
        f"-{line(1)}".strip(),
        "+discount_0 = compute('discount', 0)",
    ]
    assert told(files["old.py"]) == [(1, 2, 2, second.id), (5, 1, 1, None)]
    assert (files["new.py"].status, told(files["new.py"])[0][3]) == ("added", second.id)
    assert TOKEN not in repr(files)
    assert (files["gone.py"].status, told(files["gone.py"])) == ("deleted", [(1, 0, 3, second.id)])
    assert told(files["lost.py"]) == [(1, 0, 3, None)]
    assert [files[name].skipped for name in ("id_rsa", "logo.bin")] == ["secret", "not text"]
    assert list(changes(threads, shop.root / "old.py")) == ["old.py"]
    assert list(changes(threads, thread=first.id)) == ["app.py"]
    assert snapshot(shop.root) == before


@pytest.mark.slow
def test_odd_files_and_bad_requests(threads, home):
    shop, name = Shop(home), "a [b] é.py"
    (shop.root / name).write_bytes(b"one = 1\r\ntwo = 2\r\n")
    shop.git("add", "-A")
    shop.git("commit", "-m", "Add")
    session = shop.session()
    session.chat.call(
        "Edit",
        file_path=str(shop.root / name),
        old_string="two = 2",
        new_string="two = doubled(one)",
    ).result("ok")
    session.end()
    (shop.root / name).write_bytes(b"one = 1\r\ntwo = doubled(one)\r\n")
    (hunk,) = changes(threads, shop.root)[name].hunks
    assert (hunk.diff, hunk.session) == ("-two = 2\n+two = doubled(one)", session.id)

    (empty := home / "empty").mkdir()
    shop.git("init", "-q", at=empty)
    write(empty, {"first.py": "x = 1\n"})
    shop.git("add", "-A", at=empty)
    assert told(changes(threads, empty)["first.py"]) == [(1, 1, 0, None)]
    other = make_repo(home / "code/other", {"a.py": "a\n"})
    assert changes(threads, other) == {}
    for error, asked in (
        (NotFoundError, (shop.root / "none.py",)),
        (InvalidRequestError, (home,)),
        (InvalidRequestError, ()),
        (InvalidRequestError, (shop.root, session.id)),
        (OutOfScopeError, (shop.root, None, Caller("auto", str(other)))),
    ):
        with pytest.raises(error):
            changes(threads, *asked)


@pytest.mark.parametrize("seed", range(20))
def test_the_parts_of_a_change_add_up_to_it(seed):
    chance = random.Random(seed)
    removed, added = (
        chance.choices(["", "}", "a = b", "c(d)"], k=chance.randrange(6)) for _ in "-+"
    )
    by = [Credit(name, Edit("f", "replace", "a = b"), "certain", "") for name in "xy"]
    credits = {5 + at: chance.choice(by) for at in range(len(added)) if chance.random() < 0.6}
    parts = list(parts_of([Swap("f", 5, removed, "f", 5, added)], credits, []))
    assert [line for part in parts for line in part.removed] == removed
    assert [line for part in parts for line in part.added] == added
    for part in parts:
        for at, line in enumerate(part.added, part.line):
            assert part.by == credits.get(at, None if line.strip("}") else part.by)


def hook(app, session, folder, name="cart.py", event="edit", agent="claude", until=None, **more):
    edit = {"file_path": str(folder / name), "old_string": "a = 1\n", "new_string": ""}
    fields = {"session_id": session, "cwd": str(folder), "tool_name": "Edit", "tool_input": edit}
    reply = app.inner.hooks.answer(event, agent, json.dumps(fields | more).encode(), None, until)
    return json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""


def test_the_hook_warns_once_for_a_file_and_a_pair(app, home):
    assert hook(app, "one", home) == hook(app, "one", home, agent="vscode") == ""
    assert hook(app, "one", home, agent_id="its subagent") == ""
    assert hook(app, "two", home, "other.py") == hook(app, "two", home / "worktree") == ""
    assert hook(app, "two", home, until=time.time() - 1) == ""
    heading, line, _ = hook(app, "two", home).split("\n")
    assert heading == FOR_CLASH
    assert line.startswith("cart.py > ")
    assert line.endswith(" session one, just now")
    assert hook(app, "two", home) == ""
    assert "cart.py > claude-code session two" in hook(app, "one", home)
    assert "other.py > " in hook(app, "one", home, "other.py")
    assert hook(app, "one", home) == hook(app, "two", home, event="end") == ""
    heard = hook(app, "three", home)
    assert "session one" in heard
    assert "session two" not in heard


@pytest.mark.slow
def test_sessions_without_hooks_clash_while_they_are_live_and_uncommitted(threads, home):
    shop = Shop(home, days_ago=0.02)
    shop.session("Half an hour ago").edit("app.py", "app_0 =", "earliest_value =").end()
    shop.clock = time.time() - 300
    shop.session("Committed", branch="work").write("done.py").git("add", "done.py").git(
        "commit", "-m", "Done"
    ).end()
    first = shop.session("Add discounts").edit("app.py", "app_3 =", "third_value =").end()

    def thread(session):
        return threads.inner.threads.thread(session.id, Caller("all"), 60)

    assert thread(first).clashes == []
    assert hook(threads, "new", shop.root, "done.py") == ""
    second = shop.session("Add tax").edit("app.py", "app_8 =", "eighth_value =").end()
    for one, other in ((first, second), (second, first)):
        (clash,) = thread(one).clashes
        assert (clash.name, clash.session, clash.title) == ("app.py", other.id, thread(other).title)
    assert f"Warning: the live session {second.id} is" in thread_text(thread(first))
    shared = threads.inner.threads.export(first.id, Caller("all"), "json", is_shared=True)
    assert second.id not in shared
    assert hook(threads, first.id, shop.root, "app.py").count("app.py > ") == 1
    shop.git("commit", "-am", "By hand")
    assert thread(first).clashes == []


@pytest.mark.slow
def test_the_commands_and_the_client(cli, home):
    shop = Shop(home)
    undone = shop.session("Cache the quokka").write("quokka.py").commit().end()
    shop.git("revert", "--no-edit", "HEAD")
    session = shop.session("Add discounts").edit("app.py", "app_3 =", "third_value =").end()
    cli.run("setup", "threads")
    cli.run("sync")
    shown = cli.run("whose", "--diff", cwd=shop.root).stdout
    assert f"4  +1 -1     {session.id[:8]}  Add discounts (claude-code, turn 1)\n" in shown
    assert "    +third_value = compute" in shown
    found = cli.json("whose", "--thread", session.id)
    assert found["files"][0]["hunks"][0]["id"] == f"session:{session.id}:1"
    assert Client(home / ".pensieve").whose(shop.root / "app.py", scope="all") == found

    asked = ("search", "quokka", "--kind", "session", "--scope", "all")
    assert [hit["outcome"] for hit in cli.json(*asked)["hits"]] == ["reverted"]
    assert ", reverted]" in cli.run(*asked).stdout
    assert "[reverted] Cache the quokka" in cli.run("sessions").stdout
    for command in ("session", "thread"):
        assert "Reverted. Its changes were taken back" in cli.run(command, undone.id).stdout
