"""Gets an agent's token, by OAuth with PKCE or as it is given, and files it."""

import base64
import hashlib
import platform
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

import httpx2

from pensieve.app.tracked import is_tracked
from pensieve.client.connection import decode
from pensieve.client.workspace import store
from pensieve.client.workspace.callback import Callback
from pensieve.client.workspace.failures import NotConnectedError
from pensieve.client.workspace.manifest import read_manifest, usual_agent
from pensieve.client.workspace.project import Project
from pensieve.client.workspace.rpc import Rpc, complaint, http_client, send
from pensieve.client.workspace.session import (
    SCOPES,
    connected,
    credential_for,
    personal_daemon,
    reach,
)
from pensieve.client.workspace.store import Credential
from pensieve.core.errors import InvalidRequestError, PensieveError, SettingsError

WAIT_MINUTES = 10
_REQUEST_SECONDS = 30

Show = Callable[[str, Callback], None]
"""Puts the link to the consent page in front of the person, without waiting."""


def connect(project: Project, token: str | None, show: Show) -> Credential:
    """With no token, a person is asked. Tokens that the server now refuses are forgotten."""
    store.check(project)
    if is_tracked(project.store / "config.json"):
        raise SettingsError(
            f"Git tracks {project.store / 'config.json'}, so a token in it would be committed. "
            "Take it out with `git rm --cached`."
        )
    credential = _identify(project, _ask(project, show) if token is None else tidy(token))
    others = (each for each in store.credentials(project) if each.agent != credential.agent)
    refused = [each for each in others if _is_refused(project, each)]
    with store.writing(project):
        store.save(project, credential, forget=refused)
    return credential


def working_credential(project: Project, token: str | None, agent: str | None) -> Credential | None:
    """Return the one that makes connecting again needless, if there is one."""
    if token:
        known = [each for each in store.credentials(project) if each.token == token]
    else:
        known = connected(project) or ([] if project.server else [credential_for(project)])
    working = [each for each in known if not _is_refused(project, each)]
    if usual := not agent and usual_agent(project, read_manifest(project)):
        working = store.matching(working, usual) or working
    fitting = store.matching(working, agent)
    return store.choose(project, fitting, None) if fitting else None


def tidy(token: str) -> str:
    """Take a token as it is pasted, or piped from a file."""
    token = token.lstrip("\ufeff").strip().strip("\"'").removeprefix("Bearer ").strip()
    if not store.is_token(token):
        raise InvalidRequestError(
            f"The token is {'not one word of ASCII' if token else 'empty'}. "
            "`pensieve token create NAME` makes one."
        )
    return token


def _is_refused(project: Project, credential: Credential) -> bool:
    try:
        _identify(project, credential.token)
    except NotConnectedError:
        return True
    return False


def _identify(project: Project, token: str) -> Credential:
    with Rpc(project, Credential("", "", token), _REQUEST_SECONDS) as rpc:
        try:
            who = rpc.patiently("agent.whoami")
        except NotConnectedError:
            raise NotConnectedError(
                f"The token is not one that {project.label} takes. It may have expired, or be "
                "another server's. `pensieve token create NAME` makes one."
            ) from None
    match who:
        case {"agentId": str(agent), "name": str(name)}:
            return Credential(agent, name, token)
    raise InvalidRequestError("That token is no agent's. `pensieve token create NAME` makes one.")


def _ask(project: Project, show: Show) -> str:
    """Only the configured origin is spoken to, so the server's metadata is not needed."""
    origin, verifier = reach(project), secrets.token_urlsafe(48)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
    with Callback() as callback, http_client(_REQUEST_SECONDS) as http:
        app = {
            "client_name": f"pensieve on {platform.node() or 'this machine'}"[:60],
            "redirect_uris": [callback.uri],
            "token_endpoint_auth_method": "none",
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
        }
        client = _post(http, origin, "/register", "client_id", json=app)
        both = {"client_id": client, "redirect_uri": callback.uri}
        asked = both | {"response_type": "code", "scope": " ".join(SCOPES), "state": callback.state}
        asked |= {"code_challenge": challenge.decode(), "code_challenge_method": "S256"}
        show(f"{origin}/authorize?{urlencode(asked)}{_signing_in(project)}", callback)
        proof = {"code": callback.code(WAIT_MINUTES * 60), "code_verifier": verifier}
        form = both | proof | {"grant_type": "authorization_code"}
        return tidy(_post(http, origin, "/token", "access_token", data=form))


def _post(http: httpx2.Client, origin: str, path: str, wanted: str, **request: Any) -> str:
    response = send(http, origin, "POST", path, **request)
    with suppress(ValueError, KeyError, TypeError):
        return str(response.json()[wanted])
    raise PensieveError(f"{origin} refused to connect: {complaint(response)}")


def _signing_in(project: Project) -> str:
    """The personal daemon has no passwords, so its link signs the browser in as well."""
    if project.server:
        return ""
    link = decode(*personal_daemon(project).send("POST", "/api/v1/sign-in/link"))["link"]
    return f"#{urlsplit(link).fragment}"
