import http.client
import json
import socket
from urllib.parse import urlencode

import pytest

import pensieve

from support import eventually, make_repo, write

FILES = {
    "src/cart.py": "def total():\n    return 0\n",
    "README.md": "# Shop\nSells things.\n",
    "requirements.txt": "flask==3\n",
}


@pytest.fixture(scope="module")
def repo(shared_cli):
    shared_cli.json("repo", "index", folder := make_repo(shared_cli.home / "shop", FILES))
    return folder


@pytest.fixture(scope="module")
def call(shared_cli, repo):
    port, token = shared_cli.json("status")["port"], (shared_cli.data / "token").read_text()

    def request(method, target, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"} | headers
        connection.request(
            method, target, body, {k: v.format(port=port) for k, v in headers.items() if v}
        )
        reply = connection.getresponse()
        assert reply.getheader("Access-Control-Allow-Origin") is None
        return reply.status, json.loads(reply.read() or "null")

    return request


@pytest.fixture
def client(shared_cli, repo):
    return pensieve.Client(shared_cli.data)


def test_the_search_route(call, repo):
    status, reply = call(
        "GET", "/api/v1/search?" + urlencode({"q": "total", "path": repo, "limit": 1})
    )
    (hit,) = reply["hits"]
    assert status == 200
    assert {name: hit[name] for name in ("id", "kind", "path", "line", "title", "snippet")} == {
        "id": f"{repo}/src/cart.py:1",
        "kind": "code",
        "path": f"{repo}/src/cart.py",
        "line": 1,
        "title": "src/cart.py",
        "snippet": "def total():",
    }


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Host": "rebound.example:{port}"}, 403),
        ({"Host": "localhost:1"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_stranger_is_refused(call, headers, status):
    """`fuzz/test_walk.py` tries every route."""
    assert call("GET", "/api/v1/search?q=total", **headers)[0] == status


def test_the_daemon_s_own_origin_is_let_in(call):
    assert (
        call("GET", "/api/v1/status", Host="localhost:{port}", Origin="http://localhost:{port}")[0]
        == 200
    )


@pytest.mark.parametrize(
    ("method", "target", "body", "status", "code"),
    [
        ("GET", "/search", None, 400, "invalid_request"),
        ("GET", "/search?q=a&limit=0", None, 400, "invalid_request"),
        ("GET", "/search?q=a&limit=many", None, 400, "invalid_request"),
        ("GET", "/search?q=a&wait=nan", None, 400, "invalid_request"),
        ("GET", "/search?q=a&kind=banana", None, 400, "invalid_request"),
        ("GET", "/search?q=a&path=relative", None, 400, "invalid_request"),
        ("GET", "/search?q=a&path=/a%00b", None, 400, "invalid_request"),
        ("GET", "/search?q=a&path=/no/such/folder", None, 404, "not_found"),
        ("GET", "/search?q=a&scope=absent", None, 404, "not_found"),
        ("GET", "/read?id=../x", None, 403, "out_of_scope"),
        ("GET", "/read?id=~%00", None, 400, "invalid_request"),
        ("GET", "/absent", None, 404, "not_found"),
        ("PATCH", "/settings", '{"absent": 1}', 400, "invalid_request"),
        ("PATCH", "/settings", '{"sweep_depth": -1}', 400, "invalid_request"),
        ("PATCH", "/settings", '{"exclude": ["\\ud800"]}', 400, "invalid_request"),
        ("PATCH", "/settings", '{"sweep_seconds": Infinity}', 400, "invalid_request"),
        ("PATCH", "/settings", "{", 400, "invalid_request"),
        ("PUT", "/scopes/all", '{"sources": ["repos"]}', 400, "invalid_request"),
    ],
)
def test_errors_have_one_shape(call, method, target, body, status, code):
    answered, reply = call(method, f"/api/v1{target}", body)
    assert (answered, reply["error"]["code"]) == (status, code)
    assert reply["error"]["message"].endswith(".")


def test_a_body_has_a_limit_however_it_is_sent(call):
    assert call("PATCH", "/api/v1/settings", **{"Content-Length": "2000000"})[0] == 413
    assert call("PATCH", "/api/v1/settings", iter([b" " * 1_000_001]))[0] == 413


def test_the_client(client, repo):
    hit = client.search("total", cwd=repo, scope="auto")["hits"][0]
    assert client.read(hit["id"])["text"] == "def total():\n    return 0"
    overview = client.overview("shop")
    assert (overview["files"], overview["dependencies"], overview["folders"]) == (
        3,
        ["flask"],
        {"src/": 1},
    )
    assert client.save_scope("a/b é", [repo])["scopes"] == {"a/b é": [f"repos/{repo}"]}
    assert client.delete_scope("a/b é")["scopes"] == {}
    with pytest.raises(pensieve.NotFoundError, match="not an indexed item"):
        client.read(str(repo / "absent"))


def test_open_hands_the_editor_one_argument(cli, home):
    editor = write(
        home / "bin",
        {"code": f"#!/bin/sh\nprintf '%s\\n' \"$@\" > {home}/a; mv {home}/a {home}/args"},
    )
    (editor / "code").chmod(0o755)
    cli.environment["PATH"] = f"{editor}:{cli.environment['PATH']}"
    folder = write(home / "f", {"a $(b); c.py": "\nword"})
    cli.json("settings", "set", "editor", "vscode")
    cli.json("open", cli.json("search", "word", folder)["hits"][0]["id"])
    assert eventually((home / "args").exists)
    assert (home / "args").read_text() == f"--goto\n{folder}/a $(b); c.py:2\n"


def test_the_longest_query_fits_and_endless_headers_do_not(shared_cli):
    client = pensieve.Client(shared_cli.data, 0)
    port = shared_cli.json("status")["port"]
    assert client.search("连" * 20_000)["hits"] == []
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nX: " + b"a" * 263_000)
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_the_shortcut_and_the_route_agree(shared_cli, call):
    folder = write(shared_cli.home / "agree", {"é.py": "def größe_limit(): pass"})
    target = "/api/v1/search?" + urlencode({"q": "größe limit+", "path": folder, "limit": 3})
    direct, routed = (call("GET", each)[1] for each in (target, f"{target}&unknown=1"))
    assert direct["hits"]
    assert direct == routed
