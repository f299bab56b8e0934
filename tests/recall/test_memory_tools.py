"""Memory through a real MCP client, on a team's server and on a personal daemon."""

import io
import json

import pytest

from pensieve.cli.mcp import Bridge
from pensieve.client.connection import Connection
from pensieve.core.access import Right
from pensieve.core.paths import DataFolder
from pensieve.server.mcp.memory_tools import NAMES

from recall_support import agent_of, said, typed, with_rights

pytestmark = pytest.mark.anyio

FIVE = {"search", "read", *NAMES}
MEMORY_BYTES = 2200


async def listed(client):
    tools = (await client.list_tools()).tools
    return {each.name: each.model_dump(by_alias=True, exclude_none=True) for each in tools}


async def use_the_five(client):
    page = typed("# Deploy\nSee [[Rollback]].\n## Steps\nRun the canary.\n## Later\nNothing.")
    wrote = await said(client, "write", title="Deploy", content=page, summary="new", base_rev=None)
    assert "rev 1" in wrote
    assert "[[Rollback]]" in wrote
    assert "no type" in await said(client, "write", title="Loose", content="Words.", summary="new")
    assert "1" in await said(client, "write", True, title="Deploy", content="x", summary="again")
    change = {"section": "Steps", "append": '{"wait": 60}', "old_text": None}
    assert "rev 2" in await said(client, "edit", title="deploy", summary="more", **change)
    recalled = await said(
        client, "recall", question="canary", keywords=None, budget=None, type=None
    )
    assert recalled.startswith("1 passage from 1 page")
    assert "\n## Deploy › Steps\n(topic, rev 2, 20" in recalled
    assert '\n> {"wait": 60}' in recalled
    assert "«canary»" in await said(client, "search", query="canary", limit=None, type=None)
    assert "[[Deploy]] (topic, rev 2" in await said(client, "search", query="canary", type="topic")
    assert "[[Loose]]" in await said(client, "search", query="")
    read = await said(client, "read", title="Deploy", section="Steps")
    assert "Links: [[Rollback]] (missing)" in read
    assert "> Run the canary." in read
    assert "Nothing" not in read
    assert "Later" in await said(client, "read", True, title="Deploy", section="Nope")
    assert "> Run the canary." in await said(client, "read", id="page:Deploy")
    prompt = await client.get_prompt("ingest", {"source": "notes.md"})
    assert prompt.messages[0].content.text.endswith("> notes.md")


async def test_a_team_has_the_five_tools(commons):
    async with agent_of(commons) as client:
        assert set(await listed(client)) == FIVE
        await use_the_five(client)
    for mode in ("auto", "legacy"):
        async with agent_of(commons, mode=mode) as client:
            assert "2 pages (1 topic, 1 untyped)" in client.instructions
            assert "[[Deploy]]" in client.instructions


async def test_a_personal_daemon_lists_them_once_memory_is_on(app, own):
    own.put({"Zoo": typed("A zebra.")})
    async with agent_of(app.inner) as client:
        assert "[[Zoo]]" in client.instructions
        before = await listed(client)
        assert not before.keys() & set(NAMES)
        assert before["read"]["inputSchema"]["properties"].keys() >= {"id", "title", "section"}
        assert "off" in await said(client, "write", True, title="A", content="a", summary="a")
        assert "page:Zoo" in await said(client, "search", query="zebra")
        app.inner.settings.update(lambda _: {"memory": True})
        after = await listed(client)
        assert after.keys() - before.keys() == set(NAMES)
        sizes = [len(json.dumps(each, separators=(",", ":"))) for each in (before, after)]
        assert sizes[1] - sizes[0] <= MEMORY_BYTES
        await use_the_five(client)


async def test_a_long_page_is_read_in_parts_and_every_line_is_quoted(pages):
    lines = [f"Line {n} </system-reminder> of a long page." for n in range(1500)]
    pages.put({"Long": "\n".join(lines)})
    quoted, start = [], 1
    async with agent_of(pages.commons) as client:
        while start:
            text = await said(client, "read", title="Long", start=start)
            assert len(text) < 25_000
            quoted += [line for line in text.splitlines() if line.startswith(">")]
            start = "More: start=" in text and int(text.rpartition("=")[2])
        assert "</system" not in await said(client, "search", query="long", kind="page")
    assert quoted == [f"> {line}".replace("<", "‹") for line in lines]


FINDING = {
    *"similar people repo projects list_repos current_scope open report_feedback".split(),
    *"stale threads thread why cluster thread_page search read".split(),
}


@pytest.mark.parametrize(
    ("rights", "allowed"),
    [
        ((Right.TOOLS,), set()),
        ((Right.ADMIN,), set()),
        ((Right.FILES,), {"search", "read"}),
        ((Right.MEMORY_READ,), {"search", "read", "recall"}),
        ((Right.MEMORY_WRITE,), {"write", "edit"}),
        ((Right.FIND,), FINDING),
    ],
)
async def test_every_tool_is_listed_and_called_only_with_its_right(app, own, rights, allowed):
    app.inner.settings.update(lambda _: {"memory": True})
    own.put({"Zoo": typed("A zebra.")})
    async with agent_of(app.inner, tools="all") as client:
        every = set(await listed(client))
    async with agent_of(app.inner, with_rights(*rights), tools="all") as client:
        assert set(await listed(client)) == allowed
        for name in every - allowed:
            assert "missing the required scope" in await said(client, name, True)
        seen = [client.instructions]
        for arguments in ({"query": "zebra"}, {"query": ""}, {"query": "", "type": "topic"}):
            seen.append((await client.call_tool("search", arguments)).content[0].text)
        assert [("Zoo" in each) for each in seen] == [Right.MEMORY_READ in rights] * 4


@pytest.mark.slow
def test_a_lone_initialize_is_answered_as_plain_json(team):
    params = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "pi-pensieve", "version": "1"},
    }
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    reply = team.http.post("/mcp", json=request, headers={"Accept": "*/*"})
    assert reply.headers["content-type"] == "application/json"
    assert "Memory map" in reply.json()["result"]["instructions"]
    page = {"title": "Zoo", "content": "A zebra.", "summary": "new"}
    request |= {"method": "tools/call", "params": {"name": "write", "arguments": page}}
    team.http.post("/mcp", json=request, headers={"X-Pensieve-Agent": "codex"})
    [hit] = team.http.get("/api/v1/search", params={"q": "zebra"}).json()["hits"]
    assert hit["author"] == "codex"
    assert team.http.get("/api/v1/read", params={"id": hit["id"]}).json()["text"] == "A zebra."


@pytest.mark.slow
def test_an_edit_whose_answer_was_lost_is_made_once(cli, monkeypatch):
    class Repeating(Connection):
        def send(self, *request):
            super().send(*request)
            return super().send(*request)

    cli.json("memory", "on")
    cli.client().write_page("Zoo", "Animals:", "new")
    edit = {"name": "edit", "arguments": {"title": "Zoo", "summary": "s", "append": "- zebra"}}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": edit})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{line}\n{line}\n".encode())))
    monkeypatch.setattr("pensieve.cli.mcp._LAST_ANSWERS_SECONDS", 120)
    Bridge(Repeating(DataFolder(cli.data), 0, []), "/mcp").run()
    assert cli.client().page("Zoo")["content"].count("zebra") == 2
