"""The `people` and `repo` tools, through the SDK's client."""

from contextlib import asynccontextmanager
from urllib.parse import urlencode

import httpx2
import known_history as known
import pytest
from known_history import MAYA, SAM, commit_as, functions
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from pensieve.app.views import Caller
from pensieve.server.mcp.endpoint import McpEndpoint

from recall_support import admitted
from subjects import notes_on

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def agent_in(app, folder):
    endpoint = McpEndpoint(app.inner, None)
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(admitted(endpoint))) as http:
        url = f"http://127.0.0.1:8123/mcp?{urlencode({'scope': 'auto', 'cwd': folder})}"
        transport = streamable_http_client(url, http_client=http)
        async with endpoint.running(), Client(transport) as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result
                return result.content[0].text

            yield call


async def test_the_three_questions_and_the_parts_of_a_repo_keep_to_the_scope(app, home):
    shop, other = known.make(home / "shop"), known.start(home / "other")
    odd = ("Eve \x1b[2J Outsider", "eve@other.example")
    commit_as(other, odd, 1, {"refunds.py": functions("issue_refund")})
    for each in (shop, other):
        app.search("refund", each)
    async with agent_in(app, shop) as call:
        walter, priya = (await call("people", topic="refund")).splitlines()
        assert walter.startswith("Walter Okafor <walter@acme.dev>: 92%, 11 lines; inactive since")
        assert priya.endswith("src/billing/refunds.py:4")
        assert "shop: 2 commits" in await call("people", name="sam")
        assert "25 lines (24%), 4 commits; mostly src/auth" in await call("people", repo="shop")
        gap = await call("repo", part="gaps")
        assert gap.startswith("src/billing/: 30 lines by Walter Okafor (97%, inactive since")
        assert gap.endswith("known to 0 active; ask Priya Raman (3%)")
        assert "next to src/orders/" in await call("repo", part="unexplored")
        hit = await call("search", query="person:maya")
        assert MAYA[1] in await call("read", id=hit.split()[0])

        assert "Nobody" in await call("people", fails=True, name="Eve")
        await call("people", fails=True, repo=str(other))
        await call("repo", fails=True, repo="other", part="gaps")
        assert "No hits" in await call("search", query="by:eve")
    async with agent_in(app, other) as call:
        assert (await call("people", topic="refund")).startswith("Eve [2J Outsider <")


@pytest.mark.slow
async def test_an_overview_has_topics_with_their_files_and_authors(app, home):
    folder = known.start(home / "notes")
    commit_as(folder, SAM, 2, notes_on("garden", each=8))
    commit_as(folder, MAYA, 1, notes_on("sailing", each=8))
    app.search("rudder", folder)
    app.inner.topics.of(Caller("all"), wait=120)
    async with agent_in(app, folder) as call:
        topics = [line for line in (await call("repo")).splitlines() if line.startswith("- ")]
    assert {("garden/" in line, line.partition("; by ")[2]) for line in topics} == {
        (True, f"{SAM[0]} (100%)"),
        (False, f"{MAYA[0]} (100%)"),
    }
