"""MCP servers as tools: the SDK's own server, over HTTP and as a command."""

import json
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx2
import psutil
import pytest
from fake_oauth import API_KEY, Served, Service
from sqlalchemy import select

from pensieve.core.access import OWNER
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.schema.broker import tool_sign_ins
from pensieve.mcp_client.records import Tool
from pensieve.workspace.broker.offers.mcp import offer_of
from pensieve.workspace.broker.records import ToolChanges

from broker_support import Desk, recording
from support import eventually
from weather_server import MAP, WEATHER_COMMAND, weather


@pytest.fixture
def desk(commons):
    return Desk(commons)


def test_each_tools_definitions_are_its_own():
    def tool(name, kind):
        schema = {"properties": {"a": {"$ref": "#/$defs/A"}}, "$defs": {"A": {"type": kind}}}
        return Tool(name, schema=schema)

    nested = Tool("nested", schema={"properties": {"more": {"$ref": "#"}}})
    remote = Tool("remote", schema={"properties": {"a": {"$ref": "https://example.com/a"}}})
    tools = [tool("one", "string"), tool("two", "string"), tool("three", "null"), nested, remote]
    offer = offer_of(tools, "", "")
    assert offer.types.keys() == {"A", "A2", "Root"}
    assert (offer.types["A"], offer.types["A2"]) == ({"type": "string"}, {"type": "null"})
    assert [each.operation for each in offer.skipped] == ["remote"]


@pytest.mark.parametrize(
    "transport", ["streamable_http_app", pytest.param("sse_app", marks=pytest.mark.slow)]
)
def test_a_server_at_a_url(desk, transport):
    with Served().serve(getattr(weather(), transport)()) as server:
        tool = desk.register(None, url=f"{server.base}/{'sse' if 'sse' in transport else 'mcp'}")
        assert (tool.name, tool.description) == ("weather", "Forecasts, by city.")
        desk.grant("weather", bot := desk.agent(), ["get_forecast", "getMap"])
        forecast = desk.specs(bot)["weather"]["methods"][0]
        assert (forecast["name"], forecast["result"]["required"]) == (
            "getForecast",
            ["city", "celsius"],
        )
        assert desk.call("getForecast", {"city": "Oslo"}, "weather", bot)["celsius"] == 11.5
        text, image = desk.call("getMap", {}, "weather", bot)["content"]
        assert (text["text"], b64decode(image["data"])) == ("A map", MAP)
        assert (
            "has sunk" in desk.error("getForecast", {"city": "Atlantis"}, "weather", bot)["message"]
        )
        for params in ({}, {"city": "Oslo", "dayz": 2}):
            assert desk.error("getForecast", params, "weather", bot)["code"] == -32602
        assert desk.error("introspect", {}, "weather", bot)["code"] == -32001
        with ThreadPoolExecutor(4) as pool:
            cities = list("ABCDEFGH")
            found = pool.map(lambda c: desk.call("getForecast", {"city": c}, "weather"), cities)
            assert [each["city"] for each in found] == cities
    assert desk.error("getForecast", {"city": "Oslo"}, "weather", bot)["code"] == -32005


def test_a_server_cannot_send_the_broker_elsewhere(desk):
    with recording() as service, recording() as elsewhere:
        service.answer = lambda _: (307, {"Location": elsewhere.url}, b"")
        with pytest.raises(PensieveError):
            desk.register(url=service.url, credential={"kind": "bearer", "secret": API_KEY})
        assert service.requests
        assert not elsewhere.requests


def test_a_session_that_the_server_forgot_is_opened_again(desk):
    def answer(request):
        message = json.loads(request.body or "{}")
        method, result = message.get("method"), {"content": [{"type": "text", "text": "done"}]}
        if method == "initialize":
            sessions.append(str(len(service.requests)))
            info = {"name": "old", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
        elif request.headers["mcp-session-id"] not in sessions:
            return 404, {}, b""
        elif "id" not in message:
            return 202 if message else 405, {}, b""
        elif method == "tools/list":
            result = {"tools": [{"name": "act", "inputSchema": {"type": "object"}}]}
        else:
            acts.append(request.headers["mcp-session-id"])
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
        return 200, {"Mcp-Session-Id": sessions[-1]}, reply

    sessions, acts = [], []
    with recording() as service:
        service.answer = answer
        desk.register(url=service.url)
        desk.call("act"), desk.call("act")
        sessions.clear()
        assert desk.call("act") == "done"
        assert acts == [acts[0], acts[0], sessions[0]]


@pytest.mark.slow
def test_a_command(desk, monkeypatch):
    monkeypatch.setenv("PENSIEVE_SECRET_KEY", "the server's own")
    variables = {"WEATHER_TOKEN": "made-up-weather-token", "REGION": "north"}
    desk.register(command=WEATHER_COMMAND, environment=variables)
    desk.grant("things", bot := desk.agent())
    first, second = (desk.call("introspect", who=bot) for _ in range(2))
    assert (first["variables"]["WEATHER_TOKEN"], first["variables"]["REGION"]) == (
        "(hidden)",
        "north",
    )
    assert "PENSIEVE_SECRET_KEY" not in first["variables"]
    assert (second["pid"], second["calls"]) == (first["pid"], 2)
    mine = desk.call("introspect")
    assert mine["calls"] == 1
    with pytest.raises(InvalidRequestError, match="Enter them again"):
        desk.broker.tools.change(OWNER, "things", ToolChanges(command=["true"]))
    desk.broker.tools.remove(OWNER, "things")
    eventually(lambda: not any(psutil.pid_exists(each["pid"]) for each in (first, mine)))


@pytest.mark.slow
def test_a_static_token(desk):
    with Service() as service:
        with pytest.raises(PensieveError, match="refused the credentials"):
            desk.register(url=service.url)
        desk.register(url=service.url, credential={"kind": "bearer", "secret": API_KEY})
        assert desk.call("listIssues")["issues"][0]["id"] == "ENG-1"


@pytest.mark.slow
def test_signing_in(desk):
    tools = desk.broker.tools
    with Service() as service, httpx2.Client(trust_env=False) as browser:
        assert desk.register(url=service.url, credential={"kind": "oauth"}).refreshed_at is None
        link = tools.start_sign_in(OWNER, "things", "http://127.0.0.1:1")
        consent = browser.get(link).headers["location"]
        back = browser.post(consent, data={"a": "Allow"}).headers["location"]
        another_admin = replace(OWNER, account="eve")
        with pytest.raises(PensieveError, match="sign-in failed"):
            tools.finish_sign_in(another_admin, "things", back)
        assert tools.finish_sign_in(OWNER, "things", back).method_count == 4
        assert desk.call("listIssues")["issues"]
        with desk.commons.database.connect() as connection:
            stored = str(connection.execute(select(tool_sign_ins)).all())
        assert not [token for token in service.access if token in stored]

        service.access.clear()
        assert desk.call("listIssues")["issues"]
        assert service.refreshes == 1
        service.end_the_grant()
        assert "sign in again" in desk.error("listIssues")["message"]
