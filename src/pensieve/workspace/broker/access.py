"""Where a tool is and how it is entered, and the rules for changing that. Pure functions."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from pydantic import Field

from pensieve.core.errors import ForbiddenError, InvalidRequestError
from pensieve.core.origins import origin_of
from pensieve.core.text import UNSTORABLE
from pensieve.mcp_client.records import Server
from pensieve.mcp_client.secrets import shown
from pensieve.workspace.broker.addresses import (
    HEADER_NAME,
    PRIVATE,
    checked_url,
    is_framing_header,
    is_plainly_private,
)
from pensieve.workspace.broker.records import Credential, Given, Kind, Outline, ToolChanges

USUAL_SECONDS = 60
_NAMES = {
    "basic": "a user name",
    "header": "the header's name",
    "query": "the parameter's name",
    "client_credentials": "a client id",
}


class Access(Given):
    """It is stored sealed as a whole, since a URL or a command can hold a key too."""

    kind: Kind
    url: str = Field(default="", repr=False)
    document_url: str = Field(default="", repr=False)
    command: list[str] = Field(default=[], repr=False)
    environment: dict[str, str] = Field(default={}, repr=False)
    cwd: str = ""
    credential: Credential = Credential()
    allow_private: bool = False
    timeout_seconds: float = USUAL_SECONDS

    @property
    def origins(self) -> set[str]:
        return {
            origin_of(url) for url in (self.url, self.document_url, self.credential.token_url)
        } - {""}

    def server(self, url: str = "", headers: Mapping[str, str] | None = None) -> Server:
        command = tuple(self.command)
        return Server(url or self.url, command, headers or {}, self.environment, self.cwd or None)

    def outline(self) -> Outline:
        credential = self.credential
        return Outline(
            kind=self.kind,
            target=shown(self.server()) if self.kind == "mcp" else _without_query(self.url),
            is_command=bool(self.command),
            document_url=_without_query(self.document_url),
            credential=credential.kind,
            credential_name=credential.name if credential.kind in ("header", "query") else "",
            allow_private=self.allow_private,
            timeout_seconds=self.timeout_seconds,
        )


def _without_query(url: str) -> str:
    return re.sub(r"\?.*", "?…", url)


def changed(old: Access, changes: ToolChanges, *, is_admin: bool) -> Access:
    given = {name: getattr(changes, name) for name in Access.model_fields.keys() - {"kind"}}
    new = old.model_copy(update={name: each for name, each in given.items() if each is not None})
    has_document = changes.document is not None or changes.document_base64 is not None
    if changes.url:
        new.url = checked_url(changes.url, "The tool's address")
    elif old.kind == "openapi":
        new.url = old.url
    if changes.document_url:
        new.document_url = checked_url(changes.document_url, "The document's address")
    elif has_document:
        new.document_url = ""
    if changes.credential:
        new.credential = _checked(changes.credential)
    _check_fit(new, has_document=has_document)
    has_moved = bool(old.url) and origin_of(new.url) != origin_of(old.url)
    if has_moved and old.credential.secret and not changes.credential:
        raise InvalidRequestError(
            "The credential was entered for another origin. Enter it again, or remove it."
        )
    if (
        old.command
        and new.command != old.command
        and old.environment
        and changes.environment is None
    ):
        raise InvalidRequestError(
            "The variables were entered for another command. Enter them again, or remove them."
        )
    if not is_admin:
        if (new.command, new.environment, new.cwd) != (old.command, old.environment, old.cwd):
            raise ForbiddenError("Only an admin may have the server run a command.")
        if new.allow_private and not old.allow_private:
            raise ForbiddenError("Only an admin may allow private addresses.")
        # What an admin allowed was the addresses that they saw.
        new.allow_private &= new.origins <= old.origins
    return new


def check_reach(access: Access) -> None:
    """For a team's server."""
    for origin in () if access.allow_private else sorted(access.origins):
        if is_plainly_private(origin):
            raise ForbiddenError(PRIVATE.format(host=urlsplit(origin).hostname))


def _check_fit(access: Access, *, has_document: bool) -> None:
    problem = ""
    if access.kind == "openapi":
        if access.command or access.environment or access.cwd:
            problem = "A command and its variables are for an MCP server, not an OpenAPI document."
        elif access.credential.kind == "oauth":
            problem = "Signing in is for an MCP server. An API can use OAuth client credentials."
    elif has_document or access.document_url:
        problem = "An MCP server lists its own tools, and takes no document."
    elif bool(access.url) == bool(access.command):
        problem = "Give an OpenAPI document, or else an MCP server's URL or its command."
    elif access.command and access.credential.kind != "none":
        problem = "A command takes its credentials as environment variables."
    elif access.url and access.environment:
        problem = "Environment variables are for a command. With a URL, give a credential."
    elif any(map(UNSTORABLE.search, (*access.command, *access.environment.values(), access.cwd))):
        problem = "A command and its variables cannot hold a NUL."
    elif not all(re.fullmatch(r"[^=\s\0]+", name) for name in access.environment):
        problem = "A variable's name has no spaces and no equals sign."
    if problem:
        raise InvalidRequestError(problem)


def _checked(given: Credential) -> Credential:
    kind, name = given.kind, given.name.strip()
    secret = given.secret.strip("\r\n" if kind == "basic" else None)
    if kind in ("none", "oauth"):
        if secret:
            raise InvalidRequestError("Say what kind of credential the secret is, such as bearer.")
        return Credential(kind=kind, scopes=given.scopes)
    if kind == "bearer":
        name, secret = "", re.sub("(?i)^bearer +", "", secret)
    elif not name:
        raise InvalidRequestError(f"This credential needs {_NAMES[kind]}.")
    if kind == "basic" and not secret:
        # Some services take the key as the user, with no password.
        name, secret = "", name
    if not secret or not (name + secret).isprintable():
        raise InvalidRequestError("A credential's secret is one line of text, and not empty.")
    if kind in ("bearer", "header") and not secret.isascii():
        raise InvalidRequestError("The secret has a character that no header can carry.")
    if kind == "header" and (not HEADER_NAME.fullmatch(name) or is_framing_header(name)):
        raise InvalidRequestError("That is not the name of a header that can carry a key.")
    checked = Credential(kind=kind, name=name, secret=secret, scopes=given.scopes)
    if kind == "client_credentials":
        checked.token_url = checked_url(given.token_url, "The token endpoint")
    return checked
