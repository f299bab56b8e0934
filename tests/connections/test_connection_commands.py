"""`pensieve connections`, through a real daemon."""

import json
import stat
import sys
from pathlib import Path

import psutil
import pytest
from fake_oauth import API_KEY, Service

from pensieve.app.connections.servers.checks import checked_name, server_for, words_of
from pensieve.cli.parser import parse
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.mcp_client.records import Server

from support import eventually, is_alive, write

ODD = Path(__file__).with_name("odd_server.py")


def test_all_that_follows_two_dashes_is_the_servers():
    words = ["--data", "d", "connections", "add", "a", "--env", "K=V", "--", "s", "--json", "--"]
    parsed = parse(words)
    assert (parsed.command, parsed.env, parsed.json) == (["s", "--json", "--"], ["K=V"], False)


@pytest.mark.parametrize(
    ("name", "given", "token", "words"),
    [
        ("../a", Server("https://a.test"), "", "letters, digits"),
        ("sessions", Server("https://a.test"), "", "built-in"),
        ("a", Server(), "", "a URL or a command"),
        ("a", Server("https://a.test", ("s",)), "", "either"),
        ("a", Server("ftp://a.test/S3cret"), "", "https://"),
        ("a", Server("https://a.test:x/"), "", "https://"),
        ("a", Server("https://a.test"), "S3cret\r\nHost: b", "one line"),
        ("a", Server("https://a.test", environment={"K": "S3cret"}), "", "go with a command"),
        ("a", Server(command=("s", "\0")), "", "plain text"),
        ("a", Server(command=("s",)), "S3cret", "in a variable"),
        ("granola", Server(), "S3cret", "takes no token"),
        ("drive", Server(), "", "Add the folder"),
    ],
)
def test_a_bad_server_is_refused(name, given, token, words):
    with pytest.raises(InvalidRequestError, match=words) as caught:
        server_for(checked_name(name), given, token)
    assert "S3cret" not in str(caught.value)


def test_a_known_service_needs_only_its_name():
    assert server_for("linear", Server(), "") == Server("https://mcp.linear.app/mcp")
    assert server_for("github", Server(), "t").url.endswith("/readonly")
    assert server_for("notion", Server(), "t").environment == {"NOTION_TOKEN": "t"}
    assert words_of("s 'a b' $(c)") == ("s", "a b", "$(c)")


def test_variables_before_a_command_are_variables():
    server = server_for("a", Server(command=words_of("A=1 B='x=y' s C=2")), "")
    assert (server.command, server.environment) == (("s", "C=2"), {"A": "1", "B": "x=y"})


def test_an_agent_can_switch_nothing_on(app, home):
    write(home, {".claude.json": json.dumps({"mcpServers": {"a": {"command": "s"}}})})
    app.inner.registry.all(fresh=True)
    for name in ("connections", "connections/a", "connections/github"):
        with pytest.raises(PensieveError):
            app.inner.management.switch(name, on=True)
    with pytest.raises(InvalidRequestError):
        app.configure(connections={"a": {"on": True, "command": ["s"]}})
    assert [each for each in app.inner.registry.all() if each.is_on] == []


@pytest.mark.slow
def test_a_command_is_added_before_setup_and_its_secrets_never_come_back(cli, home):
    secrets = ["from-the-shell", "from-stdin", "in-an-argument"]
    cli.client()
    cli.environment["SHELL_KEY"] = secrets[0]
    write(home, {"here.py": ODD.read_text()})
    options = ["--env", "SHELL_KEY", "--env", "TYPED_KEY", "--"]
    said = [
        cli.run("connections", "add", "odd", *options, sys.executable, "here.py", stdin=secrets[1])
    ]
    tools = cli.json("connections", "tools", "odd")["tools"]
    assert [each["name"] for each in tools if each["read_only"]] == ["get_echo", "list_variables"]

    command = ["sh", "-c", "echo $SHELL_KEY $TYPED_KEY $0 >&2; exit 1", secrets[2]]
    said.append(cli.run("connections", "add", "odd", *options, *command, stdin=secrets[1]))
    said.append(failed := cli.run("connections", "collect", "odd"))
    assert failed.returncode == 1
    assert "It last said: $SHELL_KEY $TYPED_KEY (hidden)" in failed.stderr
    said += [cli.run("connections", "list", *flag) for flag in ([], ["--json"])]
    said += [cli.run(*words) for words in (["status", "--json"], ["settings", "list"], ["doctor"])]
    shown = f"{[(each.stdout, each.stderr) for each in said]} {cli.client()._get('/about')}"
    assert "The connection odd" in said[-1].stdout
    cli.run("stop")
    files = {each: each.read_bytes() for each in cli.data.rglob("*") if each.is_file()}
    for secret in secrets:
        assert secret not in shown
        assert [e.name for e in files if secret.encode() in files[e]] == ["servers.json"]
    assert stat.S_IMODE((cli.data / "servers.json").stat().st_mode) == 0o600


@pytest.mark.slow
def test_off_on_and_remove_keep_the_items_until_asked(cli):
    def hits():
        return len(cli.json("search", "kiln", "--scope", "all")["hits"])

    with Service() as service:
        cli.json("connections", "add", "work", "--url", service.url, "--token", stdin=API_KEY)
        assert cli.json("connections", "collect")["connections"][0]["items"] == hits() == 1
        assert cli.json("connections", "off", "work")["state"] == "off"
        assert hits() == 0
        assert "is off" in cli.run("connections", "collect", "work").stderr
        assert cli.json("connections", "on", "work")["items"] == 1
        assert "Kept its 1 collected item" in cli.run("connections", "remove", "work").stdout
    assert len(list(cli.data.glob("connections/work/**/*.md"))) == 1
    assert API_KEY not in (cli.data / "servers.json").read_text()
    assert cli.json("connections", "remove", "work", "--delete-items")["items"] == 1
    assert list(cli.data.glob("connections/work/**/*.md")) == []
    assert "no connection 'work'" in cli.run("connections", "remove", "work").stderr


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_hung_server_ends_with_the_daemon(cli, home, ending):
    script = "import time; open('started', 'w'); time.sleep(600)"
    cli.json("status")
    cli.run("connections", "add", "stuck", "--", sys.executable, "-c", script)
    eventually((home / "started").exists)
    daemon = psutil.Process(cli.json("status")["pid"])
    family = daemon.children(recursive=True)
    assert any(script in each.cmdline() for each in family)
    if ending == "stop":
        cli.run("stop")
    else:
        daemon.kill()
        eventually(lambda: not any(map(is_alive, family)))
    assert not any(map(is_alive, family))
