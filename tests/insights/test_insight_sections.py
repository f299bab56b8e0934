"""Each section of Insights, from real repos and transcripts."""

import os
from datetime import UTC, date, datetime, timedelta

import known_history as known
import pytest

from pensieve.app.insights.asking import period_of
from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.sources.transcripts.record import Tokens

from chat import Chat
from support import git, write

WAIT = 60


def last(days):
    """0 is for all time."""
    return period_of(days, None, None)


def chat(home, folder, days_ago):
    return Chat(home, folder, (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()[:19])


def ready(app, *folders):
    for each in folders:
        app.choose(each, "on")
    app.inner.sync()
    return app.inner.insights


def test_forks_and_subagents_add_only_what_they_did_themselves(threads, home):
    parent = chat(home, "/code/shop", 3).turn("Fix the cart").turn("And the till").save()
    parent.fork().turn("Try it another way").save()
    helper = parent.subagent()
    helper.clock = parent.clock
    helper.user("Look around").reply("Nothing.", model="small").save()
    chat(home, "/code/shop", 200).turn("Long ago").save()
    insights = ready(threads)
    everywhere = insights.where(Caller("all"), None)
    assert insights.work.activity(everywhere, last(90), WAIT).total.sessions == {"claude-code": 2}
    spent = insights.work.tokens(everywhere, last(90))
    assert (spent.total, spent.silent) == (Tokens(40, 20), {})
    assert [(each.id, each.total.input) for each in spent.models] == [("m", 30), ("small", 10)]
    assert insights.work.tokens(everywhere, last(0)).total.input == 50


def test_an_agent_with_no_tokens_is_named(threads, home):
    chat(home, "/code/shop", 1).user("Is anybody there?").save()
    insights = ready(threads)
    spent = insights.work.tokens(insights.where(Caller("all"), None), last(90))
    assert (spent.agents, spent.silent) == ([], {"claude-code": 1})


def test_a_plain_folder_has_its_files_last_changes(app, home):
    notes = write(home / "notes", {"new.md": "kumquat", "old.md": "quince"})
    os.utime(notes / "old.md", (10**9, 10**9))
    insights = ready(app, notes)
    where = insights.where(Caller("all"), "notes")
    assert insights.work.activity(where, last(90), WAIT).total.files == 1
    assert insights.work.activity(where, last(0), WAIT).total.first == date.fromtimestamp(10**9)
    with pytest.raises(NotFoundError, match="not a git repo"):
        insights.code.gaps(where, None, WAIT)


@pytest.mark.slow
def test_a_known_history(threads, home):
    repo = known.make(home / "acme")
    asking = chat(home, repo, 2).turn("Why is spelling slow?", "Shall I add a cache?")
    asking.call("Write", file_path=str(repo / "cache.py"), content="cached = {}\n").result("ok")
    write(repo, {"cache.py": "cached = {}\n"})
    asking.save()
    insights = ready(threads, repo)
    where = insights.where(Caller("all"), "acme")

    counted = insights.work.activity(where, last(90), WAIT)
    # The bot's commit and the one that blame ignores are left out.
    assert (counted.total.your_commits, counted.total.other_commits) == (1, 6)
    assert counted.complete

    (project,) = insights.work.themes(where, last(90), WAIT).projects
    assert [(e.label, e.commits, e.sessions) for e in project.themes] == [("spelling", 1, 1)]
    assert [each.id for each in project.threads] == [f"s:claude-code:{asking.id}"]

    shipped = insights.code.shipped(where, WAIT).people
    commits = {each.name: each.commits for each in shipped}
    assert commits == {known.FIONA[0]: 2, known.PRIYA[0]: 2, known.MAYA[0]: 1, known.SAM[0]: 1}
    assert all(sum(each.weeks) == each.commits == len(each.latest) for each in shipped)

    top = insights.code.gaps(where, None, WAIT)
    assert [(e.area, e.ask[0].name) for e in top.areas] == [("src/billing", known.PRIYA[0])]
    inside = insights.code.gaps(where, top.tiles[0].path, WAIT)
    assert [each.name for each in inside.trail] == ["acme", "src"]
    assert [each.name for each in inside.tiles if each.gaps] == ["billing"]
    assert sum(each.lines for each in inside.tiles) == top.tiles[0].lines
    with pytest.raises(NotFoundError):
        insights.code.gaps(where, str(home / "elsewhere"), WAIT)


@pytest.mark.slow
def test_a_scope_hides_the_rest_and_a_fork_counts_once(app, home):
    shop, other = known.start(home / "a/shop"), known.start(home / "other")
    known.commit_as(shop, known.SAM, 5, {"api/a.py": "a = 1\n"}, "Open the api")
    known.commit_as(shop, known.MAYA, 4, {"web/b.py": "b = 1\n"}, "Hidden web work")
    known.commit_as(other, known.PRIYA, 3, {"c.py": "c = 1\n"}, "Hidden other work")
    git(home, "clone", "-q", shop, fork := home / "b/shop")
    git(shop, "remote", "add", "origin", "https://example.invalid/acme/shop")
    git(fork, "remote", "set-url", "origin", "https://example.invalid/me/shop")
    insights = ready(app, shop, fork, other)
    everywhere = insights.where(Caller("all"), None)
    assert insights.work.activity(everywhere, last(90), WAIT).total.other_commits == 3
    assert [each.commits for each in insights.code.shipped(everywhere, WAIT).people] == [1, 1, 1]
    with pytest.raises(InvalidRequestError, match="Say which repo"):
        insights.where(Caller("all"), "shop")

    app.configure(scopes={"api": [f"files/{shop}/api"]})
    for where in (insights.where(Caller("api"), each) for each in (None, "shop")):
        total = insights.work.activity(where, last(90), WAIT).total
        assert (total.other_commits, total.files) == (1, 1)
        told = [insights.work.themes(where, last(90), WAIT), insights.code.shipped(where, WAIT)]
        assert "Open the api" in str(told)
        assert "Hidden" not in str(told)
    with pytest.raises(OutOfScopeError):
        insights.where(Caller("api"), "other")


@pytest.mark.slow
def test_a_shallow_clone_and_an_empty_repo_say_so(app, home):
    whole, empty = known.start(home / "whole"), known.start(home / "empty")
    known.commit_as(whole, known.WALTER, 9, {"a.py": "a = 1\n"})
    known.commit_as(whole, known.SAM, 5, {"b.py": "b = 1\n"})
    git(home, "clone", "-q", "--depth=1", whole.as_uri(), shallow := home / "shallow")
    insights = ready(app, shallow, empty)
    where = insights.where(Caller("all"), None)
    work, code = insights.work, insights.code
    answers = [section(where, last(90), WAIT) for section in (work.activity, work.themes)]
    answers += [section(where, WAIT) for section in (code.footprint, code.unexplored, code.shipped)]
    for answer in [*answers, code.gaps(where, None, WAIT)]:
        assert (answer.complete, answer.pending) == (False, None)
        assert "shallow clone" in str(answer.notes)
        assert "no commits" in str(answer.notes)
