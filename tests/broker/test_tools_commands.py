"""`pensieve tools`, through a real daemon."""

import json

import pytest

from broker_support import document, recording
from weather_server import WEATHER_COMMAND

pytestmark = pytest.mark.slow


def test_from_adding_to_removing(cli):
    def tools(*words, stdin=""):
        done = cli.run("tools", *words, stdin=stdin)
        assert "a-made-up-key" not in done.stdout + done.stderr
        return done.stdout + done.stderr

    client = cli.client()
    client._call("POST", "/access/agents", {"name": "bot"})
    with recording() as service:
        given = document(url=service.url)
        (cli.home / "api.json").write_text(json.dumps(given), "utf-16")
        added = tools(
            "add", "things", "--openapi", "api.json", "--header", "X-Key", stdin="a-made-up-key\n"
        )
        assert f"things has 2 methods, at {service.url}" in added
        assert "give a secret on stdin" in tools("add", "other", "--bearer", "a-made-up-key")
        assert "bot may now call list, add." in tools("grant", "things", "bot", "list", "add")
        assert "bot may now call list." in tools("revoke", "things", "bot", "add")
        client._call("POST", "/workspace/services/things/list", {})
        assert service.requests[0].headers["x-key"] == "a-made-up-key"
    given["paths"]["/more"] = {"get": {"summary": "\x1b[2Jwiped"}, "trace": {}}
    assert "Added: getMore" in tools("refresh", "things", "--openapi", "-", stdin=json.dumps(given))
    shown = tools("show", "things")
    assert "TRACE /more" in shown
    assert "\x1b" not in shown
    assert "things.list" in tools("calls", "--outcome", "ok")
    tools("edit", "things", "--name", "stuff", "--method", "list", "--description", "Ours")
    assert client.tool_method("stuff", "list")["methods"][0]["description"] == "Ours"
    assert "weather has 3 methods" in tools(
        "add", "weather", "--env", "A=1", "--", *WEATHER_COMMAND
    )
    assert "Removed stuff, its credential and 1 grant." in tools("remove", "stuff")
    assert [each["name"] for each in cli.json("tools", "list")["tools"]] == ["weather"]
