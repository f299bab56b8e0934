"""The likely places of things in the replies of a server that has no recipe."""

import hashlib
import json
import re
from typing import Any

from pensieve.sources.connections.items import Kind
from pensieve.sources.connections.reading.recipe import Row, Shape, Who
from pensieve.sources.connections.reading.values import as_text, pick

CURSOR = (
    "next_cursor || nextCursor || next_page_token || nextPageToken || pageInfo.endCursor"
    " || response_metadata.next_cursor"
)
MORE = (
    f"not_null(has_more, hasMore, hasNextPage, pageInfo.hasNextPage, ({CURSOR}) && `true` || null)"
)
TOTAL = "_is_list && not_null(total, total_count, totalCount) || null"
"""The `total` of a single record may be a price."""
WITHHELD = f"!({CURSOR}) && not_null(remainingCount, remaining_count) || null"
_ABOUT_THE_PAGE = ("data", "result", "meta", "paging", "pagination")
_OPENING = re.compile(r"\s*+(?=[\[{])")


def decode(text: str) -> Any:
    """Prose is one record. In JSON, `_rows` is the list of records, if there is plainly one."""
    if (body := _as_json(text.strip())) is None:
        if not text.strip():
            raise ValueError("an empty reply")
        is_complaint = text.lstrip()[:5].lower() == "error"
        return {"error": text} if is_complaint else {"_rows": [{"text": text}]}
    if isinstance(body, list):
        return {"_rows": [each if isinstance(each, dict) else {"text": each} for each in body]}
    if (rows := _rows(body)) == [body]:
        return {**body, "_rows": rows}
    nested = (body[name] for name in _ABOUT_THE_PAGE if isinstance(body.get(name), dict))
    about = {name: value for each in nested for name, value in each.items()}
    return {**about, **body, "_rows": rows, "_is_list": not pick("id || key", about)}


def shape(kind: Kind) -> Shape:
    return Shape(
        kind,
        id="id || gid || key || uuid || url || _digest",
        title="title || name || subject || summary || _text",
        text="_text",
        url="html_url || web_url || permalink || url || link",
        updated="updated_at || updatedAt || updated || modified_at || created_at || date || ts",
        status="status || state",
        private="private || is_private || is_im || is_mpim || confidential",
        who=Who(id="id || login || username", name="name || display_name || displayName"),
        people={"author": "author || creator || user || from", "assignee": "assignee || assignees"},
        derive=_derive,
    )


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]


def _as_json(text: str) -> Any:
    """Some servers send a list as one JSON value after another."""
    values, at = [], 0
    while start := _OPENING.match(text, at):
        try:
            value, at = json.JSONDecoder().raw_decode(text, start.end())
        except ValueError:
            return None
        values.append(value)
    if not values or at < len(text):
        return None
    return values[0] if len(values) == 1 else values


def _rows(body: Row) -> list[Row]:
    if pick("id || key", body):
        return [body]
    lists = [
        value
        for value in body.values()
        if isinstance(value, list) and all(isinstance(each, dict) for each in value)
    ]
    if lists:
        return max(lists, key=len)
    inner = pick("data || result", body)
    return _rows(inner) if isinstance(inner, dict) else [body]


def _derive(row: Row) -> Row:
    own = {name: value for name, value in row.items() if name != "given"}
    text = as_text(pick("text || body || content || description || notes || message", row))
    return {"_digest": digest(own), "_text": text or json.dumps(own, ensure_ascii=False, indent=1)}
