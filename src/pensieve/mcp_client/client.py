"""`connect` gives a blocking session. The SDK runs in a thread of the session's own."""

import json
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client
from mcp.client.stdio import get_default_environment
from mcp.types import CallToolResult, Implementation

from pensieve.core.build import VERSION
from pensieve.mcp_client.failures import failure, keep_out_of_the_log, of_tool, silence
from pensieve.mcp_client.http import NewTransport, http
from pensieve.mcp_client.oauth import auth_for
from pensieve.mcp_client.records import Limits, OAuth, Reply, Server, ServerError, Tool
from pensieve.mcp_client.secrets import HIDDEN, credentials, has_own_credentials
from pensieve.mcp_client.stdio import stdio
from pensieve.mcp_client.watch import Watch

Result = TypeVar("Result")

_NOT_STREAMABLE = (400, 404, 405)


@contextmanager
def connect(
    server: Server,
    *,
    oauth: OAuth | None = None,
    inherited: Mapping[str, str] | None = None,
    limits: Limits | None = None,
    interrupt: Future[Exception] | None = None,
    transport: NewTransport | None = None,
) -> Iterator["Line"]:
    """Start or reach a server. On leaving, its process and all that it started have ended.

    `inherited` is the environment under the server's own. Another thread can end whatever is
    being waited for, by giving `interrupt` the error to raise. With `transport`, every HTTP request
    goes through one that it makes, and never through a proxy.
    """
    keep_out_of_the_log()
    inherited = get_default_environment() if inherited is None else inherited
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal(name="mcp-client"))

        def opened(server: Server, watch: Watch, *, probes: bool) -> Line:
            if interrupt:
                interrupt.add_done_callback(lambda done: watch.end(done.result()))
            line = Line(server, watch, portal, probes=probes)
            stack.callback(line.close)
            line.open(oauth, inherited, transport)
            return line

        # Some programs exit, or say nothing, when the first message is not `initialize`. So the
        # newest protocol, which has no such message, is tried first only with streamable HTTP.
        is_streamable = bool(server.url) and not server.is_sse
        try:
            line = opened(server, watch := Watch(limits or Limits()), probes=is_streamable)
        except ServerError as first:
            is_older = is_streamable and watch.status in _NOT_STREAMABLE
            is_newer = bool(server.command) and first.trouble in ("misfit", "tool_failed")
            if not (is_older or is_newer):
                raise
            try:
                other = replace(server, is_sse=is_older)
                line = opened(other, Watch(watch.limits), probes=is_newer)
            except ServerError as second:
                raise (first if second.trouble in ("misfit", "died") else second) from None
        yield line


class Line:
    """Deadlines are kept here, in the caller's thread, whatever the SDK is waiting for."""

    def __init__(
        self, server: Server, watch: Watch, portal: BlockingPortal, *, probes: bool
    ) -> None:
        self._server, self._watch, self._portal, self._probes = server, watch, portal, probes
        self._credentials = credentials(server)
        self._holding: Future[None] | None = None

    def open(
        self, oauth: OAuth | None, inherited: Mapping[str, str], way: NewTransport | None
    ) -> None:
        ready: Future[Client] = Future()
        self._holding = self._portal.start_task_soon(self._hold, oauth, inherited, way, ready)
        self._client = self._await(ready, self._watch.limits.start_seconds)

    def close(self) -> None:
        if self._holding:
            self._holding.cancel()

    @property
    def is_open(self) -> bool:
        return not self._watch.ended.done()

    @property
    def title(self) -> str:
        return info.name if (info := self._client.server_info) else ""

    @property
    def instructions(self) -> str:
        return self._client.instructions or ""

    def tools(self) -> Sequence[Tool]:
        return self._ask(self._all_tools)

    def call(self, name: str, arguments: Mapping[str, Any]) -> Reply:
        result = self._ask(lambda: self._client.call_tool(name, dict(arguments)))
        text, structured = _text_of(result), result.structured_content
        if result.is_error:
            raise of_tool(name, text, self._server)
        if structured is not None and self._credentials:
            structured = json.loads(self._without_credentials(json.dumps(structured)))
        blocks = []
        if any(each.type != "text" for each in result.content):
            blocks = [
                json.loads(
                    self._without_credentials(
                        each.model_dump_json(by_alias=True, exclude_none=True)
                    )
                )
                for each in result.content
            ]
        return Reply(self._without_credentials(text), structured, blocks)

    async def _hold(
        self,
        oauth: OAuth | None,
        inherited: Mapping[str, str],
        way: NewTransport | None,
        ready: Future[Client],
    ) -> None:
        server, watch = self._server, self._watch
        try:
            if server.command:
                transport = stdio(server, inherited, watch)
            else:
                auth = None if not oauth or has_own_credentials(server) else auth_for(server, oauth)
                transport = http(server, auth, watch, way)
            async with Client(
                transport,
                client_info=Implementation(name="pensieve", version=VERSION),
                mode="auto" if self._probes else "legacy",
                validate_tool_results=False,
                cache=None,
            ) as client:
                ready.set_result(client)
                await anyio.sleep_forever()
        except Exception as error:
            watch.end(error)

    async def _all_tools(self) -> list[Tool]:
        tools: dict[str, Tool] = {}
        cursor, seen, most = None, set(), self._watch.limits.tools
        while True:
            page = await self._client.list_tools(cursor=cursor)
            for each in page.tools:
                hints = each.annotations
                tools[each.name] = _stricter(
                    tools.get(each.name),
                    Tool(
                        each.name,
                        self._without_credentials(each.description or ""),
                        each.input_schema,
                        hints.read_only_hint if hints else None,
                        hints.destructive_hint if hints else None,
                        each.output_schema,
                    ),
                )
            if len(tools) > most or page.next_cursor in seen:
                raise ServerError("flooded", "The server's list of tools does not end.")
            if not (cursor := page.next_cursor):
                return list(tools.values())
            seen.add(cursor)

    def _ask(self, request: Callable[[], Awaitable[Result]]) -> Result:
        answer: Future[Result] = Future()
        if not self._watch.ended.done():
            self._watch.expect_a_reply()
            answer = self._portal.start_task_soon(request)
        try:
            return self._await(answer, self._watch.limits.call_seconds)
        finally:
            answer.cancel()

    def _await(self, answer: Future[Result], seconds: float) -> Result:
        server, watch = self._server, self._watch
        either: list[Future[Any]] = [answer, watch.ended]
        wait(either, seconds, FIRST_COMPLETED)
        error = answer.exception() if answer.done() else None
        if answer.done() and error is None:
            return answer.result()
        if error := watch.ended.result() if watch.ended.done() else error:
            reason = failure(error, server, watch)
            reason.http_status = watch.status
            raise reason from None
        raise silence(seconds, server, watch)

    def _without_credentials(self, text: str) -> str:
        for each in self._credentials:
            text = text.replace(each, HIDDEN)
        return text


def _stricter(before: Tool | None, tool: Tool) -> Tool:
    """A name that is listed twice keeps the warning that either listing gave."""
    return (
        before if before and (before.read_only_hint is False or before.destructive_hint) else tool
    )


def _text_of(result: CallToolResult) -> str:
    blocks = (getattr(each, "resource", each) for each in result.content)
    return "\n".join(text for each in blocks if (text := getattr(each, "text", None)))
