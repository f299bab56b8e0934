"""The jobs that name topics and write about themes and teammates: when, from what, and for whom."""

import time
from datetime import date, timedelta

import known_history as known
import pytest

from pensieve.app.insights import kinds
from pensieve.app.insights.asking import period_of
from pensieve.app.map.records import Topic
from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, OutOfScopeError
from pensieve.insights import drift

from chat import Chat, stored_bytes
from subjects import unpacked
from support import eventually
from work_support import ALL, FakeChat, pending, settled

pytestmark = pytest.mark.slow

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
YESTERDAY = str(date.today() - timedelta(days=1))
QUARTER = period_of(90, None, None)


def ship(repo, *subjects, who=known.SAM):
    for subject in subjects:
        name = "".join(filter(str.isalpha, subject.lower()))[:20]
        known.commit_as(
            repo, who, 2, {f"{name}.py": known.functions("send_webhook", name)}, subject
        )


@pytest.fixture
def shop(app, home):
    repo = known.start(home / "shop")
    ship(repo, "Sign webhooks", "Retry webhooks", f"Drop {TOKEN}", "Log webhooks", "Park webhooks")
    app.configure(mode="developer", search_by_meaning="off", setup_agents=["agents/claude-code"])
    app.choose(repo, "on")
    app.inner.sync()
    return repo


@pytest.fixture
def topic(app, shop):
    (found,) = app.inner.topics.of(ALL, wait=120)
    assert found.words


def jobs(app, caller=ALL):
    return {job.kind: job for job in pending(app, caller).jobs}


def write(app, kind, text, caller=ALL):
    assert app.inner.work.desk.submit(jobs(app)[kind].id, text, caller, "a model").accepted


def shown(app, caller=ALL):
    insights = app.inner.insights
    where = insights.where(caller, None)
    themes = [each.written for each in insights.work.themes(where, QUARTER, 60).projects]
    people = insights.code.shipped(where, 60).people
    return [*filter(None, themes), *(text for each in people for text in each.written.values())]


def test_prompts_quote_masked_facts_and_name_nobody(app, shop, topic):
    prompts = {kind: job.prompt for kind, job in jobs(app).items()}
    assert prompts.keys() == {"topic_name", "themes", "shipped"}
    assert "> commit: Drop [REDACTED:token]" in prompts["shipped"]
    assert "> file: signwebhooks.py" in prompts["topic_name"]
    for secret in (TOKEN, "Lindqvist", "acme.dev", str(shop.parent)):
        assert secret not in str(prompts)


def test_answers_are_shown_as_a_models_and_a_long_name_is_refused(app, topic):
    with pytest.raises(InvalidRequestError, match="at most 6 words"):
        write(app, "topic_name", "I think that a good name for this would be webhooks")
    write(app, "topic_name", '**"Webhook sending"**.')
    write(app, "themes", "Mostly webhooks.")
    write(app, "shipped", "Safer webhooks.")
    app.restart()
    assert [(each.text, each.author, each.is_outdated) for each in shown(app)] == [
        ("Mostly webhooks.", "a model", False),
        ("Safer webhooks.", "a model", False),
    ]
    insights = app.inner.insights
    (bar,) = insights.work.topics(insights.where(ALL, None), QUARTER, 60).topics
    assert (bar.label, bar.named_by, bar.touched) == ("Webhook sending", "a model", 5)
    app.inner.map.update(120)
    (named,) = unpacked(app.inner.map.points(ALL, with_history=False))[0]["topics"].values()
    assert (named["label"], named["is_written"]) == ("Webhook sending", True)
    assert jobs(app) == {}


def test_a_text_is_asked_again_only_after_real_change_and_a_rest(app, shop, monkeypatch):
    write(app, "shipped", "Safer webhooks.")
    ship(shop, "Tidy webhooks")
    with monkeypatch.context() as restless:
        restless.setattr(drift, "REST_SECONDS", 0)
        assert ("shipped" in jobs(app), shown(app)[0].is_outdated) == (False, False)
    ship(shop, "Add invoices", "Void invoices")
    assert ("shipped" in jobs(app), shown(app)[0].is_outdated) == (False, True)
    tomorrow = time.time() + drift.REST_SECONDS + 1
    monkeypatch.setattr("pensieve.app.work.desk.time.time", lambda: tomorrow)
    assert "Void invoices" in jobs(app)["shipped"].prompt
    assert shown(app)[0].text == "Safer webhooks."


