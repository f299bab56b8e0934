"""The real gh, against a fake GitHub."""

import shutil

import pytest

from pensieve.sources.github import github_repo
from pensieve.threads.polling import Poll, poll

from fake_github import check_run, commit_status
from workshop import GITHUB, Shop, actions_of, iso, state_of, thread_of

REPO = "github.com/team/shop"


@pytest.fixture
def shop(github, home):
    return Shop(home, url=GITHUB)


def pushed(shop):
    return shop.session(branch="cart").write("cart.py").commit().push()


def end(pull, shop, state="MERGED"):
    pull |= {"state": state, "closedAt": iso(shop.clock + 60)}


def test_from_no_pull_request_to_a_merged_one(threads, shop, github):
    session = pushed(shop).end()
    assert actions_of(threads, session) == ["open_pr", "merge"]
    checks = [check_run("unit", "FAILURE"), commit_status("lint", "SUCCESS")]
    pull = github.open(
        "cart", session.sha, checks, isDraft=True, reviewDecision="CHANGES_REQUESTED"
    )
    threads.inner.sync()
    (shown,) = thread_of(threads, session)["pull_requests"]
    assert (shown["checks"], shown["failing"], shown["review"]) == (
        "failing",
        ["unit"],
        "changes_requested",
    )
    assert actions_of(threads, session) == ["fix_checks", "ready", "address_review", "merge"]
    github.pulls.clear()
    pull = github.open(
        "cart", session.sha, [check_run("unit", None)], reviewDecision="REVIEW_REQUIRED"
    )
    threads.inner.sync()
    steps = thread_of(threads, session)["steps"]
    assert [(s["action"], s["who"]) for s in steps] == [
        ("wait_checks", "tracker"),
        ("review", "you"),
        ("merge", "you"),
    ]
    end(pull, shop)
    threads.inner.sync()
    assert thread_of(threads, session)["state"] == {
        "value": "complete",
        "why": "#1 was merged.",
        "set_by": "auto",
    }
    asked = len(github.requests)
    threads.inner.sync()
    assert len(github.requests) == asked


@pytest.mark.parametrize("state", ["MERGED", "CLOSED"])
def test_an_ended_pull_request_closes_only_what_it_had(threads, shop, github, state):
    session = pushed(shop)
    end(github.open("cart", session.sha), shop, state)
    session.write("late.py").commit().end()
    assert "commits that #1" in thread_of(threads, session)["state"]["why"]
    shop.git("switch", "main")
    shop.git("branch", "-D", "cart")
    assert state_of(threads, session) == "open"
    github.pulls[0]["headRefOid"] = session.sha
    threads.inner.sync()
    assert state_of(threads, session) == "complete"


def test_a_head_that_was_never_fetched(threads, shop, github):
    session = pushed(shop).end()
    end(github.open("cart", "a" * 40), shop)
    unpushed = shop.session(branch="other").write("b.py").commit().end()
    end(github.open("other", "b" * 40), shop)
    assert (state_of(threads, session), state_of(threads, unpushed)) == ("complete", "open")


def test_a_strangers_fork_and_an_earlier_use_of_the_name_are_not_ours(threads, shop, github):
    session = pushed(shop).end()
    github.open("cart", "a" * 40, state="MERGED", closedAt="2021-01-01T00:00:00Z")
    fork = {"isCrossRepository": True, "headRepositoryOwner": {"login": "stranger"}}
    end(github.open("cart", "b" * 40, **fork), shop)
    thread = thread_of(threads, session)
    assert (thread["state"]["value"], thread["pull_requests"]) == ("open", [])


def test_only_a_pull_request_that_the_session_made_is_joined_by_its_link(threads, shop, github):
    made, read = (github.open(name, "a" * 40) for name in ("elsewhere", "theirs"))
    session = shop.session().write("a.py").commit()
    session.chat.run("gh pr view 2", read["url"]).run("gh pr create --fill", made["url"])
    assert [each["number"] for each in thread_of(threads, session.end())["pull_requests"]] == [1]


