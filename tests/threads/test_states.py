"""Every state, and every way from one to another, on real repos."""

import shutil
import time

import pytest

from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError
from pensieve.threads.evidence import Branch, Evidence, Findings
from pensieve.threads.states import Entry, decide

from chat import Chat
from support import eventually, write
from workshop import DAY, Shop, actions_of, iso, listed, state_of, text, thread_of

ALL = Caller("all")


def history(thread):
    return [(each["state"], each["by"]) for each in thread["history"]]


def test_a_branch_goes_from_open_to_closed_a_step_at_a_time(threads, home):
    shop = Shop(home)
    session = shop.session(branch="cart").write("cart.py").end()
    thread = thread_of(threads, session)
    assert (thread["id"], thread["kind"]) == (f"s:claude-code:{session.id}", "branch")
    assert thread["state"] == {"value": "open", "why": "1 uncommitted file.", "set_by": "auto"}
    assert thread["folders"][0]["uncommitted"] == ["cart.py"]
    assert actions_of(threads, session) == ["commit", "push", "merge"]
    shop.commit({"cart.py": text("cart")})
    assert actions_of(threads, session) == ["push", "merge"]
    shop.git("push", "-u", "origin", "cart")
    assert [(s["action"], s["who"]) for s in thread_of(threads, session)["steps"]] == [
        ("merge", "you")
    ]
    shop.git("switch", "main")
    shop.commit({"b.py": text("b")})
    shop.git("push")
    (branch,) = thread_of(threads, session)["branches"]
    assert (branch["ahead"], branch["behind"], branch["unpushed"]) == (1, 1, 0)
    shop.merge("cart", push=False)
    assert (
        thread_of(threads, session)["state"]["why"] == "Its work is in main, which is not pushed."
    )
    shop.git("push")
    thread = thread_of(threads, session)
    assert (thread["state"]["why"], thread["steps"]) == ("cart is merged into origin/main.", [])
    assert history(thread) == [("open", "auto"), ("complete", "auto")]


@pytest.mark.parametrize(
    ("days", "wrote", "talked"),
    [(1, "open", "thoughts"), (2.5, "open", "forgotten"), (300, "loose_ends", "forgotten")],
)
def test_time_alone(threads, home, days, wrote, talked):
    shop = Shop(home, days_ago=days)
    talk, work = shop.session("Why is it slow?").end(), shop.session().write("cart.py").end()
    assert (state_of(threads, work), state_of(threads, talk)) == (wrote, talked)


@pytest.mark.slow
def test_the_clock_moves_a_thread_with_nobody_asking(threads, home):
    shop = Shop(home, days_ago=3.01)
    session = shop.session().write("cart.py")
    shop.clock = time.time() - 3 * DAY - 1
    session.end()
    assert state_of(threads, session) == "open"
    eventually(lambda: state_of(threads, session) == "loose_ends")
    shop.clock = time.time() - 60
    session.say("Go on").end()
    assert [state for state, _ in history(thread_of(threads, session))] == [
        "open",
        "loose_ends",
        "open",
    ]


def test_a_running_session_is_open_even_when_all_has_landed(threads, home):
    shop = Shop(home, days_ago=0.001)
    session = shop.session().write("cart.py").commit().push()
    session.chat.save()
    assert thread_of(threads, session)["state"]["why"] == "A session is running."
    session.end()
    assert thread_of(threads, session)["state"]["why"] == "Its commits are in origin/main."


def test_a_thought_becomes_work(threads, home):
    session = Shop(home).session().end()
    assert state_of(threads, session) == "thoughts"
    session.say("Do it").write("cart.py").end()
    assert history(thread_of(threads, session)) == [("thoughts", "auto"), ("open", "auto")]


def test_on_the_default_branch_each_session_has_its_own_files(threads, home):
    shop = Shop(home)
    first = shop.session().edit("app.py", "app_1 = ", "first = ").end()
    second = shop.session().write("b.py").end()
    write(shop.root, {"mine.txt": "by hand"})
    assert [thread_of(threads, s)["folders"][0]["uncommitted"] for s in (first, second)] == [
        ["app.py"],
        ["b.py"],
    ]
    assert "cluster" not in thread_of(threads, first)
    shop.git("commit", "-m", "by hand", "app.py")
    assert actions_of(threads, first) == ["push"]
    third = shop.session().edit("app.py", "app_9 = ", "third = ").end()
    shop.git("push")
    assert [state_of(threads, s) for s in (first, second, third)] == ["complete", "open", "open"]


