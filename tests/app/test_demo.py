import json
import os
import re
import signal
import socket
import time
from collections import Counter
from pathlib import Path

import msgspec
import psutil
import pytest

from pensieve.app.demo.maker import make_sample
from pensieve.app.demo.sample import Sample
from pensieve.app.demo.scenario import load_scenario
from pensieve.app.views import Caller
from pensieve.cli.demo import sample_environment
from pensieve.client.client import Client
from pensieve.core.errors import DaemonError, InvalidRequestError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder

from chat import Chat
from support import App, Cli, eventually, git, is_alive, write
from workshop import DAY, listed, snapshot

ALL = Caller("all")
RICH = "Retry failed webhooks with backoff"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The application on a sample in a temporary folder, with a `gh` that leaves a mark."""
    home, programs = (tmp_path_factory.mktemp(name).resolve() for name in ("sample", "bin"))
    write(programs, {"gh": f"#!/bin/sh\ntouch {home}/gh-was-run\n"})
    (programs / "gh").chmod(0o755)
    make_sample(home)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("PATH", str(programs), prepend=os.pathsep)
        application = App(home / ".pensieve")
        application.inner.sync()
        yield application
        application.close()


@pytest.fixture(scope="module")
def by_title(sample):
    return {each["title"]: each for each in listed(sample)}


@pytest.fixture
def start_demo(home, tmp_path):
    """Run the command for a user who has a session of their own."""
    Chat(home, home / "code").turn("My own prompt").save()
    command, started = Cli(home), []
    (temporary := tmp_path / "temporary").mkdir()
    command.environment |= {"TMPDIR": str(temporary), "CLAUDE_CONFIG_DIR": str(home / ".claude")}
    command.environment["PENSIEVE_HOME"] = str(home / ".pensieve")

    def start(*arguments):
        started.append(command.start("demo", *arguments, text=True, start_new_session=True))
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.communicate(timeout=60)


def test_the_sample_is_labelled_and_reads_cleanly(sample):
    status = sample.inner.status()
    assert sample.inner.is_sample
    assert (status.setup, status.problems) == ("developer", [])
    assert {each.agent: each.sessions for each in status.agents if each.sessions} == {
        "claude-code": 17,
        "codex": 4,
    }
    assert not any(each.unknown_records or each.malformed_lines for each in status.agents)
    assert not any(each.masked for each in status.agents)


def test_an_ordinary_data_folder_is_no_sample(app):
    assert not app.inner.is_sample


def test_every_state_is_shown(by_title):
    assert Counter(each["state"]["value"] for each in by_title.values()) == {
        "open": 7,
        "loose_ends": 4,
        "todo": 2,
        "thoughts": 2,
        "forgotten": 3,
        "complete": 4,
    }


@pytest.mark.parametrize("hour", [0, 12, 23])
def test_episodes_keep_their_order_and_their_states_at_any_time_of_day(hour):
    episodes = [episode for _, episode in load_scenario().episodes]

    def course(hour):
        now = time.mktime((2026, 6, 15, hour, 30, 0, 0, 0, -1))
        ages = sorted((now - each.start(now), each.title) for each in episodes)
        return [(title, age > 0, age > 3 * DAY) for age, title in ages]

    assert course(hour) == course(9)


def test_three_sessions_share_a_branch_unevenly(sample, by_title):
    threads = sample.inner.threads.cluster("bill-212-webhook-retries", ALL).threads
    shares = {each.cluster.share for each in threads}
    assert len(shares) == 3
    assert min(shares) > 0.1
    assert threads[0].cluster.holder == by_title[RICH]["id"]


def test_unfinished_work_of_every_kind_is_there(by_title):
    actions = {step["action"] for each in by_title.values() for step in each["steps"]}
    assert actions >= {"answer", "todo", "commit", "push", "open_pr", "fix_checks", "reconcile"}
    (folder,) = by_title["Try a one-page checkout"]["folders"]
    assert (folder["is_worktree"], folder["uncommitted_count"]) == (True, 2)
    (branch,) = by_title["Export invoices as CSV"]["branches"]
    assert (branch["ahead"], branch["behind"], branch["unpushed"]) == (2, 1, 1)


def test_pull_requests_come_without_gh(sample, by_title):
    pulls = [pull for each in by_title.values() for pull in each["pull_requests"]]
    assert {(each["state"], each["checks"], each["review"]) for each in pulls} >= {
        ("open", "passing", "approved"),
        ("open", "passing", "review_required"),
        ("open", "failing", "review_required"),
        ("merged", "passing", "approved"),
    }
    assert not (sample.data.parent / "gh-was-run").exists()


def test_tickets_join_threads_and_one_to_do_needs_a_repo(sample, by_title):
    assert by_title[RICH]["tickets"] == ["BILL-212"]
    assert sample.inner.starter.start_todo("OPS-38", ALL).project == "OPS"
    assert Path(sample.inner.settings.current().ticket_repos["BILL"]).name == "billing-api"


def test_no_agent_is_started(sample, by_title):
    launch = sample.inner.starter.launch(by_title[RICH]["id"], "resume", ALL, opens=True)
    assert launch.terminal is None
    assert "--resume" in launch.command


def test_threads_have_related_sessions_and_resources(sample, by_title):
    rich = sample.inner.threads.thread(by_title[RICH]["id"], ALL)
    assert {each.kind for each in rich.resources} >= {"page", "link", "file", "ticket", "pr"}
    assert {each.agent for each in rich.related} == {"claude-code", "codex"}
    cart = sample.inner.threads.thread(by_title["Keep the cart after a page reload"]["id"], ALL)
    assert [each.title for each in cart.related] == ["Apply discount codes in the cart"]


def test_the_rich_session_has_every_kind_of_turn(sample, by_title):
    session, subagent = by_title[RICH]["sessions"]
    assert sample.session(subagent).parent == session
    turns = msgspec.to_builtins(sample.inner.sessions.turns(session, ALL))["turns"]
    events = [event for turn in turns for event in turn["events"]]
    assert len(turns) >= 6
    assert {each["type"] for each in events} >= {"thinking", "todos", "commit"}
    assert [each["exit"] for each in events if each.get("text") == "pytest -q"] == [1, 0, 0]
    assert any("\n+    attempts: int = 0\n" in each.get("diff", "") for each in events)
    replies = "\n".join(each["text"] for each in events if each["type"] == "reply")
    assert all(mark in replies for mark in ("\n## ", "\n1. ", "\n|---", "```python"))


def test_the_commits_in_transcripts_are_in_the_repos(sample):
    details = [sample.session(each.id) for each in sample.sessions()]
    commits = [(each.cwd, commit) for each in details for commit in each.commits]
    assert len(commits) > 10
    for cwd, commit in commits:
        assert git(cwd, "log", "-1", "--format=%s", commit.sha) == commit.subject


def test_search_finds_code_notes_and_sessions_and_skips_secrets(sample):
    assert {hit.kind for hit in sample.search("webhook retry").hits} >= {"code", "doc", "session"}
    assert sample.titles("formatPrice")[0] == "src/price.ts"
    assert "src/price.ts" not in sample.titles("formatPrice", scope="billing")
    skipped = sample.source(sample.data.parent / "code/storefront").skipped
    assert skipped == {"secret": 1, "name_only": 1}


def test_the_team_has_a_leaver_whose_code_nobody_knows_and_its_bot_is_nobody(sample):
    people = sample.inner.people.network(ALL).people
    assert (len(people), people[0].name, people[-1].name) == (11, "Priya Fennel", "Walter Nutmeg")
    assert {"threads", "files", "reviewed_you", "direct"} <= {e.kind for e in people[0].reasons}
    gaps = sample.inner.knowledge.gaps(ALL).gaps
    assert {each.area for each in gaps} == {"billing/ledger", "billing/dunning", "mail"}
    assert len(sample.inner.people.profile("you", ALL).pull_requests) == 7


def test_links_lead_only_to_example_hosts(sample):
    home = sample.data.parent
    files = [home / ".pensieve/sample.json", *home.glob(".c*/**/*.jsonl")]
    hosts = {host for file in files for host in re.findall(r"https?://([\w.]+)", file.read_text())}
    assert {host.partition(".")[2] for host in hosts} == {"example.com"}


@pytest.mark.parametrize("name", ["notes.txt", ".pensieve/settings.json"])
def test_a_folder_with_other_files_is_refused(tmp_path, name):
    before = snapshot(write(tmp_path, {name: "mine"}))
    with pytest.raises(InvalidRequestError, match="new or empty folder"):
        make_sample(tmp_path)
    assert snapshot(tmp_path) == before


def test_an_earlier_sample_is_replaced_unless_it_is_running(tmp_path):
    write(tmp_path, {".pensieve/sample.json": "{}", "code/old/a.py": "", "screenshot.png": ""})
    lock = Lock(DataFolder(tmp_path / ".pensieve").daemon_lock)
    lock.acquire()
    with pytest.raises(InvalidRequestError, match="already running"):
        make_sample(tmp_path)
    lock.release()
    make_sample(tmp_path)
    assert sorted(os.listdir(tmp_path / "code")) == ["billing-api", "infra", "storefront"]
    assert (tmp_path / "screenshot.png").exists()


def test_a_damaged_sample_says_how_to_get_another(tmp_path):
    with pytest.raises(DaemonError, match="pensieve demo"):
        Sample.of(DataFolder(write(tmp_path, {"sample.json": "{"})))


def test_nothing_in_the_environment_leads_out_of_the_sample():
    names = "CODEX_HOME CLAUDE_CONFIG_DIR GIT_CONFIG_GLOBAL XDG_CONFIG_HOME GH_TOKEN PENSIEVE_HOME"
    theirs = dict.fromkeys([*names.split(), "HOME", "USERPROFILE", "APPDATA"], "/home/me")
    ours = sample_environment("/sample", theirs | {"PATH": "/bin"})
    assert "/home/me" not in ours.values()
    assert (ours["HOME"], ours["USERPROFILE"], ours["PATH"]) == ("/sample", "/sample", "/bin")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--data", "elsewhere"], "use --folder"),
        (["--folder", "."], "for your own data"),
        (["--folder", "~/.pensieve"], "for your own data"),
    ],
)
def test_the_command_keeps_out_of_the_users_own_folders(home, arguments, advice):
    done = Cli(home).run("demo", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert advice in done.stderr
    assert not list(home.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("send", "ending"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGHUP)],
)
def test_the_command_serves_only_the_sample_and_leaves_nothing(start_demo, home, send, ending):
    before, process = snapshot(home), start_demo("--json")
    ready = json.loads(process.stdout.readline())
    folder = Path(ready["folder"])
    assert ready["link"].startswith(ready["url"])
    client = Client(folder / ".pensieve")
    client.sync()
    titles = [each["title"] for each in client.sessions()["sessions"]]
    assert RICH in titles
    assert "My own prompt" not in titles
    family = psutil.Process(process.pid).children(recursive=True)
    assert ready["pid"] in [each.pid for each in family]

    send(process.pid, ending)
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (0, "")
    assert "Traceback" not in errors
    assert eventually(lambda: not any(map(is_alive, family)), 5)
    assert not list(folder.parent.iterdir())
    assert snapshot(home) == before


def test_stopping_while_the_sample_is_made_leaves_nothing(start_demo, tmp_path):
    process = start_demo("--json")
    eventually(lambda: list(tmp_path.glob("temporary/*/remotes")))
    process.terminate()
    assert process.communicate(timeout=60) == ("", "")
    assert not list((tmp_path / "temporary").iterdir())


@pytest.mark.slow
def test_a_named_folder_is_announced_and_kept(start_demo, tmp_path):
    process, said = start_demo("--no-open", "--folder", tmp_path / "kept"), ""
    while "It works once" not in said:
        said += process.stderr.readline()
        assert process.poll() is None, said
    assert "made up" in said
    assert str(tmp_path / "kept") in said
    process.terminate()
    assert process.wait(60) == 0
    assert (tmp_path / "kept/code/billing-api/README.md").exists()


@pytest.mark.slow
def test_a_taken_port_is_reported_and_nothing_is_left(start_demo, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = start_demo("--port", taken.getsockname()[1])
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert "is in use" in errors
    assert not list((tmp_path / "temporary").iterdir())
