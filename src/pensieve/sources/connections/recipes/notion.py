"""Notion's pages, through its hosted server or its local one."""

import re

from pensieve.sources.connections.reading.recipe import Call, Feed, Paging, Recipe, Row, Shape, Who
from pensieve.sources.connections.reading.values import as_text, as_url, from_json, pick

_PAGE_ID = re.compile(r"[0-9a-f]{32}(?![0-9a-f])")


def _fetched(text: str) -> Row:
    page = from_json(text) if text.lstrip().startswith("{") else {"text": text}
    if not isinstance(markup := page.get("text"), str):
        return dict(page)
    _, has_content, rest = markup.partition("<content>")
    if not has_content and "<page" not in markup:
        raise ValueError("not a page")
    return {**page, "content": rest.rpartition("</content>")[0]}


def _derive_hosted(row: Row) -> Row:
    page_id = _PAGE_ID.search(as_text(pick("id || url", row)).replace("-", ""))
    page_id_text = page_id[0] if page_id else as_text(row.get("id"))
    return {
        "page_id": page_id_text,
        # It may read `3 days ago (2026-02-10)`.
        "edited": as_text(row.get("timestamp")).rpartition("(")[2].removesuffix(")"),
        "link": as_url(row.get("url")) or f"https://www.notion.so/{page_id_text}",
    }


_FOUND = Shape(
    "page",
    id="page_id",
    title="title",
    text="page.content || content || highlight",
    url="link",
    updated="edited",
    derive=_derive_hosted,
)


def _search(query: str, filters: Row) -> Feed:
    call = Call(
        "notion-search",
        {"query": query, "filters?": dict(filters), "page_size?": "{size}", "cursor?": "{cursor}"},
        rows="results[?type == null || type == 'page']",
        paging=Paging(cursor="next_cursor"),
        size=25,
    )
    fetch = Call("notion-fetch", {"id|url": "{row.id}"}, decode=_fetched)
    return Feed(call, _FOUND, {"page": fetch}, settles=2 * 24 * 3600)


_TOPICS = ("recently edited pages", "meeting notes", "decision", "project plan", "design", "task")

HOSTED = Recipe(
    "notion-hosted",
    "notion",
    hosts=["mcp.notion.com"],
    marks=frozenset({"notion-search", "notion-fetch"}),
    feeds=[
        _search(_TOPICS[0], {}),
        *(
            _search(topic, {"created_date_range": {"start_date": "{start_day}"}})
            for topic in _TOPICS
        ),
    ],
    seen_only=[Feed(Call("notion-fetch", decode=_fetched), _FOUND)],
    caveat="Notion's hosted server cannot list changes, so only what its search finds is read.",
)


def _derive_local(row: Row) -> Row:
    pieces = pick("properties.* | [?type == 'title'].title[].plain_text", row)
    return {"name": None if pieces is None else "".join(pieces)}


_PAGE = Shape(
    "page",
    id="id",
    title="name",
    text="page.markdown",
    url="url",
    updated="last_edited_time",
    status="properties.* | [?type == 'status'].status.name | [0]",
    who=Who(email="person.email", picture="avatar_url"),
    people={
        "author": "[created_by, last_edited_by]",
        "assignee": "properties.* | [?type == 'people'].people[]",
    },
    derive=_derive_local,
)


def _user(text: str) -> Row:
    user = from_json(text)
    return {**user, "email": pick("person.email", user), "picture": user.get("avatar_url")}


LOCAL = Recipe(
    "notion-local",
    "notion",
    marks=frozenset({"API-post-search", "API-retrieve-a-page", "API-get-block-children"}),
    named_reads=frozenset({"API-post-search", "API-query-data-source"}),
    profile=Call("API-get-user", {"user_id": "{person}"}, decode=_user, adds="profiles"),
    feeds=[
        Feed(
            Call(
                "API-post-search",
                {
                    "sort": {"timestamp": "last_edited_time", "direction": "descending"},
                    "filter": {"property": "object", "value": "page"},
                    "page_size?": "{size}",
                    "start_cursor?": "{cursor}",
                },
                rows="results[?object == 'page']",
                paging=Paging(cursor="next_cursor", more="has_more"),
            ),
            _PAGE,
            {
                "page": Call(
                    "API-retrieve-page-markdown", {"page_id": "{row.id}"}, expects="markdown"
                )
            },
            newest_first=True,
            settles=120,
        )
    ],
)
