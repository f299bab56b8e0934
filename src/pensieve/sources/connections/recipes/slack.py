"""The Slack messages that are from, to or about the user. A thread is one item."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pensieve.sources.connections.reading.recipe import Call, Feed, Paging, Recipe, Row, Shape
from pensieve.sources.connections.reading.values import pick
from pensieve.sources.connections.recipes import slack_replies

_PAGING = Paging(cursor="cursor")
_PAGE = {"limit?": "{size}", "cursor?": "{cursor}"}
# The first query finds the user's id, which the last two need.
_QUERIES = {"from:me": "", "to:me": "", "<@{my_id}>": "my_id", "with:<@{my_id}>": "my_id"}


def _derive(row: Row) -> Row:
    """A search names a direct conversation after the other person's id."""
    if not (row["channel"].startswith("D") or row["place"].startswith(("#mpdm-", "Group DM"))):
        return {}
    parties = [pick("given.my_id", row), *re.findall(r"^#([UW][A-Z0-9]+)$", row["place"])]
    author = pick("thread[0].by.id || by.id", row)
    return {"recipients": [{"id": each} for each in parties if each != author], "is_private": True}


_CONVERSATION = Shape(
    "message",
    id="channel && ts && [channel, thread_ts || ts]",
    title="not_null(thread[0].text, text)",
    text="not_null(thread[0].text, text)",
    url="link",
    updated="thread[-1].ts || ts",
    place="place",
    private="is_private",
    people={"author": "thread[0].by || by", "recipient": "recipients"},
    comments="thread[1:].{by: by, at: ts, text: text}",
    derive=_derive,
)


def _feeds(search: Call, name: str, shape: Shape, replies: Call) -> Sequence[Feed]:
    return [
        Feed(
            replace(
                search,
                arguments={name: f"{query} after:{{day_before}}", **search.arguments},
                when=when,
            ),
            shape,
            {"thread": replies},
            mine="author" if query == "from:me" else None,
        )
        for query, when in _QUERIES.items()
    ]


_THREAD = Call(
    "slack_read_thread",
    {"channel_id": "{row.channel}", "message_ts|thread_ts": "{row.thread_ts}", **_PAGE},
    rows="messages",
    paging=_PAGING,
    decode=slack_replies.thread,
    when="row.thread_ts",
    adds="replies",
)


def _hosted(tool: str, adds: str = "") -> Sequence[Feed]:
    arguments = {**_PAGE, "sort?": "timestamp", "include_context?": False}
    search = Call(
        tool,
        arguments,
        "messages",
        _PAGING,
        size=20,
        decode=slack_replies.search_results,
        adds=adds,
    )
    return _feeds(search, "query", _CONVERSATION, _THREAD)


HOSTED = Recipe(
    "slack-hosted",
    "slack",
    hosts=["mcp.slack.com"],
    marks=frozenset({"slack_search_public", "slack_read_thread"}),
    # What only the second search finds is private, by that tool's name.
    feeds=[
        *_hosted("slack_search_public"),
        *_hosted("slack_search_public_and_private", adds="private messages"),
    ],
    profile=Call(
        "slack_read_user_profile",
        {"user_id": "{person}"},
        decode=slack_replies.profile,
        adds="profiles",
    ),
)


def _derive_local(row: Row) -> Row:
    """A search does not say which channels are private, so all are but the listed ones."""
    public = row["given"].get("public", ())
    is_listed = any(row["channel"] in page["known"] for page in public)
    return {"is_private": not is_listed, **_derive(row)}


_REPLIES = Call(
    "conversations_replies",
    {"channel_id": "{row.channel}", "thread_ts": "{row.thread_ts}", **_PAGE},
    rows="messages",
    paging=_PAGING,
    decode=slack_replies.message_table,
    when="row.thread_ts",
    adds="replies",
)
_SEARCH = Call(
    "conversations_search_messages", _PAGE, "messages", _PAGING, decode=slack_replies.message_table
)
_FOUND_LOCALLY = replace(_CONVERSATION, derive=_derive_local)

LOCAL = Recipe(
    "slack-local",
    "slack",
    marks=frozenset({"conversations_history", "conversations_replies", "channels_list"}),
    # These read, but mcp-go marks a tool as destructive unless it is told otherwise.
    named_reads=frozenset(
        {
            "conversations_history",
            "conversations_replies",
            "conversations_search_messages",
            "channels_list",
            "users_search",
        }
    ),
    lookups={
        "public": Call(
            "channels_list",
            {"channel_types": "public_channel", **_PAGE},
            rows="channels",
            paging=_PAGING,
            size=999,
            decode=slack_replies.channel_table,
        )
    },
    feeds=_feeds(_SEARCH, "search_query", _FOUND_LOCALLY, _REPLIES),
    profile=Call(
        "users_search", {"query": "{person}"}, decode=slack_replies.user_table, adds="profiles"
    ),
)
