from pathlib import Path

import pytest
from msgspec.structs import replace

from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.tickets import Tracker, branch_for

from chat import stored_bytes
from support import git
from workshop import Shop, actions_of, listed, state_of, text, thread_of

ALL = Caller("all")
TICKET = Ticket(
    "ABC-12",
    "Fix the cart",
    "https://t.example/ABC-12",
    "Totals are off.",
    "jira",
    "To Do",
    is_mine=True,
)


def test_shares_follow_the_surviving_lines_through_a_rewrite(threads, home):
    shop = Shop(home)
    first = shop.session("First", branch="cart").write("a.py", text("a", 8)).commit().end()
    second = shop.session("Second").edit("a.py", text("a", 3), text("new", 2)).end()
    by_shell = shop.session("Third")
    (shop.root / "c.py").write_text(text("c", 2))
    by_shell.commit().end()
    shop.commit({"bot.lock": "pinned = 1\n"}, "a bot")
    shop.git("reset", "--soft", "main")
    shop.git("commit", "-m", "all in one")
    cluster = threads.inner.threads.cluster("cart", ALL, wait=60)
    assert [each.sessions[0] for each in cluster.threads] == [by_shell.id, second.id, first.id]
    assert list(cluster.shares.values()) == [0.2, 0.2, 0.5]
    assert (cluster.id, cluster.holder) == ("b:shop@cart", f"s:claude-code:{first.id}")
    assert thread_of(threads, second)["cluster"]["holder"] == cluster.holder
    assert [(r.thread, r.why) for r in cluster.threads[0].related] == [
        (each.id, "same branch") for each in cluster.threads[1:]
    ]


def test_a_tie_goes_to_the_later_session_and_the_plans_cover_the_branch(threads, home):
    shop = Shop(home)
    folder = shop.worktree("cart")
    shop.session(at=folder).write("a.py").commit().push().end()
    later = shop.session(at=folder).write("b.py").end()
    cluster = threads.inner.threads.cluster(later.id, ALL, wait=60)
    assert (cluster.holder, cluster.uncommitted) == (f"s:claude-code:{later.id}", 1)
    with pytest.raises(InvalidRequestError, match="2 threads share the branch"):
        threads.inner.starter.launch(later.id, "discard", ALL)
    assert [each.action for each in cluster.ship] == ["commit", "push", "merge"]
    assert [(each.action, each.leaves_machine, each.command) for each in cluster.discard] == [
        ("drop_changes", False, ""),
        ("remove_worktree", False, ""),
        ("delete_branch", False, ""),
        ("delete_remote_branch", True, ""),
    ]


def test_sessions_that_edited_the_same_file_are_related_but_not_joined(threads, home):
    shop = Shop(home)
    first, _, third = (
        shop.session().write(name, text(f"v{n}")).end()
        for n, name in enumerate(("a.py", "b.py", "a.py"))
    )
    related = threads.inner.threads.thread(first.id, ALL, wait=60).related
    assert [(each.thread, each.why) for each in related] == [
        (f"s:claude-code:{third.id}", "similar context")
    ]
    with pytest.raises(NotFoundError, match="no cluster"):
        threads.inner.threads.cluster(first.id, ALL)


def test_a_todo_is_started_worked_on_and_closed(threads, home):
    shop = Shop(home)
    shop.session("Hello").end()
    threads.tickets = (TICKET, replace(TICKET, key="ABC-13", is_mine=False))
    (todo,) = listed(threads, states=["todo"])
    assert (todo["id"], todo["kind"], todo["last_words"]) == (
        "t:ABC-12",
        "ticket",
        "Totals are off.",
    )

    start = threads.inner.starter.start_todo
    assert start("abc-12", ALL).choose_from == [str(shop.root)]
    shop.git("switch", "-c", "elsewhere")
    shop.commit({"x.py": "x = 1\n"})
    started = start("t:ABC-12", ALL, "shop")
    folder = shop.root / ".claude/worktrees/abc-12-fix-the-cart"
    assert (started.folder, git(folder, "rev-parse", "HEAD")) == (
        str(folder),
        shop.git("rev-parse", "main"),
    )
    assert (git(folder, "status", "--short"), git(shop.root, "branch", "--show-current")) == (
        "",
        "elsewhere",
    )
    assert "> Fix the cart\n> https://t.example/ABC-12\n> Totals are off." in started.prompt
    assert threads.inner.settings.current().ticket_repos == {"ABC": str(shop.root)}
    assert git(shop.root, "status", "--short") == ""
    assert start("ABC-12", ALL).folder == started.folder
    assert listed(threads, states=["todo"]) == []

    session = shop.session(at=folder).write("cart.py").commit().end()
    assert [each["sessions"] for each in listed(threads) if each["tickets"] == ["ABC-12"]] == [
        [session.id]
    ]
    shop.merge("abc-12-fix-the-cart")
    assert [(s["action"], s["who"]) for s in thread_of(threads, session)["steps"]] == [
        ("close_ticket", "tracker")
    ]
    threads.tickets = (replace(TICKET, status="Done", is_done=True),)
    assert "ABC-12 is Done" in thread_of(threads, session)["state"]["why"]
    assert state_of(threads, session) == "complete"


