"""Checks a server that the user adds, or that an agent's config describes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, takewhile

from pensieve.app.connections.servers.catalog import CONNECTORS
from pensieve.core.errors import InvalidRequestError
from pensieve.core.origins import is_web_url
from pensieve.core.quoting import split_words
from pensieve.core.text import UNSTORABLE
from pensieve.mcp_client.records import Server

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_VARIABLE = re.compile(r"[A-Za-z_]\w*=")
_HEADER_NAME, _HEADER_VALUE = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII), re.compile(r"[ -~]*")


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name := name.strip().lower()):
        raise InvalidRequestError("A connection's name is up to 64 letters, digits, - and _.")
    if name == "sessions":
        raise InvalidRequestError("`sessions` is the name of a built-in connection.")
    return name


def fault_of(server: Server) -> str:
    """It quotes no value, since any may be a key."""
    if bool(server.url) == bool(server.command):
        return "A server has either a URL or a command."
    if server.command:
        texts = "".join((*server.command, *chain(*server.environment.items()), server.cwd or ""))
        if server.headers:
            return "Headers go with a URL. A command takes variables."
        if not server.command[0].strip() or UNSTORABLE.search(texts):
            return "A command needs a program, and it and its variables must be plain text."
        if any(not name or "=" in name for name in server.environment):
            return "A variable needs a name without =."
        return ""
    if server.environment:
        return "Variables go with a command. A URL takes headers."
    for name, value in server.headers.items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            return "A header is a name, a colon and one line of ASCII."
    if is_web_url(server.url) and " " not in server.url:
        return ""
    return "A server's URL starts with https:// or http://, and names a host."


def words_of(command: str | Sequence[str]) -> tuple[str, ...]:
    """A line is split as a shell would, but no shell runs it."""
    if not isinstance(command, str):
        return tuple(command)
    try:
        return tuple(split_words(command))
    except ValueError:
        raise InvalidRequestError("The command has a quote that is not closed.") from None


def server_for(name: str, given: Server, token: str) -> Server:
    """Complete what the user gave, from the connector of that name if need be."""
    given = _with_leading_variables(given)
    if not (given.url or given.command):
        known = _known_server(name, token)
        given = replace(
            known,
            headers={**known.headers, **given.headers},
            environment={**known.environment, **given.environment},
        )
    elif token and given.command:
        raise InvalidRequestError("A command takes its token in a variable, whose name it decides.")
    elif token:
        given = replace(given, headers={**given.headers, "Authorization": f"Bearer {token}"})
    if fault := fault_of(given):
        raise InvalidRequestError(fault)
    return given


def _with_leading_variables(server: Server) -> Server:
    """A line that is pasted from a README often opens with `NAME=value`."""
    settings = list(takewhile(_VARIABLE.match, server.command[:-1]))
    variables = dict(each.split("=", 1) for each in settings)
    environment = {**server.environment, **variables}
    return replace(server, command=server.command[len(settings) :], environment=environment)


def _known_server(name: str, token: str) -> Server:
    if not (known := CONNECTORS.get(name)):
        names = ", ".join(each.id for each in CONNECTORS.values() if each.url or each.token)
        raise InvalidRequestError(f"Give {name} a URL or a command. These need neither: {names}.")
    if not (known.url or known.token):
        raise InvalidRequestError(
            f"{known.label} has no server to connect to. Add the folder that it syncs to, "
            "with `pensieve repo index PATH`."
        )
    if token and not known.token:
        raise InvalidRequestError(f"{known.label} takes no token. Sign in to it instead.")
    return known.token.server_with(token) if known.token and token else Server(known.url)
