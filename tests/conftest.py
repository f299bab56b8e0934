import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from pensieve.app.commons import Commons, Hosting
from pensieve.core.database import open_database
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile

from databases import running_postgres
from support import App, Cli, home_variables
from team_server import TeamServer

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


_REDIRECTING = (
    "PENSIEVE_",
    "XDG_",
    "CLAUDE_",
    "CODEX_",
    "GEMINI_",
    "QWEN_",
    "PI_CODING_",
    "GH_",
    "GITHUB_",
    "TMUX",
    "DISPLAY",
    "WAYLAND_",
)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow tests")


def pytest_configure():
    # Under nohup or `&` these are ignored. Children inherit that, but not a handler.
    for each in signal.Signals:
        if (
            each.name in ("SIGHUP", "SIGINT", "SIGQUIT")
            and signal.getsignal(each) is signal.SIG_IGN
        ):
            signal.signal(each, lambda *_: None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("runs with --slow")


@pytest.fixture(scope="session", autouse=True)
def _scratch_environment(tmp_path_factory):
    """No test sees the user's home, settings or git config."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if (name.startswith(_REDIRECTING) and name != "PENSIEVE_RIG") or (
                name.startswith("GIT_") and "SSL" not in name
            ):
                patch.delenv(name)
        for name, value in home_variables(tmp_path_factory.mktemp("home")).items():
            patch.setenv(name, value)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "home").mkdir()
    for name, value in home_variables(folder).items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def app(home):
    application = App(home / ".pensieve")
    yield application
    application.close()


@pytest.fixture
def threads(app):
    """The application, set up in Threads mode."""
    app.inner.setup.start("threads")
    return app


@pytest.fixture(scope="module")
def shared_app(tmp_path_factory):
    """For the tests of one module that change nothing."""
    application = App(tmp_path_factory.mktemp("data"))
    yield application
    application.close()


@pytest.fixture
def cli(home):
    command = Cli(home)
    yield command
    command.run("stop")


@pytest.fixture(scope="module")
def shared_cli(tmp_path_factory):
    command = Cli(tmp_path_factory.mktemp("home").resolve())
    yield command
    command.run("stop")


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database_place(request, tmp_path):
    """An empty database: a test that uses this runs on each kind."""
    if request.param == "sqlite":
        yield str(tmp_path / "pensieve.db")
    else:
        with request.getfixturevalue("postgres").database() as url:
            yield url


@pytest.fixture
def database(database_place):
    engine = open_database(database_place)
    yield engine
    engine.dispose()


@pytest.fixture
def commons(database, tmp_path):
    """Accounts, memory and the workspace in this process, as a team's server has them."""
    (data := DataFolder(tmp_path / "server")).create()
    built = Commons(data, database, SettingsFile(data.settings), Hosting(is_team=True))
    built.start()
    yield built
    built.close()


@pytest.fixture
def team(database_place, tmp_path):
    with TeamServer(tmp_path / "team", database_place) as server:
        yield server


@pytest.fixture
def github(monkeypatch):
    # It needs Unix sockets, and this file is loaded on Windows too.
    from fake_github import GitHub

    fake = GitHub(monkeypatch)
    yield fake
    fake.close()
