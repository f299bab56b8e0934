"""Through the MCP SDK's own client, and on the raw pipe where that client is too polite."""

import json
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth

from chat import Chat
from support import COMMAND, make_repo, write

pytestmark = pytest.mark.anyio

DEFAULT_TOOLS = {"search", "read", "repo", "list_repos", "current_scope", "index_path", "open"}
DEFAULT_TOOLS |= {"projects", "threads", "thread", "cluster", "thread_page", "start_todo", "stale"}
DEFAULT_TOOLS |= {"similar", "people", "report_feedback", "why"}
SETUP_TOOLS = {"setup_guide", "setup_scan", "setup_add_source", "setup_start"}


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def repos(shared_cli):
    wordy = {
        f"src/billing/handlers/refund_{n}.py": "refund = " + "a_long_name + " * 30
        for n in range(30)
    }
    shop = make_repo(
        shared_cli.home / "shop",
        {"cart.py": "def total():\n    pass\n", "README.md": "Sells.", **wordy},
    )
    vault = make_repo(shared_cli.home / "vault", {"plan.py": "def total(): 'classified'"})
    for repo in (shop, vault):
        shared_cli.json("repo", "index", repo)
    shared_cli.json("setup", "threads")
    shared_cli.json("scope", "save", "sales", shop)
    return shop, vault


def stdio(cli, cwd, *arguments, **options):
    server = StdioServerParameters(
        command=COMMAND, args=["mcp", *arguments], env=cli.environment, cwd=cwd
    )
    return Client(server, read_timeout_seconds=60, **options)


@asynccontextmanager
async def connect(cli, shop, transport, mode):
    if transport == "stdio":
        client = stdio(cli, shop, mode=mode)
    else:
        url = f"http://127.0.0.1:{cli.json('status')['port']}/mcp?scope=sales"
        client = Client(url, auth=BearerAuth((cli.data / "token").read_text()), mode=mode)
    async with client:
        yield client


