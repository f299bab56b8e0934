"""Who gets the app's files, who gets its data, and how a browser is let in."""

import json
import os
import re
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from pensieve.cli.browser import has_screen
from pensieve.core.errors import SignInError
from pensieve.core.paths import DataFolder
from pensieve.core.sign_in import IDLE_SECONDS, LINK_SECONDS, SignIns
from pensieve.server.web.pages import STATIC, VIEWS

from support import eventually, write


def code_of(link):
    return link.partition("#code=")[2]


@pytest.fixture
def door(tmp_path):
    def opened(token="t" * 32):
        return SignIns(DataFolder(tmp_path), token, lambda: opened.now)

    opened.now = 1e9
    return opened


def test_a_code_works_once_and_not_for_long(door):
    sign_ins = door()
    prompt, late = (code_of(sign_ins.link("")) for _ in range(2))
    assert not sign_ins.knows(prompt)
    assert sign_ins.knows(sign_ins.redeem(prompt))
    door.now += LINK_SECONDS + 1
    for code in (prompt, late, "", "\ud800"):
        with pytest.raises(SignInError):
            sign_ins.redeem(code)


def test_a_key_outlives_a_restart_but_not_disuse_or_a_new_token(door, tmp_path):
    sign_ins = door()
    used, unused = (sign_ins.redeem(code_of(sign_ins.link(""))) for _ in range(2))
    assert used not in (tmp_path / "browsers.json").read_text()
    for _ in range(3):
        door.now += IDLE_SECONDS / 2
        assert door().knows(used)
    assert not door().knows(unused)
    assert not door("another token, just as long").knows(used)
    write(tmp_path, {"browsers.json": "[oops"})
    assert not door().knows(used)


@pytest.fixture(scope="module")
def ask(shared_cli):
    address = urlsplit(shared_cli.client().sign_in_link()["url"]).netloc

    def request(method, path, body=None, key=None, **headers):
        connection = HTTPConnection(address)
        headers |= {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
        connection.request(method, path, body and json.dumps(body), headers)
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        connection.close()
        return response

    return request


def test_a_key_opens_the_api_and_no_more(ask, shared_cli):
    code = code_of(shared_cli.client().sign_in_link()["link"])
    assert ask("POST", "/api/v1/sign-in", key=code, Origin="http://a.invalid").status == 403
    assert ask("GET", "/api/v1/board", key=code).status == 401
    key = json.loads(ask("POST", "/api/v1/sign-in", key=code).text)["key"]
    assert ask("GET", "/api/v1/board", key=key).status == 200
    assert ask("POST", "/api/v1/sign-in/link", key=key).status == 401
    assert ask("POST", "/mcp", {"a": 1}, key=key).status == 401
    token = (shared_cli.data / "token").read_text()
    for route in ("about", "inventory", "settings"):
        assert token not in ask("GET", f"/api/v1/{route}", key=key).text
    ask("POST", "/api/v1/sign-out", key=key)
    assert ask("GET", "/api/v1/board", key=key).status == 401


def test_a_visit_to_the_api_is_not_let_in(ask):
    assert ask("GET", "/api/v1/settings", **{"Sec-Fetch-Mode": "navigate"}).status == 401


def test_the_files_are_public_under_a_strict_policy(ask):
    page = ask("GET", "/sessions/any")
    policy = page.getheader("Content-Security-Policy")
    assert page.status == 200
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert not re.search(r"unsafe|\*|http|data:", policy)
    assert page.getheader("Access-Control-Allow-Origin") is None
    assert ask("GET", "/", Host="rebound.invalid").status == 403
    for address in re.findall(r'(?:href|src)="([^"]+)"', page.text):
        file = ask("GET", address)
        assert file.status == 200
        assert ("immutable" in file.getheader("Cache-Control")) == address.endswith((".js", ".css"))
    for path in ("../pages.py", "%2e%2e/pages.py", "/etc/hostname", "", "a%00b", "x" * 5000):
        assert ask("GET", f"/static/{path}").status == 404


def test_every_tab_has_an_address():
    tabs = re.findall(r'id: "([\w-]+)"', (STATIC / "tabs.js").read_text())
    assert tabs
    assert set(tabs) <= set(VIEWS)


@pytest.mark.slow
def test_the_command_opens_a_browser_unless_told_not_to(cli, home):
    write(home, {"browser": f'#!/bin/sh\necho "$1" >>"{home}/opened"\n', "opened": ""})
    (home / "browser").chmod(0o755)
    cli.environment["BROWSER"] = str(home / "browser")
    daemon, opened = cli.start(), (home / "opened").read_text
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/#code=[\w-]{32}\n", eventually(opened))
    assert "#code=" in cli.run("--no-open").stderr
    assert opened().count("\n") == 1
    said = cli.run().stderr
    assert opened().split()[1] in said
    daemon.terminate()
    assert opened().split()[0].encode() in daemon.communicate()[1]
    assert "#code=" not in (cli.data / "pensieve.log").read_text()


@pytest.mark.parametrize(
    ("platform", "environ", "expected"),
    [
        ("linux", {"TERM": "xterm"}, False),
        ("linux", {"WAYLAND_DISPLAY": "wayland-0"}, True),
        ("darwin", {}, True),
        ("darwin", {"SSH_CONNECTION": "a"}, False),
        ("linux", {"SSH_CONNECTION": "a", "BROWSER": "forward"}, True),
    ],
)
def test_where_a_browser_is_opened(platform, environ, expected):
    assert has_screen(environ, platform) is expected


@pytest.mark.skipif(sys.platform != "linux" or os.getuid(), reason="only root can be another user")
def test_another_user_cannot_use_a_link(ask, shared_cli):
    way_in = shared_cli.client().sign_in_link()
    script = """import os, sys, http.client, encodings.idna
os.setuid(65534)
connection = http.client.HTTPConnection(sys.argv[1])
connection.request("POST", "/api/v1/sign-in", headers={"Authorization": f"Bearer {sys.argv[2]}"})
print(connection.getresponse().status)"""
    address, code = urlsplit(way_in["url"]).netloc, code_of(way_in["link"])
    assert subprocess.check_output([sys.executable, "-c", script, address, code]) == b"403\n"
    assert ask("POST", "/api/v1/sign-in", key=code).status == 200
