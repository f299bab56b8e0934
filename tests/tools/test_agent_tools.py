"""The SDK's client against the endpoint in this process, which is far quicker than a daemon."""

import json
import re
import shlex
from contextlib import asynccontextmanager
from datetime import date, timedelta
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation
from sqlalchemy import event, text, update

from pensieve.app import feedback
from pensieve.app.tool_usage import Sums
from pensieve.core.paths import DataFolder
from pensieve.core.schema.personal import tool_calls
from pensieve.core.sign_in import SignIns
from pensieve.search.models import catalog
from pensieve.server.mcp.endpoint import McpEndpoint

from recall_support import admitted
from support import eventually, write

pytestmark = pytest.mark.anyio

BUDGET = 10_000
DEFAULT = """search read similar people repo projects list_repos current_scope open index_path
    report_feedback stale threads thread why cluster thread_page start_todo""".split()
SETUP = "setup_guide setup_scan setup_add_source setup_start".split()
MANAGING = """add_folder delete_scope file_types get_settings list_scopes list_sources pending_work
    reindex remove_folder save_scope set_source set_thread_state show_search show_visualizer status
    submit_work token_value update_settings usage_stats""".split()


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connect(app, sign_ins=None, mode="auto", **query):
    endpoint = McpEndpoint(app.inner, sign_ins)
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(admitted(endpoint))) as http:
        url = f"http://127.0.0.1:8123/mcp?{urlencode(query)}"
        transport = streamable_http_client(url, http_client=http)
        named = Implementation(name="some-agent\n", version="1")
        async with endpoint.running(), Client(transport, mode=mode, client_info=named) as client:
            yield client


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    return result.content[0].text


async def listed(client):
    tools = (await client.list_tools()).tools
    wire = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    return {tool.name for tool in tools}, len(json.dumps(wire, separators=(",", ":")).encode())


@pytest.mark.parametrize("mode", ["threads", "developer"])
async def test_the_default_tools_leave_room_in_the_budget_before_and_after_setup(app, mode):
    app.configure(search_by_meaning="off")
    async with connect(app) as client:
        names, size = await listed(client)
        assert names == {*DEFAULT, *SETUP}
        assert size <= BUDGET
        await call(client, "setup_start", mode=mode, sources=["agents"])
        names, size = await listed(client)
        assert names == set(DEFAULT)
        assert size <= BUDGET


async def test_all_tools_are_there_when_asked_for(shared_app):
    async with connect(shared_app, tools="all") as client:
        assert (await listed(client))[0] == {*DEFAULT, *SETUP, *MANAGING}


async def test_setup_covers_media_and_the_model(app, monkeypatch):
    monkeypatch.setattr(catalog, "find_spec", lambda _: None)
    app.configure(search_by_meaning="off")
    async with connect(app) as client:
        guide = await call(client, "setup_guide")
        assert "granite (the default): 99 MB" in guide
        assert "[media]" in guide
        for wrong, why in (
            ({"mode": "developer", "model": "http://127.0.0.1:1/v1"}, "one of granite"),
            ({"mode": "developer", "model": "embeddinggemma-2"}, "[gemma]"),
            ({"mode": "threads", "model": "minilm"}, "no model"),
            ({"mode": "threads", "media": ["images"]}, "images"),
        ):
            assert why in await call(client, "setup_start", fails=True, **wrong)
        assert app.inner.settings.current().search_model == "granite"
        chosen = {"sources": ["agents"], "media": ["audio"], "model": "minilm"}
        assert "[media]" in await call(client, "setup_start", mode="developer", **chosen)
    now = app.inner.settings.current()
    assert (now.mode, now.media, now.search_model) == ("developer", ["audio"], "minilm")


async def test_a_report_names_its_agent_and_is_masked(app):
    key = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    async with connect(app) as client:
        await call(client, "report_feedback", text=f"search missed {key}")
        await call(client, "report_feedback", fails=True, text=" ")
        assert "2,000" in await call(client, "report_feedback", fails=True, text="a" * 2001)
    async with connect(app, mode="legacy") as client:
        await call(client, "report_feedback", text="Show owners", kind="idea")
    newer, older = app.inner.feedback.reports().reports
    assert (older.by, older.kind, key in older.text) == ("agent (some-agent)", "bug", False)
    assert (newer.by, newer.kind, newer.text) == ("agent", "idea", "Show owners")


async def test_an_agent_in_a_loop_cannot_flood_the_reports(app, monkeypatch):
    monkeypatch.setattr(feedback, "MOST_FROM_AGENTS_A_DAY", 2)
    monkeypatch.setattr(feedback, "MOST_FROM_AGENTS", 3)
    async with connect(app) as client:
        for said in ("one", "one", "two", "two"):
            await call(client, "report_feedback", text=said)
        assert "Do not try again" in await call(client, "report_feedback", fails=True, text="3")
        later, iso = 2 * 86_400, feedback.iso
        monkeypatch.setattr(feedback, "iso", lambda at: iso(at + later))
        await call(client, "report_feedback", text="three")
        await call(client, "report_feedback", fails=True, text="four")
    kept = app.inner.feedback.add("bug", "mine", feedback.USER).reports
    assert [each.text for each in kept] == ["mine", "three", "two", "one"]