def test_an_open_pull_request_holds_work_that_landed_another_way(threads, shop, github):
    session = pushed(shop)
    github.open("cart", session.sha)
    shop.merge("cart", "cherry-pick")
    assert actions_of(threads, session.end()) == ["close_pr"]


def test_a_merged_pull_request_closes_work_whose_clone_is_gone(threads, shop, github):
    session = pushed(shop).end()
    assert state_of(threads, session) == "open"
    shutil.rmtree(shop.root)
    end(github.open("cart", session.sha), shop)
    threads.inner.sync()
    assert thread_of(threads, session)["state"]["why"] == "#1 was merged."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "reason"),
    [("401", "HTTP 401"), ("signed out", "not signed in"), ("missing", "not installed")],
)
def test_a_failing_gh_is_unknown_and_closes_nothing(
    threads, shop, github, monkeypatch, tmp_path, fault, reason
):
    session = pushed(shop).end()
    pull = github.open("cart", session.sha)
    assert thread_of(threads, session)["pull_requests_status"] == "known"
    end(pull, shop)
    if fault == "401":
        github.status = 401
    elif fault == "signed out":
        monkeypatch.delenv("GH_TOKEN")
    else:
        (tmp_path / "git").symlink_to(shutil.which("git"))
        monkeypatch.setenv("PATH", str(tmp_path))
    threads.inner.sync()
    thread = thread_of(threads, session)
    assert (thread["state"]["value"], thread["pull_requests_status"]) == ("open", "unknown")
    assert thread["pull_requests"][0]["state"] == "unknown"
    assert reason in thread["outdated"][0]
    shop.merge("cart")
    assert state_of(threads, session) == "complete"


def test_one_call_serves_every_thread_of_a_repo_and_lists_make_none(threads, shop, github):
    sessions = [
        shop.session(at=shop.worktree(f"b{n}")).write("a.py").commit().end() for n in range(3)
    ]
    assert [state_of(threads, each) for each in sessions] == ["open"] * 3
    assert [each["variables"]["repo"] for each in github.requests] == ["shop"]
    threads.configure(pull_requests=False)
    threads.inner.sync()
    assert (len(github.requests), thread_of(threads, sessions[0])["pull_requests_status"]) == (
        1,
        "none",
    )


def test_the_schedule_backs_off_and_tries_without_checks(github):
    github.open("cart", "a" * 40)
    github.status, last, pauses = 500, Poll(), []
    for now in range(7):
        last = poll(REPO, last, {"cart"}, now)
        pauses.append(last.due(is_live=True) - now)
    assert pauses == [120, 240, 480, 960, 1920, 3600, 3600]
    github.status, github.times_out_on_checks = 200, True
    last = poll(REPO, last, {"cart"}, 10)
    assert (last.pulls.problem, last.pulls.known[0].checks) == ("", "unknown")
    assert (last.due(is_live=True), last.due(is_live=False)) == (70, 10 + 86_400)


def test_a_branch_older_than_the_latest_200_is_asked_for_by_name(github):
    ours = github.open("cart", "a" * 40)
    for number in range(230):
        github.open(f"other{number}", "b" * 40, state="MERGED")
    first = poll(REPO, Poll(), {"cart", "new"}, 0)
    asked = [each["variables"].get("headBranch") for each in github.requests]
    assert sorted(asked, key=str) == [None, None, "cart", "new"]
    assert {"cart", "new"} <= first.pulls.looked_up
    ours["state"] = "MERGED"
    assert poll(REPO, first, {"cart", "new"}, 60).pulls.known[-1].state == "merged"


@pytest.mark.parametrize(
    ("url", "repo"),
    [
        ("git@github.com:Team/Shop.git", REPO),
        ("https://user:token@github.com/team/shop", REPO),
        ("git@github.com-work:team/shop.git", REPO),
        ("https://git.corp.example/team/shop", "git.corp.example/team/shop"),
        ("https://github.com.example.org/team/shop", ""),
        ("https://gitlab.example/team/shop", ""),
        ("https://github.com/--flag/shop", ""),
        ("/srv/shop.git", ""),
    ],
)
def test_only_known_hosts_are_asked(url, repo):
    assert github_repo([url], ["git.corp.example"]) == repo
