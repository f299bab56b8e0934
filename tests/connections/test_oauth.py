"""Signing in, and keeping the grant."""

import json
import os
import socket
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from fake_oauth import Service, answer

from pensieve.app.connections.servers.catalog import CONNECTORS
from pensieve.core.errors import InvalidRequestError
from pensieve.mcp_client.records import Server, ServerError

from support import App, write

pytestmark = pytest.mark.slow

RACER = """
import sys
from pensieve.mcp_client.client import OAuth, Server, connect
print("ready", flush=True)
input()
with connect(Server(sys.argv[1]), oauth=OAuth(sys.argv[2], "work")) as session:
    print(session.call("list_issues", {}).text)
"""


@pytest.fixture
def service():
    with Service() as started:
        yield started


def sign_in(app, name, button="Allow", *arguments):
    control = app.inner.connections
    answer(control.sign_in(name, *arguments).link, button)
    return control.sign_ins.state(name, 60)


def move(connector, service, monkeypatch):
    monkeypatch.setitem(CONNECTORS, connector, replace(CONNECTORS[connector], url=service.url))


def collected(app, name):
    return app.inner.connections.collect(name, 60).connections[0]


@pytest.fixture
def signed_in(app, service):
    app.configure(connections_every_hours=0)
    app.inner.connections.add("work", Server(service.url))
    before = collected(app, "work")
    assert (before.trouble, before.error) == ("sign_in", "The server needs you to sign in.")
    assert service.clients == {}
    assert sign_in(app, "work").state == "connected"
    assert app.inner.collector.wait("work", 60)
    return app


def test_a_sign_in_collects_and_removal_revokes(signed_in, service):
    (status,) = [each for each in signed_in.inner.connections.listing().connections if each.on]
    assert (status.state, status.items, status.signed_in) == ("ok", 1, True)
    folder = signed_in.data / "connections/.oauth"
    assert {stat.S_IMODE(each.stat().st_mode) for each in (folder, *folder.iterdir())} == {
        *(0o700, 0o600)
    }
    (token,) = service.access
    signed_in.inner.connections.remove("work")
    assert service.access == {}
    files = filter(Path.is_file, signed_in.data.rglob("*"))
    assert [each for each in files if token.encode() in each.read_bytes()] == []


def test_racing_refreshes_keep_the_grant(signed_in, service):
    command = [sys.executable, "-c", RACER, service.url, signed_in.data / "connections/.oauth"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen(command, **pipes) for _ in range(2)]
    assert [each.stdout.readline() for each in racers] == ["ready\n"] * 2
    service.access.clear()
    # The token is spent at once and its successor comes late, so the other process must wait.
    service.refresh_seconds = 1.5
    for each in racers:
        each.stdin.write("\n")
        each.stdin.flush()
    assert ["ENG-1" in each.communicate(timeout=100)[0] for each in racers] == [True, True]
    assert service.refreshes == 1

    service.access.clear()
    service.refresh_seconds = 0
    assert (collected(signed_in, "work").state, service.refreshes) == ("ok", 2)


def test_an_expired_grant_is_shown_and_opens_no_browser(signed_in, service):
    service.end_the_grant()
    asked = len(service.asked)
    status = collected(signed_in, "work")
    assert (status.trouble, status.items, len(service.asked)) == ("sign_in", 1, asked)
    assert "sign in again" in status.error
    assert sign_in(signed_in, "work").state == "connected"
    assert signed_in.inner.collector.wait("work", 60)
    assert signed_in.inner.collector.state("work").state == "ok"


def test_a_connector_is_added_only_by_a_sign_in_that_ends_well(app, service, monkeypatch):
    move("linear", service, monkeypatch)
    control = app.inner.connections
    assert sign_in(app, "linear", "Deny").error == "The sign-in was declined."

    link = control.sign_in("linear").link
    query = parse_qs(urlsplit(httpx2.get(link).headers["location"]).query)
    assert (query["scope"], query["code_challenge_method"]) == (["read"], ["S256"])
    assert httpx2.get(f"{query['redirect_uri'][0]}?code=x&state=another").status_code == 404
    assert control.sign_ins.state("linear").state == "waiting"
    control.sign_ins.cancel("linear")
    assert control.sign_ins.state("linear").error == "The sign-in was cancelled."
    assert not os.path.exists(app.data / "servers.json")

    assert sign_in(app, "linear").state == "connected"
    assert app.inner.collector.wait("linear", 60)
    assert [each.key for each in app.inner.collector.tickets()] == ["ENG-1"]


def test_a_misnamed_issuer_is_excused_only_for_a_service_known_for_it(app, monkeypatch):
    with Service(issuer="http://127.0.0.1:1") as service:
        app.inner.connections.add("work", Server(service.url))
        with pytest.raises(ServerError, match="different issuer"):
            app.inner.connections.sign_in("work")
        move("jira", service, monkeypatch)
        assert sign_in(app, "jira").error is None


def test_a_registered_app_signs_in_and_refreshes(app):
    with socket.create_server(("127.0.0.1", 0)) as free:
        redirect = f"http://127.0.0.1:{free.getsockname()[1]}/callback"
    with Service(registers=False) as service:
        service.register_app("ours", "the-apps-secret", redirect)
        app.inner.connections.add("work", Server(service.url))
        with pytest.raises(ServerError, match="only apps that are registered"):
            app.inner.connections.sign_in("work")
        refused = sign_in(app, "work", "Allow", "ours", "a-wrong-secret", redirect)
        assert refused.state == "failed"
        assert "a-wrong-secret" not in refused.error
        assert sign_in(app, "work", "Allow", "ours", "the-apps-secret", redirect).error is None
        app.restart()
        service.access.clear()
        assert (collected(app, "work").state, service.refreshes) == ("ok", 1)
        assert sign_in(app, "work").state == "connected"
        assert "the-apps-secret" not in f"{app.inner.connections.listing()}"
    with pytest.raises(InvalidRequestError, match="app that you register"):
        app.inner.connections.sign_in("asana")


def test_the_login_command(cli, service):
    cli.json("connections", "add", "work", "--url", service.url)
    refused = cli.run("connections", "collect", "work")
    assert refused.returncode == 1
    assert "pensieve connections login work" in refused.stderr
    with cli.start("connections", "login", "work", encoding="utf-8") as login:
        answer(next(line.strip() for line in login.stderr if "http://" in line))
        assert (login.wait(60), login.stdout.read()[:9]) == (0, "Signed in")
    assert cli.run("connections", "collect").stdout == "work is current, with 1 item.\n"
    (token,) = service.access
    assert token not in (cli.data / "pensieve.log").read_text()


def test_an_agents_own_grant_is_never_used_or_refreshed(signed_in, service, home):
    (access,), (refresh,) = service.access, service._refresh
    grant = {"serverName": "theirs", "serverUrl": service.url, "expiresAt": 0}
    grant |= {
        "accessToken": access,
        "refreshToken": refresh,
        "clientId": next(iter(service.clients)),
    }
    theirs = {
        ".claude.json": json.dumps(
            {"mcpServers": {"theirs": {"type": "http", "url": service.url}}}
        ),
        ".claude/.credentials.json": json.dumps({"mcpOAuth": {"theirs|1": grant}}),
    }
    with closing(App(write(home, theirs) / "second")) as app:
        app.inner.registry.all(fresh=True)
        app.inner.registry.switch("theirs", on=True)
        assert (collected(app, "theirs").trouble, service.refreshes) == ("sign_in", 0)
    assert {name: (home / name).read_text() for name in theirs} == theirs
