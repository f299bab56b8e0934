"""The client against servers at a URL: the SDK's own, and ones that refuse or flood."""

import gzip
import logging

import anyio
import pytest
from fake_oauth import API_KEY, Served, Service
from mcp.server import MCPServer
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Route

from pensieve.mcp_client.client import connect
from pensieve.mcp_client.records import Limits, OAuth, Server, ServerError

pytestmark = pytest.mark.slow


def sdk_server():
    server = MCPServer("plain", log_level="ERROR")

    @server.tool(structured_output=False)
    def get_text(size: int):
        return "x" * size

    return server


@pytest.mark.parametrize(
    ("app", "path", "is_sse"),
    [
        (lambda server: server.streamable_http_app(), "/mcp", False),
        (lambda server: server.streamable_http_app(json_response=True), "/mcp", False),
        (lambda server: server.sse_app(), "/sse", True),
        (lambda server: server.sse_app(), "/sse", False),
    ],
    ids=["events", "json", "sse", "sse, untold"],
)
def test_each_transport_carries_a_large_reply_and_refuses_a_vast_one(app, path, is_sse, tmp_path):
    options = {"limits": Limits(reply_bytes=3_000_000), "oauth": OAuth(str(tmp_path), "a")}
    with (
        Served().serve(app(sdk_server())) as served,
        connect(Server(served.base + path, is_sse=is_sse), **options) as session,
    ):
        assert [each.name for each in session.tools()] == ["get_text"]
        for _ in range(2):
            assert len(session.call("get_text", {"size": 2_000_000}).text) == 2_000_000
        with pytest.raises(ServerError) as caught:
            session.call("get_text", {"size": 4_000_000})
    assert caught.value.trouble == "flooded"


async def hang(_):
    await anyio.sleep(60)


async def endless():
    while True:
        yield b'\ndata: {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}\n\n'
        await anyio.sleep(0)


BOMB = gzip.compress(b" " * 20_000_000)
ANSWERS = {
    "throttled": lambda _: Response(status_code=429, headers={"Retry-After": "120"}),
    "down": lambda _: Response(status_code=502),
    "forbidden": lambda _: Response(status_code=403),
    "page": lambda _: HTMLResponse("<p>Welcome"),
    "moved": lambda _: Response(status_code=307, headers={"Location": "http://127.0.0.1:1/"}),
    "bomb": lambda _: Response(BOMB, 200, {"Content-Encoding": "gzip"}, "application/json"),
    "chatter": lambda _: StreamingResponse(endless(), media_type="text/event-stream"),
    "silent": hang,
}


@pytest.fixture(scope="module")
def bad():
    routes = [Route(f"/{name}", each, methods=["GET", "POST"]) for name, each in ANSWERS.items()]
    with Served().serve(Starlette(routes=routes)) as served:
        yield served.base


@pytest.mark.parametrize(
    ("path", "trouble", "words", "retry_after"),
    [
        ("throttled", "rate_limited", "429", 120),
        ("down", "unreachable", "502", None),
        ("forbidden", "sign_in", "403", None),
        ("page", "misfit", "text/html", None),
        ("missing", "misfit", "404", None),
        ("moved", "misfit", "307", None),
        ("bomb", "flooded", "16 MB", None),
        ("chatter", "flooded", "100 messages", None),
        ("silent", "hung", "1 seconds", None),
    ],
)
def test_a_bad_server_is_named_for_what_it_did(bad, path, trouble, words, retry_after, caplog):
    caplog.set_level(logging.WARNING)
    server = Server(f"{bad}/{path}?key=in-the-query")
    limits = Limits(start_seconds=1 if path == "silent" else 60, reply_messages=100)
    with pytest.raises(ServerError, match=words) as caught, connect(server, limits=limits):
        pass
    assert (caught.value.trouble, caught.value.retry_after) == (trouble, retry_after)
    assert "in-the-query" not in f"{caught.value} {caplog.text}"


def test_a_header_is_sent_and_its_refusal_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "")
    oauth = OAuth(str(tmp_path), "a")
    with Service() as service:
        with connect(
            Server(service.url, headers={"Authorization": f"Bearer {API_KEY}"}), oauth=oauth
        ) as session:
            assert "ENG-1" in session.call("list_issues", {}).text
        stale = Server(service.url, headers={"authorization": "Bearer stale"})
        with pytest.raises(ServerError, match="401") as caught, connect(stale, oauth=oauth):
            pass
    assert caught.value.trouble == "sign_in"
    assert service.clients == {}