def test_edits_that_were_thrown_away_are_not_closed(threads, home):
    shop = Shop(home)
    session = shop.session().edit("app.py", "app_1 = ", "mine = ").end()
    shop.git("restore", "app.py")
    shop.commit({"app.py": text("app", 13)}, "a bot touches the same file")
    shop.git("push")
    assert (state_of(threads, session), actions_of(threads, session)) == ("open", ["recover"])
    assert "in no commit" in thread_of(threads, session)["state"]["why"]


def test_stashed_edits_are_a_loose_end(threads, home):
    shop = Shop(home, days_ago=5)
    session = shop.session().write("a.py").commit().push().write("b.py").end()
    shop.git("stash", "-u")
    assert (state_of(threads, session), actions_of(threads, session)) == ("loose_ends", ["unstash"])
    shop.git("reflog", "expire", "--expire=all", "--all")
    assert actions_of(threads, session) == ["unstash"]


def test_new_work_after_closing_is_a_new_thread(threads, home):
    shop = Shop(home)
    session = shop.session().write("a.py").commit().push().end("First part done.")
    assert state_of(threads, session) == "complete"
    session.say("Thanks").end()
    assert len(listed(threads)) == 1
    session.say("Now the second part").write("b.py").end()
    threads.restart()
    new, old = listed(threads)
    assert (new["id"], new["title"], new["state"]["value"]) == (
        f"{old['id']}~2",
        "Now the second part",
        "open",
    )
    assert (old["state"]["value"], old["last_words"]) == ("complete", "First part done.")


def test_a_file_that_vanishes_for_a_moment_closes_nothing(threads, home):
    shop = Shop(home)
    session = shop.session(branch="cart").write("a.py").commit().write("b.py").end()
    shop.merge("cart")
    assert state_of(threads, session) == "open"
    (shop.root / "b.py").rename(home / "b.py")
    eventually(lambda: threads.inner._keeper.board.closing)
    (home / "b.py").rename(shop.root / "b.py")
    assert history(thread_of(threads, session)) == [("open", "auto")]


def test_commits_by_hand_on_a_closed_threads_branch_are_a_new_thread(threads, home):
    shop = Shop(home)
    session = shop.session(branch="cart").write("a.py").commit().end()
    shop.merge("cart", "squash")
    assert state_of(threads, session) == "complete"
    shop.git("switch", "cart")
    shop.commit({"late.py": text("late")})
    assert [(t["id"], t["state"]["value"]) for t in listed(threads)] == [
        ("b:shop@cart", "open"),
        (f"s:claude-code:{session.id}", "complete"),
    ]


def test_closing_outlives_the_evidence_but_not_an_undone_merge(threads, home):
    kept, undone = Shop(home, "kept", remote=False), Shop(home, "undone", remote=False)
    sessions = [each.session(branch="cart").write("a.py").commit().end() for each in (kept, undone)]
    for shop in (kept, undone):
        shop.merge("cart")
        shop.git("branch", "-d", "cart")
    assert [state_of(threads, each) for each in sessions] == ["complete", "complete"]
    kept.root.rename(home / "elsewhere")
    undone.git("reset", "--hard", "HEAD^")
    assert [state_of(threads, each) for each in sessions] == ["complete", "open"]
    assert actions_of(threads, sessions[1]) == ["restore"]


def test_a_state_set_by_hand_is_durable_and_holds_until_new_activity(threads, home):
    shop = Shop(home, days_ago=9)
    session = shop.session(branch="cart").write("cart.py").commit().end()
    threads.inner.threads.set_state(session.id[:8], "Forgotten", ALL, "user", "not\nneeded")
    threads.close()
    shutil.rmtree(threads.data / "index")
    threads.open()
    expected = {"value": "forgotten", "why": "not needed", "set_by": "user"}
    assert thread_of(threads, session)["state"] == expected
    shop.commit({"more.py": text("more")})
    assert history(thread_of(threads, session)) == [
        ("loose_ends", "auto"),
        ("forgotten", "user"),
        ("loose_ends", "auto"),
    ]
    assert threads.inner.threads.set_state("cart", "closed", ALL, "agent").state.set_by == "agent"
    assert threads.inner.threads.set_state("cart", "auto", ALL, "user").state.value == "loose_ends"
    with pytest.raises(InvalidRequestError, match="no state 'done'"):
        threads.inner.threads.set_state("cart", "done", ALL, "user")