async def test_the_app_opens_signed_in_and_the_agent_gets_no_code(shared_app, home, monkeypatch):
    sign_ins, opened = SignIns(DataFolder(home), "token"), home / "opened"
    browser = write(home, {"browser": f'#!/bin/sh\necho "$1" > {shlex.quote(str(opened))}\n'})
    (browser / "browser").chmod(0o755)
    query = 'retry "a&b" #1 Đà'
    async with connect(shared_app, sign_ins, tools="all") as client:
        monkeypatch.setenv("SSH_CONNECTION", "from afar")
        monkeypatch.delenv("BROWSER", raising=False)
        answer = await call(client, "show_visualizer")
        assert re.search("nothing was opened.* http://127.0.0.1:8123/map ", answer)
        assert "/map?q=a+b " in await call(client, "show_visualizer", query="a b")
        assert "/map?q=a+b " in await call(client, "show_search", query="a b", on_map=True)
        await call(client, "show_search", fails=True, query="a" * 501)
        monkeypatch.setenv("BROWSER", str(browser / "browser"))
        answer = await call(client, "show_search", query=query)
    link = urlsplit(eventually(lambda: opened.exists() and opened.read_text().strip()))
    assert (link.netloc, link.path) == ("127.0.0.1:8123", "/search")
    assert parse_qs(link.query) == {"q": [query]}
    code = link.fragment.removeprefix("code=")
    assert sign_ins.expects(code)
    assert code not in answer


async def test_every_call_is_counted_once(app, home, monkeypatch):
    notes = write(home / "notes", {"a.md": "kumquat\n" + "other words\n" * 500})
    app.choose(notes, "on")
    monkeypatch.setattr(app.inner.activity, "projects", lambda _: 1 / 0)
    async with connect(app, tools="all") as client:
        assert "Tool calls: 0." in await call(client, "usage_stats")
        replies = [
            await call(client, "search", query="kumquat"),
            await call(client, "search", query="lychee"),
            await call(client, "search", fails=True, query=""),
            await call(client, "search", fails=True, limit="no query"),
        ]
        await call(client, "read", id=f"{notes}/a.md:1")
        for broken in ("projects", "made_up", "made_up_too"):
            await call(client, broken, fails=True)
        app.inner.tool_usage.count("hook:prompt", 0.02, reply_bytes=400)
        stats, value = await call(client, "usage_stats"), await call(client, "token_value", days=1)
        await call(client, "usage_stats", fails=True, days=10**30)
    returned = len("".join(replies).encode())
    assert "Tool calls: 9. Hook runs: 1." in stats
    assert re.search(f"search  calls 4, failed 2, empty 1, .* returned {returned:,} bytes", stats)
    assert "projects  calls 1, failed 1" in stats
    assert "(unknown)  calls 2, failed 2" in stats
    assert "estimates, at 4 bytes a token" in value
    assert f"search: about {round(returned / 4)} tokens, against about 1,502 tokens" in value
    assert re.search(r"read: about \d+ tokens, against about 1,502 tokens", value)
    assert re.search(r"tool list: about [12],\d{3} tokens", value)


def test_counts_add_up_across_restarts_and_days(app):
    app.inner.tool_usage.count("search", 1.0, reply_bytes=10)
    app.restart()
    usage = app.inner.tool_usage
    usage.count("search", 0.5, failed=True, file_bytes=2**40)
    assert usage.over(1).tools == {"search": Sums(2, 1, 0, 1.5, 10, 2**40)}
    with usage._database.begin() as connection:
        connection.execute(update(tool_calls).values(day=str(date.today() - timedelta(1))))
    usage.count("search", 1.0)
    assert [usage.over(days).tools["search"].calls for days in (1, 2)] == [1, 3]


def test_counts_wait_out_a_failing_database_and_none_cause_no_write(app):
    usage, statements = app.inner.tool_usage, []

    def rename(old, new):
        with usage._database.begin() as connection:
            connection.execute(text(f"ALTER TABLE {old} RENAME TO {new}"))

    rename("tool_calls", "aside")
    usage.count("search", 1.0)
    usage.flush()
    rename("aside", "tool_calls")
    assert usage.over(1).tools["search"].calls == 1
    event.listen(usage._database, "before_cursor_execute", lambda *a: statements.append(a[2]))
    usage.flush()
    assert [each for each in statements if "tool_calls" in each] == []


async def test_an_agent_can_neither_see_a_secret_nor_set_a_command(app):
    app.configure(engine_command="llm --key hunter2", engine_url="http://127.0.0.1:1/?k=hunter2")
    async with connect(app, tools="all") as client:
        shown = await call(client, "get_settings")
        changed = await call(client, "update_settings", changes={"editor": "zed"})
        assert "hunter2" not in shown + changed
        assert json.loads(changed)["editor"] == "zed"
        for changes in ({"engine_command": "true"}, {"terminal": "xterm"}, {"text_engine": "cli"}):
            assert "Only the user" in await call(client, "update_settings", True, changes=changes)
    assert app.inner.settings.current().engine_command == "llm --key hunter2"


async def test_every_tool_says_plainly_which_argument_is_wrong(app):
    async with connect(app, tools="all") as client:
        assert await call(client, "repo", fails=True, part="x") == (
            "Bad arguments for repo. part: Input should be 'overview', 'gaps' or 'unexplored'."
        )
        for tool in (await client.list_tools()).tools:
            for name in tool.input_schema["properties"]:
                said = await call(client, tool.name, fails=True, **{name: [[]]})
                assert said.startswith(f"Bad arguments for {tool.name}. ")
                assert (name in said, "pydantic" in said, "\n" in said) == (True, False, False)
