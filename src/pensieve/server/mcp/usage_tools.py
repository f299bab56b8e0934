"""The tools that report on agents' calls. They keep what was counted apart from estimates."""

from collections.abc import Callable

from mcp.server import MCPServer

from pensieve.app.application import Application
from pensieve.app.token_value import BYTES_PER_TOKEN, estimated_tokens
from pensieve.app.tool_usage import HOOK, Sums, Usage
from pensieve.server.mcp.support import tool


def add_usage_tools(
    server: MCPServer, application: Application, list_bytes: Callable[[], int]
) -> None:
    """`list_bytes` gives the size of the list of default tools."""

    @tool(server)
    def usage_stats(days: int = 30) -> str:
        """Count all agents' calls to each tool and hook, with failures and mean times."""
        return _stats(application.tool_usage.over(days))

    @tool(server)
    def token_value(days: int = 30) -> str:
        """Estimate the tokens that Pensieve's replies cost, beside the files that they came from.
        Pass them on as estimates."""
        return _value(application.tool_usage.over(days), list_bytes())


def _heading(usage: Usage) -> str:
    hooks = sum(each.calls for name, each in usage.tools.items() if name.startswith(HOOK))
    total = sum(usage.tools.values(), Sums())
    return (
        f"From {usage.since} to today, for every agent and scope. Tool calls: "
        f"{total.calls - hooks:,}. Hook runs: {hooks:,}. Bytes returned: {total.reply_bytes:,}."
    )


def _stats(usage: Usage) -> str:
    lines = [
        f"{name}  calls {each.calls:,}, failed {each.failures:,}, empty {each.empty:,}, "
        f"mean {each.seconds / each.calls * 1000:,.0f} ms, returned {each.reply_bytes:,} bytes"
        for name, each in usage.tools.items()
    ]
    return "\n".join([_heading(usage), *lines])


def _value(usage: Usage, list_bytes: int) -> str:
    def about(size: int) -> str:
        return f"about {estimated_tokens(size):,} tokens"

    lines = [
        _heading(usage),
        f"The rest are estimates, at {BYTES_PER_TOKEN} bytes a token.",
        f"All replies: {about(sum(usage.tools.values(), Sums()).reply_bytes)}.",
        f"The default tool list: {about(list_bytes)} in each model request that carries it.",
    ]
    compared = [
        f"{name}: {about(each.reply_bytes)}, against {about(each.file_bytes)} for whole files."
        for name, each in usage.tools.items()
        if each.file_bytes
    ]
    if compared:
        lines += [
            *compared,
            "Method: the whole file is that of a call's first hit, or the one read, at each call. "
            "The difference is no measured saving: without Pensieve an agent may read less or "
            "more. bench/agent_search.py, in Pensieve's clone, measures that.",
        ]
    return "\n".join(lines)