def test_the_decision_is_pure():
    unmerged = Findings("/r", default="main", branches=(Branch("cart", "unmerged", True),))
    evidence = Evidence(last_session=1000, findings=(unmerged,))
    assert decide(evidence, 1000 + 3 * DAY - 1)[::4] == ("open", 1000 + 3 * DAY)
    assert decide(evidence, 1000 + 3 * DAY).state == decide(evidence, 1e12).state == "loose_ends"
    aside = Entry(2000, "forgotten", "user", "no", activity=1000)
    assert decide(evidence, 3000, aside).state == "forgotten"
    landed = Evidence(last_session=1000, findings=(Findings("/r", proofs=("#1 was merged",)),))
    assert decide(landed, 3000, aside).state == "complete"
    assert decide(landed, 3000, aside._replace(state="open", was_done=True)).state == "open"


def test_closest_to_done_comes_first(threads, home):
    shop = Shop(home)
    pushed = shop.session(at=shop.worktree("pushed")).write("a.py").commit().push().end()
    dirty = shop.session(at=shop.worktree("dirty")).write("b.py").end()
    committed = shop.session(at=shop.worktree("committed")).write("c.py").commit().end()
    talk = shop.session().end()
    order = [each.id for each in (pushed, committed, dirty, talk)]
    assert [each["sessions"][0] for each in listed(threads)] == order
    assert [each["sessions"][0] for each in listed(threads, states=["Thoughts"])] == [talk.id]
    assert listed(threads, since="1h") == listed(threads, project="other") == []


def test_a_subagents_work_is_its_parents_and_a_fork_has_its_own(threads, home):
    shop = Shop(home)
    parent = shop.session().end()
    child = parent.chat.subagent()
    child.clock = shop.clock
    write(shop.root, {"sub.py": text("sub")})
    child.user("Write it").call("Write", file_path=str(shop.root / "sub.py"), content=text("sub"))
    child.result("ok").reply("Written.").save()
    idle, fork = parent.chat.fork().save(), parent.chat.fork().turn("Another idea").save()
    thread = thread_of(threads, parent)
    assert (thread["sessions"], thread["state"]["value"]) == ([parent.id, child.id], "open")
    assert state_of(threads, fork) == "thoughts"
    assert all(idle.id not in each["sessions"] for each in listed(threads))


def test_sessions_in_temporary_and_app_folders_are_left_out_and_counted(threads, home):
    for folder in ("/tmp/some-script", home / "Library/Application Support/app"):
        Chat(home, folder, iso(time.time())[:-1]).turn("Summarise this").save()
    listing = threads.inner.threads.threads(ALL, states=["all"], wait=60)
    assert (listing.items, listing.left_out) == ([], 2)


def test_past_the_limit_only_unfinished_threads_are_kept(threads, home, monkeypatch):
    monkeypatch.setattr("pensieve.app.threads.stories.MOST_SESSIONS", 2)
    shop = Shop(home)
    work, _ = shop.session().write("a.py").end(), shop.session().end()
    assert len(listed(threads)) == 2
    later = [shop.session().end().id for _ in range(2)]
    assert {each["sessions"][0] for each in listed(threads)} == {work.id, *later}
    assert threads.inner.threads.threads(ALL).left_out == 1


def test_the_question_and_the_todos_are_steps_that_hold_nothing_open(threads, home):
    shop = Shop(home)
    session = shop.session(branch="cart").write("cart.py").commit().push()
    todos = [{"content": "Add tests", "status": "pending"}, {"content": "x", "status": "completed"}]
    session.chat.call("TodoWrite", todos=todos).result("ok")
    session.end("It is pushed. Should totals include tax?\n\n1. Yes\n2. No")
    thread = thread_of(threads, session)
    assert thread["core"]["question"] == "Should totals include tax?"
    assert [step["text"] for step in thread["steps"]][:2] == [
        "Answer the session's question",
        "Finish: Add tests",
    ]
    assert thread["local"]["resume"] == f"cd {shop.root} && claude --resume {session.id}"
    session.say("Yes").end()
    assert "question" not in thread_of(threads, session)["core"]
    shop.merge("cart")
    assert state_of(threads, session) == "complete"
