"""Makes a recipe's calls, and reads every page or says that it could not."""

import csv
import json
from collections.abc import Generator, Iterator
from itertools import count
from typing import Any

from pensieve.mcp_client.complaints import complaint
from pensieve.mcp_client.records import Reply, ServerError, Tool
from pensieve.sources.connections.read_only.gate import Gate
from pensieve.sources.connections.reading.arguments import arguments_for, page_size
from pensieve.sources.connections.reading.recipe import Call, Row
from pensieve.sources.connections.reading.values import as_line, as_text, pick

MOST_PAGES = 1000
MALFORMED = (TypeError, ValueError, LookupError, AttributeError, RecursionError)
"""What reading a reply of the wrong form raises."""
_SHOWN_CHARS = 300
_IS_AN_ERROR = (
    "error || errors || errorMessages || object == 'error' || status == 'error'"
    " || success == `false` || ok == `false`"
)


class Reader:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._tools = {tool.name: tool for tool in gate.tools()}

    def has(self, call: Call) -> bool:
        return any(name in self._tools for name in call.names)

    def tool(self, call: Call) -> Tool:
        for name in call.names:
            if name in self._tools:
                return self._tools[name]
            if name in self._gate.refused:
                raise ServerError("misfit", f"The tool {name} may write, so it was not called.")
        raise ServerError("misfit", f"The server has no tool {call.names[0]}.")

    def whole(self, call: Call, variables: Row) -> Any:
        rows = list(self.rows(call, variables))
        return rows if call.rows else rows[0]

    def rows(self, call: Call, variables: Row) -> Iterator[Row]:
        found: dict[str, Row] = {}
        calls = count(1)
        while True:
            before = len(found)
            if (yield from self._query(call, variables, found, calls)):
                return
            if not call.paging.narrow or len(found) == before:
                raise _incomplete(call, f"gave {len(found)} rows, and has more that it holds back")
            variables = {**variables, **call.paging.narrow(list(found.values()))}

    def _query(
        self, call: Call, variables: Row, found: dict[str, Row], calls: Iterator[int]
    ) -> Generator[Row, None, bool]:
        """Yield the rows that are not in `found`, and return whether the query has no others."""
        paging, tool = call.paging, self.tool(call)
        seen: set[str] = set()
        cursors: set[str] = set()
        turn: Row = {}
        offset, withheld = 0, False
        for page in count(2):
            if next(calls) > MOST_PAGES:
                raise _incomplete(call, f"has over {MOST_PAGES:,} pages")
            body = self._body(call, tool, {**variables, **turn})
            rows, before = rows_in(call, body), len(seen)
            for row in rows:
                seen.add(identity := _identity(row))
                if identity not in found:
                    found[identity] = row
                    yield row
            offset += len(rows)
            withheld |= bool(_number(pick(paging.withheld, body)))
            more, total = pick(paging.more, body), _number(pick(paging.total, body))
            if (cursor := as_text(pick(paging.cursor, body))) and more is not False:
                if cursor in cursors:
                    raise _incomplete(call, "gave the same page again")
                cursors.add(cursor)
                turn = {"cursor": cursor}
                continue
            is_full = paging.full_means_more and not cursors and len(rows) >= page_size(call, tool)
            is_short = more is True or (is_full if total is None else len(seen) < total)
            has_next = paging.by_count and len(seen) > before and offset < (paging.most or 1e9)
            if not (is_short and has_next):
                break
            turn = {"offset": offset, "page": page}
        return not (is_short or withheld)

    def _body(self, call: Call, tool: Tool, variables: Row) -> Any:
        return decode(call, self._gate.call(tool.name, arguments_for(call, tool, variables)))


def decode(call: Call, reply: Reply) -> Any:
    text = reply.text
    if not text.strip() and reply.structured is not None:
        text = json.dumps(reply.structured)
    try:
        body = call.decode(text)
    except (ValueError, RecursionError, csv.Error):
        if not isinstance(reply.structured, dict) or set(reply.structured) == {"result"}:
            raise _refusal(call, text, is_sure=False) from None
        body = reply.structured
    if isinstance(body, dict) and pick(_IS_AN_ERROR, body):
        raise _refusal(call, text, is_sure=True)
    return body


def _refusal(call: Call, text: str, *, is_sure: bool) -> ServerError:
    """Some servers send their service's error as a success."""
    said = as_line(text[: 10 * _SHOWN_CHARS])
    shown = said[:_SHOWN_CHARS].rstrip(".") or "nothing"
    if is_sure or said.lower().startswith(("error", "failed")):
        return complaint(said, f"{call.names[0]} failed: {shown}.")
    message = f"The reply of {call.names[0]} is not in a known form: {shown}."
    return complaint(shown, message, "misfit")


def rows_in(call: Call, body: Any) -> list[Row]:
    rows = pick(call.rows, body) if call.rows else [body]
    if not isinstance(rows, list) or not all(
        isinstance(row, dict) and (not call.expects or call.expects in row) for row in rows
    ):
        has = ", ".join(list(body)[:8]) if isinstance(body, dict) else type(body).__name__
        raise ServerError("misfit", f"The reply of {call.names[0]} has changed: it holds {has}.")
    return rows


def _identity(row: Row) -> str:
    return json.dumps(pick("key || gid || id || @", row))


def _number(value: Any) -> int | None:
    text = as_text(value)
    return int(text) if text.isdecimal() and len(text) < 12 else None


def _incomplete(call: Call, why: str) -> ServerError:
    return ServerError("misfit", f"The collection is incomplete: {call.names[0]} {why}.")