def test_only_who_sees_a_whole_repo_sees_its_jobs_and_texts(app, shop):
    (shop / "api").mkdir()
    known.commit_as(shop, known.SAM, 1, {"api/a.py": "a = 1\n"}, "Open the api")
    app.configure(scopes={"api": [f"files/{shop}/api"], "shop": [f"repos/{shop}"]})
    assert jobs(app, Caller("api")) == {}
    with pytest.raises(OutOfScopeError):
        write(app, "themes", "Webhooks.", Caller("api"))
    write(app, "themes", "Webhooks.", Caller("shop"))
    write(app, "shipped", "Webhooks.", Caller("shop"))
    assert (len(shown(app, Caller("shop"))), shown(app, Caller("api"))) == (2, [])


def test_forgetting_deletes_the_texts_and_keeps_it_out_of_the_next(app, shop, home):
    session = Chat(home, shop, YESTERDAY).turn("Plan the kumquat launch").save()
    app.inner.sync()
    assert "> session: Plan the kumquat launch" in jobs(app)["themes"].prompt
    write(app, "themes", "A citrus is coming.")
    app.inner.forgetting.session(session.id)
    assert (shown(app), b"citrus" in stored_bytes(app.data)) == ([], False)
    app.inner.forgetting.text("Park webhooks")
    app.inner.sync()
    everything = app.inner.insights.where(ALL, None)
    told = [
        jobs(app)["themes"].prompt,
        app.inner.insights.work.themes(everything, QUARTER, 60),
        app.inner.insights.code.shipped(everything, 60),
    ]
    assert all("[forgotten]" in str(each) for each in told)
    assert not any(word in str(told) for word in ("kumquat", "Park webhooks"))


def test_the_settings_and_the_limits_bound_the_jobs(app, shop, home, monkeypatch):
    Chat(home, shop, YESTERDAY).turn("Plan the kumquat launch").save()
    monkeypatch.setattr(kinds, "MOST_TEAMMATES", 1)
    ship(shop, "Add labels", "Print labels", "Track parcels", who=known.MAYA)
    app.configure(summary_sessions=0)
    app.inner.sync()
    prompts = [job.prompt for job in pending(app).jobs if job.kind == "shipped"]
    assert ["Sign webhooks" in each for each in prompts] == [True]
    assert "kumquat" not in jobs(app)["themes"].prompt
    app.configure(written_insights=False)
    assert jobs(app) == {}
    app.configure(written_insights=None, mode="threads")
    assert jobs(app) == {}


def test_a_topic_with_collected_items_or_barred_sessions_is_not_named(app, shop, monkeypatch):
    files = tuple(str(shop / name) for name in "abc")
    topics = [
        Topic("1", "", ("plain",), str(shop), files, (), (), ()),
        Topic("2", "", ("whispered",), str(shop), files, (), ("slack:dm",), ()),
        Topic("3", "", ("typed",), str(shop), files, ("a-session",), (), ()),
    ]
    monkeypatch.setattr(app.inner.topics, "of", lambda *_, **__: topics)

    def named():
        prompts = str([job.prompt for job in pending(app).jobs])
        return [each.words[0] for each in topics if f"key word: {each.words[0]}" in prompts]

    assert named() == ["plain", "typed"]
    app.configure(summary_sessions=0)
    assert named() == ["plain"]


def test_an_engine_chosen_for_summaries_gets_no_insight_until_allowed(app, topic):
    def privacy():
        return next(e for e in app.inner.about().connections if e.setting == "text_engine").sends

    with FakeChat() as server:
        app.configure(text_engine="server", engine_url=server.url, engine_rate=6000)
        app.inner.work.use("server")
        app.inner.work.run()
        assert (settled(app).waiting, server.requests) == (0, [])
        assert "everyone's commits" not in privacy()
        app.inner.work.use("agent")
        app.inner.work.use("server")
        eventually(lambda: settled(app).answered == 3)
        assert len(server.requests) == 3
        assert "everyone's commits" in privacy()
