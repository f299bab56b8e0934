"""What may be shown of a server. Any header, variable, argument or part of a URL may be a key."""

import json
import os
import re
from collections.abc import Iterator
from itertools import dropwhile
from urllib.parse import parse_qsl, unquote, urlsplit

from pensieve.core.redaction.redactor import Redactor
from pensieve.mcp_client.records import Server

HIDDEN = "(hidden)"
SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASS|AUTH|COOKIE|CREDENTIAL|HEADERS|(?:API|ACCESS|APP|PRIVATE).?KEY|[_-]PAT\b",
    re.IGNORECASE,
)

_RUNNER = re.compile(r"npx|bunx|uvx|node|bun|python[\d.]*")
_BARE_FLAGS = ("-y", "--yes", "-q", "--quiet", "-m", "-u")
_PACKAGE = re.compile(r"[@\w./\\~][\w./\\@=~-]{0,199}")
_PLAIN_SEGMENT = re.compile(r"([a-z_-]{1,12}|[a-z]{0,5}v\d)?")
_SETTING = re.compile(
    r"""(?<![\w-])(?=([\w-]++)["']?(?: ?[=:] ?| )(?:(?:Bearer|Basic) )?"""
    r"""(?:"([^"]++)"|'([^']++)'|([^\s"';&|]++)))"""
)
_IN_A_URL = re.compile(r"://[^\s:/@]*+:([^\s/]+)@")
_RANDOM_WORD = re.compile(r"(?<![\w-])(?=[\w-]*?\d)[\w-]{16,}")
_SHORTEST, _SHORTEST_NAMED, _SHORTEST_IN_A_REPLY = 6, 3, 12


def has_own_credentials(server: Server) -> bool:
    """Then OAuth has no part to play."""
    return "authorization" in map(str.lower, server.headers) or "@" in urlsplit(server.url).netloc


def package_of(server: Server) -> str:
    """What a runner such as `npx` is to run, if that is plain from its first arguments."""
    if not server.command or not _RUNNER.fullmatch(program_of(server)):
        return ""
    first = next((word for word in _command(server)[1:] if word not in _BARE_FLAGS), "")
    return first if _PACKAGE.fullmatch(first) else ""


def program_of(server: Server) -> str:
    # A whole command line is sometimes given as the program.
    name = re.split(r"[/\\]", _command(server)[0].partition(" -")[0].partition("=")[0])[-1]
    return re.sub(r"\.(exe|cmd)$", "", name.partition(" ")[0])


def _command(server: Server) -> tuple[str, ...]:
    """`env A=1 program` is known by its program."""
    first, *rest = server.command
    words = tuple(dropwhile(lambda word: "=" in word, rest))
    is_wrapped = os.path.basename(first) == "env" and words and not words[0].startswith("-")
    return words if is_wrapped else server.command


def shown(server: Server) -> str:
    """Enough to know the server by."""
    if server.command:
        words = list(filter(None, (program_of(server), package_of(server))))
        has_more = len([each for each in server.command if each not in _BARE_FLAGS]) > len(words)
        return Redactor().text(" ".join(words + ["…"] * has_more))
    try:
        url = urlsplit(server.url)
    except ValueError:
        return "…"
    path = "/".join(s if _PLAIN_SEGMENT.fullmatch(s) else "…" for s in url.path.split("/"))
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}{'?…' * bool(url.query)}"


def masked(text: str, server: Server) -> str:
    """For an error, which may quote whatever the server was given."""
    found = {
        value: f"${name}" if name in server.environment else HIDDEN
        for name, value in _values(server)
        if len(value) >= (_SHORTEST_NAMED if SECRET_NAME.search(name) else _SHORTEST)
    }
    if found:
        longest_first = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
        text = re.sub(longest_first, lambda match: found[match[0]], text)
    return Redactor().text(text)


def credentials(server: Server) -> set[str]:
    """The values that are surely secret. The others, such as a site's URL, belong in replies."""
    return {
        value
        for name, value in _values(server)
        if SECRET_NAME.search(name) and len(value) >= _SHORTEST_IN_A_REPLY and "://" not in value
    }


def _values(server: Server) -> Iterator[tuple[str, str]]:
    for name, value in _given(server):
        # `Bearer abc` is quoted as `abc`, and a value may be quoted as JSON.
        last_word = re.split(r"""[\s=]+""", value.rstrip("\"'}= "))[-1]
        for form in (value, last_word, json.dumps(value)[1:-1]):
            yield name, form
        yield from _parts(value)


def _parts(value: str) -> Iterator[tuple[str, str]]:
    """A shell's line, a URL or some JSON holds keys that a server may quote alone."""
    for name, *spellings in _SETTING.findall(value):
        if SECRET_NAME.search(name) or name.lower().endswith("key"):
            yield name, "".join(spellings)
    for password in _IN_A_URL.findall(value):
        yield from (("password", password), ("password", unquote(password)))
    yield from (("", word) for word in _RANDOM_WORD.findall(value) if " " in value)


def _given(server: Server) -> Iterator[tuple[str, str]]:
    yield from server.headers.items()
    yield from ((name, value) for name, value in server.environment.items() if name != "PATH")
    for before, word in zip(server.command, server.command[1:], strict=False):
        name, equals, value = word.partition("=")
        if equals:
            yield name, value
        if not (re.fullmatch("--?[a-z-]+", word) or word == package_of(server)):
            is_value = before.startswith("-") and "=" not in before
            if not os.path.exists(word):
                yield before if is_value else "", word
    try:
        url = urlsplit(server.url)
    except ValueError:
        yield "", server.url
        return
    yield from parse_qsl(url.query)
    yield "", url.query
    yield from (("", part) for part in url.path.split("/") if not _PLAIN_SEGMENT.fullmatch(part))
    yield from (("password", unquote(part)) for part in (url.username, url.password) if part)
