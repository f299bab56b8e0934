"""The client against a server on stdio that hangs, dies and floods."""

import json
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

import psutil
import pytest

from pensieve.core.web import seconds_from
from pensieve.mcp_client.client import connect
from pensieve.mcp_client.failures import of_tool
from pensieve.mcp_client.records import Limits, Server, ServerError
from pensieve.mcp_client.secrets import masked, shown

ODD = (sys.executable, "-I", str(Path(__file__).with_name("odd_server.py")))


def failure_of(session, name, **arguments):
    with pytest.raises(ServerError) as caught:
        session.call(name, arguments)
    return caught.value


def have_ended(pids):
    def is_running(process):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return not any(map(is_running, psutil.wait_procs(pids, 30)[1]))


def test_lists_every_page_and_calls_with_only_the_given_environment(monkeypatch):
    monkeypatch.setenv("SOMEBODY_ELSES_KEY", "x")
    given = {"SITE": "https://example.test", "API_TOKEN": "a-long-enough-token"}
    with connect(Server(command=ODD, environment=given)) as session:
        tools = {each.name: each for each in session.tools()}
        echo, variables = session.call("get_echo", {"a": "é\n"}), session.call("list_variables", {})
        throttled = failure_of(session, "fail", saying="HTTP 429, retry after 17 seconds")
        refused = failure_of(session, "fail", saying="401 Unauthorized: a-long-enough-token")
        missing = failure_of(session, "fail", saying="No issue ABC-429 or ABC-401")
    assert list(tools) == ["get_echo", "list_variables", "create_issue", "get_risky"]
    assert tools["get_risky"].destructive_hint
    assert echo.structured == json.loads(echo.text) == {"a": "é\n"}
    assert variables.structured["SITE"] == "https://example.test"
    assert "SOMEBODY_ELSES_KEY" not in variables.structured
    assert "a-long-enough-token" not in f"{variables}{refused}"
    assert (throttled.trouble, throttled.retry_after) == ("rate_limited", 17)
    assert (refused.trouble, missing.trouble) == ("sign_in", "tool_failed")


def test_a_server_that_has_no_handshake_is_reached_too():
    with connect(Server(command=(*ODD, "--newest"))) as session:
        assert len(session.tools()) == 4


def test_a_death_shows_the_last_words_without_the_secrets():
    server = Server(command=(*ODD, "--key=in-an-argument"), environment={"API_TOKEN": "hunter2"})
    with connect(server) as session:
        error = failure_of(session, "die")
        assert failure_of(session, "get_echo").trouble == "died"
    assert error.trouble == "died"
    assert "exit status 3" in str(error)
    assert "refused $API_TOKEN" in str(error)
    assert "in-an-argument" not in str(error)


@pytest.mark.parametrize(
    ("command", "trouble", "words"),
    [
        (("no-such-program-here",), "unreachable", "not installed"),
        ((sys.executable, "-Ic", "raise SystemExit('bad config')"), "died", "bad config"),
        ((*ODD, "--loop"), "flooded", "does not end"),
    ],
)
def test_a_server_that_never_gets_going(command, trouble, words):
    with (
        pytest.raises(ServerError, match=words) as caught,
        connect(Server(command=command)) as line,
    ):
        line.tools()
    assert caught.value.trouble == trouble


@pytest.mark.slow
@pytest.mark.parametrize(
    "how",
    [
        {"with": "x"},
        {"with": "y\n"},
        {"with": '{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}\n'},
        {"with": "noise ", "stderr": True},
    ],
)
def test_a_flood_is_cut_off(how):
    limits = Limits(reply_bytes=1_000_000, reply_messages=500)
    with connect(Server(command=ODD), limits=limits) as session:
        assert failure_of(session, "flood", **how).trouble == "flooded"


@pytest.mark.slow
def test_a_silent_server_is_hung_at_its_start():
    silent = Server(command=(sys.executable, "-Ic", "import time; time.sleep(600)"))
    with pytest.raises(ServerError) as caught, connect(silent, limits=Limits(start_seconds=0.3)):
        pass
    assert caught.value.trouble == "hung"