def test_a_ticket_that_is_done_closes_its_todo_but_not_unpushed_work(threads, home):
    threads.tickets = (TICKET, replace(TICKET, key="ABC-13"))
    session = Shop(home).session().write("a.py").commit("ABC-13 tidy").end()
    assert [each["id"] for each in listed(threads, states=["todo"])] == ["t:ABC-12"]
    threads.tickets = tuple(replace(each, status="Done", is_done=True) for each in threads.tickets)
    assert [each["id"] for each in listed(threads, states=["closed"])] == ["t:ABC-12"]
    assert actions_of(threads, session) == ["push"]


def test_a_started_todo_is_open_and_closes_with_its_ticket_unless_it_holds_work(threads, home):
    shop, keys = Shop(home), ("ABC-12", "ABC-13")
    threads.tickets = tuple(replace(TICKET, key=key) for key in keys)
    folders = [threads.inner.starter.start_todo(key, ALL, str(shop.root)).folder for key in keys]
    assert [each["state"]["value"] for each in listed(threads)] == ["open", "open"]
    threads.tickets = tuple(replace(each, is_mine=False) for each in threads.tickets)
    assert len(listed(threads)) == 2
    Path(folders[1], "draft.py").write_text("x = 1")
    threads.tickets = tuple(replace(each, status="Done", is_done=True) for each in threads.tickets)
    kept, closed = listed(threads)
    assert (kept["id"], kept["state"]["value"]) == ("t:ABC-13", "open")
    assert (closed["state"]["value"], closed["handoff"].get("start", [])) == ("complete", [])


def test_only_keys_of_known_projects_join_and_only_where_work_was_done(threads, home):
    shop = Shop(home)
    asked = shop.session("What is ABC-7 about?").end()
    session = shop.session("Move to UTF-8 for ABC-1", branch="fix/abc-2-x").write("a.py")
    session.say("It is like ABC-9").commit("SHA-256 for ABC-3, abc-4").end()
    assert thread_of(threads, session)["tickets"] == []
    threads.configure(ticket_repos={"abc": shop.root})
    assert thread_of(threads, session)["tickets"] == ["ABC-2", "ABC-1", "ABC-3"]
    assert thread_of(threads, asked)["tickets"] == []


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("ABC-1/x_ABC-2", ["ABC-1", "ABC-2"]),
        ("XABC-1 ABC-1a ABC-1.2", []),
        ("[ABC-1]: ABC-1.", ["ABC-1"]),
    ],
)
def test_the_edges_of_a_key(text, keys):
    assert [each.key for each in Tracker([], ["ABC"]).joined([], [text])] == keys


@pytest.mark.parametrize(
    ("title", "branch"),
    [
        ("--force $(rm -rf ~) ../..", "abc-12-force-rm-rf"),
        ("Café 购物车", "abc-12-cafe"),
        ("word " * 40, "abc-12" + "-word" * 8),
    ],
)
def test_branch_names(title, branch):
    assert branch_for(replace(TICKET, title=title)) == branch


def test_scope(threads, home):
    ours, theirs = (Shop(home, name) for name in ("ours", "theirs"))
    own, other = (each.session(branch="cart").write("a.py").end() for each in (ours, theirs))
    caller, browser = Caller("auto", str(ours.root)), threads.inner.threads
    assert [item.story.sessions for item in browser.threads(caller, wait=60).items] == [(own.id,)]
    assert browser.cluster("cart", caller).id == "b:ours@cart"
    threads.tickets = (TICKET,)
    for refused in (
        lambda: browser.thread(other.id, caller),
        lambda: browser.cluster("b:theirs@cart", caller),
        lambda: browser.set_state(other.id, "closed", caller, "agent"),
        lambda: threads.inner.starter.launch(other.id, "resume", caller),
        lambda: threads.inner.starter.start_todo("ABC-12", caller, str(theirs.root)),
    ):
        with pytest.raises(OutOfScopeError):
            refused()


def test_forgetting_reaches_threads(threads, home):
    shop = Shop(home)
    gone = shop.session("About zebracorn").write("a.py").commit("zebracorn").push().end()
    kept = shop.session("About quokkafish").write("b.py").commit("quokkafish").push().end()
    assert (state_of(threads, gone), state_of(threads, kept)) == ("complete", "complete")
    threads.inner.threads.set_state(kept.id, "open", ALL, "user", "quokkafish again")
    threads.inner.forgetting.session(gone.id)
    threads.inner.forgetting.text("quokkafish")
    (thread,) = listed(threads)
    assert thread["state"]["set_by"] == "user"
    assert "quokkafish" not in str(thread)
    threads.close()
    stored = stored_bytes(threads.data)
    threads.open()
    assert b"zebracorn" not in stored
    assert b"quokkafish" not in stored
