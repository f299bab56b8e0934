"""Messages in one form, from the Markdown of Slack's own server and the CSV of korotovsky's."""

import csv
import html
import io
import re

from pensieve.sources.connections.reading.recipe import Row
from pensieve.sources.connections.reading.values import as_text, from_json, pick

_ID = re.compile(r"\b[CDG][A-Z0-9]+\b")
_SENDER = re.compile(r"([^<(]*)(?:<([^<>]*)>)?.*?\((?:ID: ?)?([UWB][A-Z0-9]*)\)")
_HIT = re.compile(r"^### Result \d+ of \d+ *\n", re.MULTILINE)
_IN_THREAD = re.compile(r"^(?:=== THREAD [A-Z]+.*===|--- Reply \d+ of \d+ ---) *$", re.MULTILINE)
_TRAILER = re.compile(r"^(?:Context (?:before|after)|Reactions:|No thread mes+ages)", re.MULTILINE)
_CURSOR = re.compile(r"cursor\W{1,3}?`([^`]+)`")


def search_results(text: str) -> Row:
    body, cursor = _envelope(text, "results")
    blocks = _HIT.split(body)[1:]
    if not blocks and not re.search(r"No (?:results|messages) found|\(0 results\)", body):
        raise ValueError("no results, and no word that there are none")
    messages = []
    for block in blocks:
        head, _, said = block.partition("\nText:")
        fields = _fields(head)
        link = fields.get("permalink", "").rpartition("](")[2].removesuffix(")")
        name, _, channel = fields.get("channel", "").rpartition("(ID:")
        message = _message(fields, said.strip().removesuffix("---"))
        has_replies = fields.get("reply count", "0") != "0"
        thread = _thread_in(link) or (message["ts"] if has_replies else "")
        messages.append(_placed(message, channel.strip(" )"), name, thread, link))
    return {"messages": messages, "cursor": cursor}


def thread(text: str) -> Row:
    body, cursor = _envelope(text, "messages")
    messages = []
    for block in _IN_THREAD.split(body)[1:]:
        head, marker, rest = block.partition("Message TS:")
        if marker:
            ts, _, said = rest.partition("\n")
            messages.append(_message({**_fields(head), "message_ts": ts.strip()}, said))
    if not messages:
        raise ValueError("no messages")
    return {"messages": messages, "cursor": cursor}


def message_table(text: str) -> Row:
    rows = _table(text, "MsgID")
    messages = []
    for row in rows:
        where, link = row["Channel"], row.get("Permalink") or ""
        channel = _ID.match(where) or _ID.search(link.partition("/archives/")[2])
        name = "".join(re.findall(r"[#@][^\s()]+", where)[:1])
        sender = {"id": row["UserID"], "name": row["RealName"] or row["UserName"]}
        message = {"ts": row["MsgID"], "by": sender, "text": row["Text"]}
        messages.append(
            _placed(message, channel[0] if channel else name, name, row["ThreadTs"], link)
        )
    return {"messages": messages, "cursor": pick("[-1].Cursor", rows)}


def channel_table(text: str) -> Row:
    rows = _table(text, "ID")
    # One row for the page, so that finding a channel takes no walk through thousands.
    page = {"known": {each: True for row in rows for each in (row["ID"], row["Name"])}}
    return {"channels": [page], "cursor": pick("[-1].Cursor", rows)}


def profile(text: str) -> Row:
    fields = _fields(_envelope(text, "result")[0])
    if "user id" not in fields:
        raise ValueError("not a profile")
    return {**fields, "name": fields.get("real name"), "picture": fields.get("profile pic")}


def user_table(text: str) -> Row:
    rows = [] if text.startswith("No users found") else _table(text, "UserID")
    # More than one row would mean that the id was taken for part of a name.
    user = rows[0] if len(rows) == 1 else {}
    return {"name": user.get("RealName"), "email": user.get("Email"), "title": user.get("Title")}


def _table(text: str, first_column: str) -> list[dict[str, str]]:
    if not text.startswith(f"{first_column},"):
        raise ValueError("not the table")
    return list(csv.DictReader(io.StringIO(text, newline=""), restval=""))


def _envelope(text: str, field: str) -> tuple[str, str | None]:
    reply = from_json(text) if text.lstrip().startswith("{") else {field: text}
    cursor = _CURSOR.search(as_text(reply.get("pagination_info", text[-500:])))
    return as_text(reply.get(field)), cursor[1] if cursor else None


def _fields(head: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in head.splitlines())
    return {name.strip().lower(): value.strip() for name, _, value in pairs}


def _message(fields: Row, said: str) -> Row:
    sender = _SENDER.match(fields.get("from", "")[:300])
    by = dict(zip(("name", "email", "id"), sender.groups(), strict=True)) if sender else None
    said = re.sub(r"<([@#])\w+\|([^<>]+)>", r"\1\2", _TRAILER.split(said)[0])
    return {"ts": fields.get("message_ts"), "by": by, "text": html.unescape(said)}


def _thread_in(link: str) -> str:
    return "".join(re.findall(r"thread_ts=(\d+\.\d+)", link)[:1])


def _placed(message: Row, channel: str, name: str, thread: str, link: str) -> Row:
    return {**message, "channel": channel, "place": name.strip(), "thread_ts": thread, "link": link}
