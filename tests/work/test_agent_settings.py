"""An agent's `get_settings` and `update_settings` reveal no secret and start nothing."""

import json

import pytest

from pensieve.app.views import Caller
from pensieve.core.agent_settings import guard_of
from pensieve.core.errors import InvalidRequestError, OutOfScopeError
from pensieve.core.settings import Settings

from support import write
from work_support import session

OPEN = """mode setup_agents setup_sources session_folders repos folders disabled sweep_roots
sweep_depth max_repo_files sweep_seconds max_watches file_types chunk_chars max_chunks
search_by_meaning media model_idle_seconds scopes default_scope editor appearance
long_lived_branches ticket_repos off_map"""


def test_each_setting_is_guarded_or_known_to_be_harmless():
    assert {name for name in Settings.model_fields if not guard_of(name)} == set(OPEN.split())


@pytest.mark.parametrize(
    "change",
    [
        {"terminal": "/tmp/program"},
        {"engine_command": "sh -c true"},
        {"text_engine": "cli"},
        {"text_engine": " CLI "},
        {"engine_url": "http://127.0.0.1:9/v1"},
        {"engine_model": "someone/model"},
        {"engine_rate": 6000},
        {"engine_daily_jobs": 0},
        {"summary_sessions": 9000},
        {"search_model": "http://127.0.0.1:9/v1"},
        {"search_model": "/tmp/model"},
        {"release_repo": "https://example.invalid/repo"},
        {"github_hosts": ["example.invalid"]},
        {"check_for_updates": "yes"},
        {"exclude": []},
    ],
    ids=str,
)
def test_an_agent_is_refused_and_nothing_changes(shared_app, change):
    with pytest.raises(OutOfScopeError, match="Only the user"):
        shared_app.inner.management.update_settings_for_agent({"editor": "zed", **change})
    assert shared_app.inner.settings.current() == Settings()


def test_an_agent_may_tighten_and_may_not_loosen_by_a_reset(app):
    update = app.inner.management.update_settings_for_agent
    shown = json.loads(update({"pull_requests": False, "exclude_files": ["*.x"], "editor": "zed"}))
    assert (shown["pull_requests"], shown["exclude_files"]) == (False, ["*.x"])
    for name in ("pull_requests", "exclude_files"):
        with pytest.raises(OutOfScopeError):
            update({name: None})
    with pytest.raises(InvalidRequestError, match="no setting"):
        update({"future": 1})


def test_an_agent_cannot_wake_an_embeddings_server(app):
    app.configure(search_model="http://127.0.0.1:9/v1")
    for change in ({"search_by_meaning": True}, {"mode": "developer"}):
        with pytest.raises(OutOfScopeError):
            app.inner.management.update_settings_for_agent(change)


def test_secrets_are_not_shown_and_survive_a_round_trip(app):
    mine = {
        "release_repo": "https://me:hunter2@example.invalid/repo",
        "search_model": "http://127.0.0.1:9/v1?code=hunter2",
        "engine_url": "http://127.0.0.1:9/v1?code=hunter2",
        "engine_command": "llm -k hunter2",
    }
    (app.data / "settings.json").write_text(json.dumps({**mine, "future": "hunter2"}))
    shown = app.inner.management.settings_for_agent()
    assert "hunter2" not in shown
    assert app.inner.management.update_settings_for_agent(json.loads(shown)) == shown
    assert app.inner.settings.current().model_dump(include=set(mine)) == mine


EMBEDDINGS = {"search_model": "http://127.0.0.1:9/v1", "search_by_meaning": "on"}


@pytest.mark.parametrize(
    "sender",
    [{"text_engine": "cli", "engine_command": "false"}, EMBEDDINGS],
    ids=["cli", "vectors"],
)
def test_an_agent_cannot_have_more_sessions_sent_away(threads, home, sender):
    management, old = threads.inner.management, session(home / "old").path.parents[1]
    update = management.update_settings_for_agent
    agents = ["agents/claude", "agents/codex"]
    threads.configure(mode="threads", disabled=["agents/codex"], setup_agents=agents, **sender)
    before = threads.inner.settings.current()
    for attempt in (
        lambda: update({"disabled": []}),
        lambda: update({"setup_agents": None}),
        lambda: update({"session_folders": {"claude": [str(old)]}}),
        lambda: update({"mode": None}),
        lambda: management.switch_agent("agents/codex", on=True, by_agent=True),
        lambda: management.switch_agent("agents", on=True, by_agent=True),
        lambda: management.choose(str(old), "on", Caller("all"), by_agent=True),
    ):
        with pytest.raises(OutOfScopeError, match="Only the user"):
            attempt()
    assert threads.inner.settings.current() == before
    management.switch_agent("agents/claude", on=True, by_agent=True)
    update({"disabled": ["agents"]})
    management.switch_agent("agents/codex", on=True)
    update({"text_engine": "agent", "search_by_meaning": "off"})
    assert json.loads(update({"disabled": []}))["disabled"] == []


def test_an_agent_cannot_have_files_that_are_off_sent_away(app, home):
    management, notes = app.inner.management, write(home / "notes", {"a.md": "a"})
    app.choose(notes, "on")
    app.choose(notes, "skipped")
    app.configure(disabled=["repos"], file_types={"csv": {"index": "off"}}, **EMBEDDINGS)
    for attempt in (
        lambda: management.update_settings_for_agent({"disabled": None}),
        lambda: management.set_file_type(".CSV", "content", by_agent=True),
        lambda: management.choose(str(notes), "on", Caller("all"), by_agent=True),
    ):
        with pytest.raises(OutOfScopeError, match="Only the user"):
            attempt()
    management.set_file_type("md", "off", by_agent=True)
