"""The pages, messages and documents that a session made for people, or used as context."""

import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from pensieve.sources.transcripts import events as ev

Reach = Literal["local", "git", "mcp", "restricted", "public", "private"]

_URL = re.compile(r"https?://[^\s<>\"'`\\)\]}]{1,500}")
_ARTIFACT = re.compile(r"https://claude\.ai/(?:\w+/)?artifacts?/")
_NOT_PUBLIC = re.compile(r"[^.]*|[\d.]+|.*:.*|.*\.(?:localhost|local|internal|lan|test|corp)")
_DOCUMENT = re.compile(
    r'"(?:file_path|absolute_path|path)":\s*"(/[^"\\]+\.(?:md|txt|rst|pdf|docx|pptx|xlsx|csv))"'
)
_TITLE = re.compile(r'"(?:title|name|subject|summary)":\s*"([^"\\]{1,100})"')
_WRITES = re.compile(r"create|update|send|post|add|write|publish|reply|append|edit", re.IGNORECASE)
_FETCHES = ("webfetch", "web_fetch")
_READS = ("read", "read_file")
# A transcript does not say who can see a channel or a mailbox, so all of them count as private.
_SERVICES: tuple[tuple[re.Pattern[str], str, Reach], ...] = (
    (re.compile("slack|mail|outlook|teams|discord"), "message", "private"),
    (re.compile("notion|confluence|drive|docs|granola"), "page", "mcp"),
    (re.compile("jira|linear|asana|atlassian"), "ticket", "mcp"),
)
_SEARCHED_CHARS = 20_000


class Link(Struct, array_like=True, frozen=True, gc=False):
    time: float
    kind: str
    title: str
    reach: Reach
    place: str
    """A URL or a path, if there is one."""
    is_made: bool = False


def links_in_prompt(prompt: ev.Prompt) -> Iterator[Link]:
    """Nothing shows that a pasted link is open to all."""
    for url in _urls(prompt.text):
        yield _web_link(prompt.time, url, "restricted")


def may_link(call: ev.Call) -> bool:
    tool = call.tool.lower()
    return bool(call.server) or tool in _FETCHES or tool in _READS or "artifact" in tool


def links_in_call(call: ev.Call, result: ev.Result) -> Iterator[Link]:
    tool, time = call.tool.lower(), result.time
    if not call.server and tool in _FETCHES:
        yield from (_web_link(time, url, "public") for url in _urls(call.input))
    elif not call.server and tool in _READS:
        if document := _DOCUMENT.search(call.input):
            yield Link(time, "file", document[1].rpartition("/")[2], "local", document[1])
    elif "artifact" in tool:
        for url in filter(_ARTIFACT.match, _urls(result.text)):
            yield Link(time, "artifact", _title(call) or url, "restricted", url, is_made=True)
    elif service := next((s for s in _SERVICES if s[0].search(call.server.lower())), None):
        is_made = bool(_WRITES.search(tool)) and "search" not in tool
        url = "".join((_urls(call.input) if not is_made else [])[:1] or _urls(result.text)[:1])
        if is_made or not re.search("search|list", tool):
            title = _title(call) or f"{call.server}: {call.tool}"
            yield Link(time, service[1], title, service[2], url, is_made)


def _urls(text: str) -> list[str]:
    return [url.rstrip(".,;:!?") for url in _URL.findall(text, 0, _SEARCHED_CHARS)]


def _title(call: ev.Call) -> str:
    return named[1] if (named := _TITLE.search(call.input, 0, _SEARCHED_CHARS)) else ""


def reach_of(url: str) -> Reach:
    return _web_link(0, url, "restricted").reach


def _web_link(time: float, url: str, reach: Reach) -> Link:
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        host = ""
    if _ARTIFACT.match(url):
        return Link(time, "artifact", url, "restricted", url)
    if _SERVICES[0][0].search(host):
        return Link(time, "message", url, "private", url)
    return Link(time, "link", url, "local" if _NOT_PUBLIC.fullmatch(host) else reach, url)