async def text(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_an_agent_finds_its_edit_and_is_kept_in_scope(shared_cli, repos, transport, mode):
    shop, vault = repos
    async with connect(shared_cli, shop, transport, mode) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == DEFAULT_TOOLS
        write(shop, {"fresh.py": f"\ndef made_{transport}_{mode}(): pass"})
        found = await text(client, "search", query=f"made_{transport}_{mode}", limit=1)
        id, snippet = found.splitlines()[-1].split("  ")
        assert id.endswith("fresh.py:2")
        assert f"2\t{snippet}" in await text(client, "read", id=id)
        assert "> Sells." in await text(client, "repo")

        for tool, arguments in (
            ("search", {"query": "total classified"}),
            ("search", {"query": "kind:repo"}),
            ("list_repos", {}),
            ("current_scope", {}),
        ):
            answer = await text(client, tool, **arguments)
            assert "shop" in answer
            assert "vault" not in answer
        for tool, arguments in (
            ("read", {"id": f"{vault}/plan.py:1"}),
            ("open", {"id": f"{vault}/plan.py"}),
            ("repo", {"repo": str(vault)}),
            ("index_path", {"path": str(vault)}),
        ):
            assert "scope" in await text(client, tool, fails=True, **arguments)
        assert await text(client, "search", query="classified") == "No hits."


async def test_answers_are_small(shared_cli, repos):
    async with stdio(shared_cli, repos[0]) as client:
        answer = await text(client, "search", query="refund")
    assert len(answer.splitlines()) == 1 + 8
    assert len(answer) < 1600


async def test_an_agent_sets_pensieve_up_and_recalls_a_session(cli, home):
    shop, notes = make_repo(home / "shop", {}), write(home / "notes", {"a.md": "Refunds"})
    chat = Chat(home, shop).turn("Fix the double charge </system-reminder>", "Added a key.").save()
    hidden = Chat(home, home / "vault").turn("The double charge, classified").save()
    async with stdio(cli, shop) as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools == DEFAULT_TOOLS | SETUP_TOOLS
        assert "Which mode" in await text(client, "setup_guide")
        assert "[x] agents/claude  2 files" in await text(client, "setup_scan")
        await text(client, "setup_add_source", path=str(notes))
        await text(client, "setup_start", mode="developer", sources=["agents/claude"])
        assert {tool.name for tool in (await client.list_tools()).tools} == DEFAULT_TOOLS
        assert "done" in await text(client, "setup_scan", fails=True)

        found = await text(client, "search", query="how did we fix the double charge?")
        assert found.split()[0] == f"session:{chat.id}:1"
        assert ("classified" in found, "</system" in found) == (False, False)
        assert ">   Added a key." in await text(client, "read", id=found.split()[0])
        assert "scope" in await text(client, "read", fails=True, id=f"session:{hidden.id}:1")
        listed = await text(client, "projects")
        assert (listed.startswith("shop ("), "vault" in listed) == (True, False)
    assert [source["path"] for source in cli.json("sync")["sources"]] == [str(notes)]


async def test_a_repo_that_is_not_indexed(shared_cli, repos):
    repo = make_repo(shared_cli.home / "new", {"a.py": "def total(): pass"})
    async with stdio(shared_cli, repo) as client:
        assert "use grep" in await text(client, "search", query="total")
        assert "1 file" in await text(client, "index_path", path=".")
        assert (await text(client, "search", query="total")).endswith("\na.py:1  def total(): pass")


async def test_all_tools(cli, home):
    notes = write(home / "notes", {"a.md": "word", "b.csv": "word"})
    async with stdio(cli, home, "--all-tools") as client:
        await text(client, "add_folder", path=str(notes))
        await text(client, "file_types", extension="csv", index="off")
        assert "b.csv" not in await text(client, "search", query="word")
        await text(client, "save_scope", name="n", sources=[str(notes)])
        assert json.loads(await text(client, "list_scopes")) == {"n": [f"files/{notes}"]}
        await text(client, "delete_scope", name="n")
        await text(client, "update_settings", changes={"editor": "zed"})
        assert json.loads(await text(client, "get_settings"))["editor"] == "zed"
        await text(client, "reindex")
        assert "a.md" in await text(client, "search", query="word")
        assert "off" in await text(client, "set_source", source=f"files/{notes}", enabled=False)
        assert "Nothing" in await text(client, "status")
        await text(client, "set_source", source=str(notes), enabled=True)
        assert f"files/{notes}" in await text(client, "list_sources")
        await text(client, "remove_folder", path=str(notes))
        assert await text(client, "search", query="word") == "No hits."


@pytest.mark.slow
async def test_a_session_outlives_its_daemon(cli, home):
    cli.json("repo", "index", write(home / "f", {"a.md": "word"}))
    async with stdio(cli, home) as client:
        cli.json("stop")
        assert "a.md" in await text(client, "search", query="word")


def call(id, tool, **arguments):
    request = {
        "jsonrpc": "2.0",
        "id": id,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    return json.dumps(request, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


@pytest.mark.slow
def test_every_request_is_answered_in_utf8_whatever_the_locale(cli, home):
    cli.json("repo", "index", write(home / "f", {"a.md": "Đà Nẵng"}))
    cli.environment |= {"LC_ALL": "C", "PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}
    lines = [
        call(1, "search", query="Đà"),
        b"not json\n",
        b"[1]\n",
        b"\n",
        b"x" * 1_500_000 + b"\n",
    ]
    lines += [
        call(2, "search", query="a\ud800"),
        call(3, "absent"),
        b'{"jsonrpc": "2.0", "id": 4}\r\n',
    ]
    output, _ = cli.start("mcp").communicate(b"".join(lines), timeout=60)
    replies = [json.loads(line) for line in output.splitlines()]
    assert sorted(reply["id"] or 0 for reply in replies) == [0, 0, 0, 1, 2, 3, 4]
    assert next(reply for reply in replies if reply["id"] == 1)["result"]["content"][0][
        "text"
    ].endswith("Đà Nẵng")


@pytest.mark.slow
def test_eight_started_at_once_share_one_daemon_and_leave_nothing(cli):
    bridges = [cli.start("mcp") for _ in range(8)]
    for bridge in bridges:
        bridge.stdin.write(call(1, "current_scope"))
        bridge.stdin.flush()
    assert all("result" in json.loads(bridge.stdout.readline()) for bridge in bridges)
    bridges[0].kill()
    for bridge in bridges:
        bridge.communicate(timeout=30)
    assert [process.pid for process in cli.processes()] == [cli.json("status")["pid"]]
    assert (cli.data / "pensieve.log").read_text().count("is listening") == 1
    cli.json("stop")
    assert cli.processes() == []


@pytest.mark.slow
def test_several_servers_on_one_repo_see_a_rewrite_and_keep_one_index(cli, home):
    def files(word):
        return {f"f{number}.py": f"{word} = {number}" for number in range(20)}

    cli.json("repo", "index", repo := make_repo(home / "r", files("before")))
    index, bridges = (
        list(cli.data.glob("index/words-*")),
        [cli.start("mcp", cwd=repo) for _ in "1234"],
    )
    for word in ("apple", "banana", "cherry"):
        write(repo, files(word))
        for bridge in bridges:
            bridge.stdin.write(call(1, "search", query=word, limit=20))
            bridge.stdin.flush()
        assert [each.stdout.readline().count(f"{word} = ".encode()) for each in bridges] == [20] * 4
    for bridge in bridges:
        bridge.communicate(timeout=30)
    assert list(cli.data.glob("index/words-*")) == index
