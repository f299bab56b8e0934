"""Pages for the tests of recall, and an MCP client that skips the guard."""

from contextlib import asynccontextmanager
from urllib.parse import urlencode

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from pensieve.core.access import OWNER, Principal
from pensieve.memory.recall.records import Question
from pensieve.memory.records import PageFile
from pensieve.server.guard import PRINCIPAL
from pensieve.server.mcp.endpoint import McpEndpoint
from pensieve.workspace.services import Call


def typed(body, type="topic"):
    return f"---\ntype: {type}\n---\n{body}\n"


def with_rights(*rights):
    return Principal("some", "some", frozenset(rights))


class Pages:
    """The wiki of some commons, as its owner."""

    def __init__(self, commons):
        self.commons = commons
        self.reader, self.writer = commons.memory.reader(OWNER), commons.memory.writer(OWNER, "pi")

    def put(self, pages, modified=None):
        files = [PageFile(title, text, modified) for title, text in pages.items()]
        outcomes = self.writer.import_pages(files, force=True)
        assert not [each for each in outcomes if each.state == "skipped"]

    def recall(self, text, *keywords, **options):
        return self.reader.recall(Question(text, keywords, **options))

    def titles(self, *arguments, **options):
        passages = self.recall(*arguments, **options).passages
        return list(dict.fromkeys(each.title for each in passages))

    def service(self, tool, method, **params):
        return self.commons.broker.invoke(tool, method, params, Call(OWNER, "http://127.0.0.1"))


def admitted(endpoint, principal=OWNER):
    async def app(scope, receive, send):
        await endpoint(scope | {PRINCIPAL: principal}, receive, send)

    return app


@asynccontextmanager
async def agent_of(served, principal=OWNER, mode="auto", **query):
    endpoint = McpEndpoint(served)
    transport = httpx2.ASGITransport(admitted(endpoint, principal))
    async with httpx2.AsyncClient(transport=transport) as http:
        link = streamable_http_client(f"http://127.0.0.1/mcp?{urlencode(query)}", http_client=http)
        async with endpoint.running(), Client(link, mode=mode) as client:
            yield client


async def said(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    [block] = result.content
    return block.text
