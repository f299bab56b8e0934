"""One source says that work is finished, and git or the session does not."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensieve.app.threads.brief import thread_list
from pensieve.app.views import Caller
from pensieve.sources.connections.tickets import Ticket
from pensieve.sources.transcripts import events as ev
from pensieve.threads.shell.tests import outcome_of
from pensieve.threads.trace import Trace, extended

from fake_github import check_run
from workshop import GITHUB, Shop, iso, text, thread_of

ALL = Caller("all")
PASSED, FAILED = "3 passed in 0.1s", "=== 1 failed, 2 passed in 0.1s ==="
DONE = Ticket("ABC-1", "Cart", source="jira", status="Done", is_done=True)
UNDER_WAY = Ticket("ABC-2", "Tax", source="jira", status="In Progress")


def found(app, session):
    return [each["text"] for each in thread_of(app, session).get("contradictions", ())]


def run(session, command="pytest", output=PASSED, status=0):
    session.chat.run(command, f"Exit code {status}\n" * bool(status) + output, error=bool(status))
    return session


@pytest.mark.parametrize(
    ("command", "status", "output", "outcome"),
    [
        ("pytest -q", 0, "", "passed"),
        ("cd api && uv run pytest && git commit -m x", 0, "", "passed"),
        ("(cd web && npm test)", 0, "", "passed"),
        ("cd api && pytest", 1, "", "failed"),
        ("pytest", None, "Running in the background", "unknown"),
        ("pytest &", 0, "", "unknown"),
        ("pytest | tail -3", 0, FAILED, "failed"),
        ("pytest 2>&1 | tail -3", 0, f"\x1b[32m{PASSED}\x1b[0m", "passed"),
        ("pytest | tail -3", 0, "2 errors in 0.2s", "failed"),
        ("pytest | head -1", 0, "collecting", "unknown"),
        ("pytest || true", 0, "", "unknown"),
        ("pytest; echo $?", 0, "1", "unknown"),
        ("pytest && git push", 1, f"{PASSED}\nerror: failed to push", "passed"),
        ("ruff check && pytest", 1, "E501", "unknown"),
        ("npx jest | tail", 0, "Tests:       1 failed, 4 passed, 5 total", "failed"),
        ("npx vitest run | tail", 0, "      Tests  4 passed (4)", "passed"),
        ("go test ./... | tail", 0, "ok  \tshop/a\t0.1s\nFAIL\tshop/b\t0.1s", "failed"),
        ("cargo test | tail", 0, "test result: ok. 4 passed; 0 failed", "passed"),
        ("python -m unittest 2>&1 | tail", 0, "Ran 2 tests in 0.1s\r\n\r\nOK\r\n", "passed"),
        ("bundle exec rspec | tail", 0, "4 examples, 0 failures", "passed"),
        ("./check", 0, PASSED, "passed"),
        ("./check", 1, FAILED, "failed"),
        ("./check", 1, f"{PASSED}\nmypy found 2 errors", "unknown"),
        ("./build", 0, "built", None),
        ("cat ci.log", 0, PASSED, None),
        ("echo pytest", 0, "", None),
    ],
)
def test_how_a_run_ended(command, status, output, outcome):
    assert outcome_of(command, status, output) == outcome


EVENTS = [ev.Edit("", f"/r/{name}.py", "write", "x") for name in "ab"]
EVENTS += [
    ev.Command("", "pytest", 0),
    ev.Command("", "pytest", 1),
    ev.Command("", "rm /r/a.py", 0),
]


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from(EVENTS)), max_size=12), st.integers(0, 12))
def test_a_session_read_in_two_goes_has_the_same_runs(steps, cut):
    events = [(1 + sum(new for new, _ in steps[: at + 1]), e) for at, (_, e) in enumerate(steps)]
    half = extended(Trace(), events[:cut], 0)
    rest = [each for each in events if each[0] >= half.turn]
    assert extended(half, rest, 0).trials == extended(Trace(), events, 0).trials


@pytest.mark.slow
def test_a_ticket_that_is_done_with_commits_unpushed(threads, home):
    threads.tickets = (DONE,)
    shop = Shop(home)
    session = shop.session(branch="abc-1-cart").write("a.py").commit().end()
    assert thread_of(threads, session)["contradictions"] == [
        {
            "kind": "done_but_unpushed",
            "text": "ABC-1 is Done, but abc-1-cart has 1 commit not pushed.",
            "target": "ABC-1",
        }
    ]
    assert found(threads, session.push().end()) == []
    shop.merge("abc-1-cart", push=False)
    assert found(threads, session) == ["ABC-1 is Done, but its work in main is not pushed."]


@pytest.mark.parametrize(
    "tickets",
    [(Ticket("ABC-1", source="jira", status="Won't Do", is_done=True),), (DONE, UNDER_WAY)],
)
def test_a_cancelled_ticket_or_anothers_commits_contradict_nothing(threads, home, tickets):
    threads.tickets = tickets
    subject = " ".join(each.key for each in tickets)
    session = Shop(home).session(branch="cart").write("a.py").commit(subject).end()
    assert thread_of(threads, session)["tickets"] == subject.split()
    assert found(threads, session) == []


def test_a_private_tickets_contradiction_is_not_shared(threads, home):
    threads.tickets = (Ticket("ABC-1", "", "", "", "jira", "Done", True, is_private=True),)
    session = Shop(home).session("Do ABC-1", branch="cart").write("a.py").commit().end()
    assert found(threads, session)
    shared = threads.inner.threads.export(session.id, ALL, "json", is_shared=True)
    assert "contradictions" not in json.loads(shared)


@pytest.mark.slow
@pytest.mark.parametrize("is_head_known", [True, False])
def test_a_merged_pull_request_with_later_commits(threads, home, github, is_head_known):
    shop = Shop(home, url=GITHUB)
    session = shop.session(branch="cart").write("a.py").commit().push()
    head = session.sha if is_head_known else "a" * 40
    github.open("cart", head, state="MERGED", closedAt=iso(shop.clock))
    shop.merge("cart", "squash")
    shop.git("switch", "cart")
    shop.git("merge", "--no-edit", "main")
    session.write("b.py").commit().push().write("c.py").commit().end()
    left = ["#1 was merged without 2 later commits of cart."]
    assert found(threads, session) == left
    follow_up = github.open("cart", session.sha)
    threads.inner.sync()
    assert found(threads, session) == []
    follow_up |= {"state": "CLOSED", "closedAt": "2021-01-01T00:00:00Z", "headRefOid": "b" * 40}
    shop.git("switch", "main")
    shop.git("branch", "-D", "cart")
    shop.git("push", "origin", ":cart")
    threads.inner.sync()
    assert found(threads, session) == left


@pytest.mark.slow
def test_a_pull_request_that_was_closed_or_had_everything(threads, home, github):
    shop = Shop(home, url=GITHUB)
    whole = shop.session(branch="whole").write("a.py").commit().push().end()
    github.open("whole", whole.sha, state="MERGED", closedAt=iso(shop.clock))
    shop.git("switch", "main")
    closed = shop.session(branch="closed").write("b.py").commit().push()
    github.open("closed", closed.sha, state="CLOSED", closedAt=iso(shop.clock))
    closed.write("c.py").commit().end()
    assert (found(threads, whole), found(threads, closed)) == ([], [])


@pytest.mark.slow
def test_edits_after_the_last_passing_test(threads, home):
    shop = Shop(home)
    session = shop.session(branch="cart").write("a.py").end()
    assert found(threads, session) == []
    run(session).write("README.md").write("scratch.py").write("../../notes.py")
    assert found(threads, run(session, "rm scratch.py", "").end()) == []
    session.write("lib/b.py").edit("a.py", "a_0", "zero").end()
    assert found(threads, session) == [
        "2 files were edited after the last passing test: lib/b.py, a.py"
    ]
    run(session, "pytest | tail", FAILED).end()
    assert ", and the tests then failed:" in found(threads, session)[0]
    assert found(threads, run(session, "pytest | head", "").end()) == []
    assert found(threads, run(session, "sed -i s/a/b/ a.py && pytest").end()) == []
    assert found(threads, run(session, "pytest && sed -i s/a/b/ a.py").end()) == [
        "1 file was edited after the last passing test: a.py"
    ]
    session.commit().end()
    shop.merge("cart")
    assert found(threads, session) == []


@pytest.mark.slow
def test_a_subagents_run_or_a_later_sessions_counts(threads, home):
    shop = Shop(home)
    session = run(shop.session(branch="cart")).write("a.py").end()
    child = session.chat.subagent()
    child.clock = session.chat.clock
    child.user("Test it").run("pytest", PASSED).reply("Fine.").save()
    assert found(threads, session) == []
    shop.clock += 60
    assert found(threads, session.write("b.py").end())
    run(shop.session("Elsewhere", at=shop.worktree("other"))).end()
    assert found(threads, session)
    run(shop.session("Do the tests pass?")).end()
    assert found(threads, session) == []


def test_a_running_session_is_left_to_get_to_its_tests(threads, home):
    shop = Shop(home)
    shop.clock = time.time() - 30
    session = run(shop.session(branch="cart")).write("a.py")
    session.chat.save()
    assert found(threads, session) == []
    assert found(threads, session.end())


@pytest.mark.slow
def test_checks_that_passed_on_the_last_commit_count(threads, home, github):
    session = run(Shop(home, url=GITHUB).session(branch="cart")).write("a.py").commit().push().end()
    github.open("cart", session.sha, [check_run("unit", "SUCCESS")])
    assert found(threads, session) == []
    assert found(threads, session.write("a.py", text("more")).end())


def test_agents_and_pages_are_told(threads, home):
    session = run(Shop(home).session(branch="cart")).write("a.py").end()
    (said,), browser = found(threads, session), threads.inner.threads
    listing = [item.thread() for item in browser.threads(ALL).items]
    assert f"Contradiction > {said}" in thread_list(listing, 1)
    for form in ("agent", "html"):
        assert said in browser.export(session.id, ALL, form, is_shared=False)
