import shutil
import sqlite3
from contextlib import closing

import pytest

from pensieve.core.errors import InvalidRequestError, NotFoundError

from chat import Chat, stored_bytes
from rig.record import FIXTURES
from support import App, make_repo, write


@pytest.fixture
def places(home):
    big = {f"{number}.py": "kumquat = 1" for number in range(3)}
    used = make_repo(home / "a/b/c/d/e/used", big)
    write(home / "Documents", {"plan.md": "kumquat"})
    Chat(home, used).turn("kumquat").save()
    return used, make_repo(home / "small", {"s.py": "kumquat = 1"}), make_repo(home / "big", big)


def sources_found(app):
    app.inner.sync()
    return {hit.source.rpartition("/")[2] for hit in app.search("kumquat", limit=20).hits}


def test_nothing_is_read_before_setup_and_a_scan_keeps_nothing(app, home, places):
    app.configure(max_repo_files=2)
    found = [
        (c.name, c.files, c.recommended, c.sessions) for c in app.inner.setup.scan().candidates
    ]
    assert found == [
        ("Claude Code", 1, True, 0),
        ("used", 3, True, 1),
        ("big", 3, False, 0),
        ("small", 1, True, 0),
        ("Documents", 1, True, 0),
    ]
    assert sources_found(app) == set()
    assert "setup" in app.search("kind:session").notes[0]
    assert b"kumquat" not in stored_bytes(app.data)


def test_the_two_modes(app, places):
    app.configure(max_repo_files=2)
    app.inner.setup.start("threads")
    assert sources_found(app) == {"claude"}
    app.inner.setup.start("developer", ["recommended"])
    assert sources_found(app) == {"claude", "used", "small", "Documents"}
    app.inner.setup.start("developer", [f"repos/{places[2]}", "agents/codex"])
    assert sources_found(app) == {"big"}
    app.search("kumquat", places[1])
    app.inner.setup.start("threads")
    assert sources_found(app) == {"claude", "small"}


def test_what_is_disabled_stays_off_unless_it_is_named(app, places):
    app.configure(disabled=["agents", "files/~/Documents", "repos/discover"])
    assert app.inner.setup.start("developer", ["recommended"]).off == ["agents/claude"]
    assert sources_found(app) == set()
    app.inner.setup.start("developer", ["agents/claude", "~/Documents"])
    assert sources_found(app) == {"claude", "Documents"}
    app.inner.setup.switch("agents/claude", on=False)
    assert sources_found(app) == {"Documents"}


def test_choosing_a_source_takes_back_its_removal(app, places):
    app.choose(places[1], "on")
    app.choose(places[1], "removed")
    app.inner.setup.start("developer", [str(places[1])])
    assert sources_found(app) == {"small"}


@pytest.mark.parametrize("word", ["agents/nobody", "repos//not/there", "banana"])
def test_a_wrong_word_changes_nothing(app, word):
    with pytest.raises((InvalidRequestError, NotFoundError), match=word.split("/")[-1]):
        app.inner.setup.start("developer", ["agents/claude", word])
    assert app.inner.status().setup is None


def test_media_are_switched_on_by_name_in_developer_mode_only(app):
    with pytest.raises(InvalidRequestError, match="images"):
        app.inner.setup.start("threads", ["images"])
    app.inner.setup.start("developer", ["agents/claude", "Images", "audio"])
    assert app.inner.settings.current().media == ["images", "audio"]


def test_a_folder_moved_by_a_variable_is_remembered(app, home, monkeypatch):
    chat = Chat(home / "work").turn("kumquat").save()
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CONFIG_DIR", str(home / "work/.claude"))
        app.inner.setup.start("threads")
    app.restart()
    assert app.session(chat.turn("lychee").save().id).prompts == ["kumquat", "lychee"]


@pytest.mark.parametrize(
    ("recorded", "agent"),
    [
        ("claude-code/home/.claude/projects", "claude-code"),
        ("codex/home/.codex/sessions", "codex"),
        ("gemini/home/.gemini/tmp", "gemini-cli"),
        ("qwen/home/.qwen/projects", "qwen-code"),
        ("pi/home/.pi/agent/sessions", "pi"),
    ],
)
def test_a_named_folder_of_transcripts_is_read_as_sessions(app, home, recorded, agent):
    shutil.copytree(FIXTURES / recorded, home / "from-laptop")
    assert app.choose(home / "from-laptop", "on").agent.agent == agent
    assert {each.agent for each in app.sessions()} == {agent}
    assert not app.choose(home / "from-laptop", "removed").indexed
    assert app.sessions() == []


def test_other_json_lines_are_a_plain_folder(app, home):
    folder = write(home / "data", {"a.jsonl": '{"type": "user", "cwd": "/"}\n'})
    assert app.choose(folder, "on").source.kind == "folder"


def test_a_database_of_the_first_format_opens_whole(home):
    repo = make_repo(home / "shop", {"a.py": "kumquat"})
    (home / "data").mkdir()
    with closing(sqlite3.connect(home / "data/pensieve.db")) as database:
        database.executescript(f"""
            CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY);
            INSERT INTO alembic_version VALUES ('0001');
            CREATE TABLE source_choices (
                path TEXT NOT NULL PRIMARY KEY, choice TEXT NOT NULL,
                first_chosen_at DATETIME NOT NULL
            );
            INSERT INTO source_choices VALUES ('{repo}', 'on', '2026-12-25 10:00:00.000000');""")
    with closing(App(home / "data")) as app:
        app.inner.setup.start("threads")
        Chat(home).turn("kumquat").save()
        assert sources_found(app) == {"claude", "shop"}