@pytest.mark.slow
def test_a_hung_server_and_its_detached_child_are_ended():
    with connect(Server(command=ODD), limits=Limits(call_seconds=2)) as session:
        family = [psutil.Process(int(pid)) for pid in session.call("breed", {}).text.split()]
        assert "banner" not in str(hung := failure_of(session, "hang"))
    assert hung.trouble == "hung"
    assert not any(each.is_running() for each in family)


@pytest.mark.slow
def test_a_server_that_waits_out_a_rate_limit_is_not_called_hung():
    with connect(Server(command=ODD), limits=Limits(call_seconds=2)) as session:
        error = failure_of(session, "stall", saying="Got 429, retry in 90 seconds")
    assert (error.trouble, error.retry_after) == ("rate_limited", 90)


@pytest.mark.slow
def test_another_thread_can_end_a_call():
    interrupt, reason = Future(), ServerError("unreachable", "It was switched off.")
    with connect(Server(command=ODD), interrupt=interrupt) as session:
        threading.Timer(0.1, interrupt.set_result, [reason]).start()
        assert failure_of(session, "hang") is reason


@pytest.mark.slow
def test_nothing_outlives_a_killed_client():
    script = f"""
from pensieve.mcp_client.client import Server, connect
with connect(Server(command={ODD!r})) as session:
    print(session.call("breed", {{}}).text, flush=True)
    session.call("hang", {{}})
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as client:
        assert client.stdout.readline()
        family = psutil.Process(client.pid).children(recursive=True)
        client.kill()
    assert len(family) == 3
    assert have_ended(family)


@pytest.mark.parametrize(
    ("server", "expected"),
    [
        (Server("https://mcp.linear.app/mcp"), "https://mcp.linear.app/mcp"),
        (Server("https://me:S3cret@h.test/v1/sse?key=S3cret"), "https://h.test/v1/sse?…"),
        (Server("https://h.test/api/s/S3cret/mcp"), "https://h.test/api/s/…/mcp"),
        (Server(command=("npx", "-y", "@a/b@1.2", "S3cret")), "npx @a/b@1.2 …"),
        (Server(command=("npx", "--token", "S3cret", "b")), "npx …"),
        (Server(command=("/usr/bin/env", "KEY=S3cret", "uvx", "b")), "uvx b …"),
        (Server(command=("sh", "-c", "b --key S3cret")), "sh …"),
        (Server("http://h.test", headers={"X-Key": "Bearer S3cret"}), "http://h.test"),
    ],
)
def test_no_part_that_may_be_a_key_is_shown(server, expected):
    assert shown(server) == expected
    assert "S3cret" not in repr(server)
    assert "S3cret" not in masked("It refused S3cret.", server) or "linear" in expected


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("-1", 0), ("1e99", 86_400), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("nan", None)],
)
def test_retry_after(header, seconds):
    assert seconds_from(header) == seconds


@pytest.mark.parametrize(
    "given",
    [
        "export API_KEY=hunter/two; python3 server.py",
        "A=1 DB_PASSWORD='hunter/two' server",
        "server --token hunter/two --verbose",
        "curl -H 'Authorization: Bearer hunter/two' h.test",
        "postgresql://me:hunter%2Ftwo@h.test/db",
        "https://h.test/?api_key=hunter/two&page=1",
        '{"site": "h.test", "secret": "hunter/two"}',
    ],
)
def test_a_key_that_is_only_part_of_a_value_is_masked(given):
    for server in (
        Server(command=("sh", "-c", given)),
        Server(command=("server",), environment={"SETUP": given}),
    ):
        assert "hunter" not in masked("python3 says hunter/two is wrong", server)
        assert "python3 says" in masked("python3 says hunter/two is wrong", server)


def test_a_long_error_keeps_its_cause():
    said = f"Max retries exceeded with url: {'/search ' * 900} Connection refused"
    error = of_tool("jira_search", said, Server())
    assert (error.trouble, str(error)[-18:]) == ("unreachable", "Connection refused")
    assert len(str(error)) < 500
