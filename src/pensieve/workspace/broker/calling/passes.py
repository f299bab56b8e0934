"""Turns a stored credential into what a request carries."""

import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

import httpx2

from pensieve.workspace.broker.access import Access
from pensieve.workspace.broker.calling.network import Answer, Network
from pensieve.workspace.broker.calling.replies import failure
from pensieve.workspace.broker.errors import ToolFailedError
from pensieve.workspace.broker.masking import Mask, basic
from pensieve.workspace.broker.offers.documents import as_object, as_text, load_json
from pensieve.workspace.broker.records import Credential

_TOKEN_SECONDS, _MOST_TOKENS = 30, 1_000


@dataclass(frozen=True, slots=True)
class Pass:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    query: dict[str, str] = field(default_factory=dict, repr=False)
    token: str = field(default="", repr=False)
    """One that was issued to Pensieve, and can be replaced if the service refuses it."""

    def url(self, url: str | httpx2.URL) -> httpx2.URL:
        """The rest of the query stays as it was written, since a comma in it may be a separator."""
        url = httpx2.URL(url)
        if not self.query:
            return url
        key = str(httpx2.QueryParams(self.query)).encode()
        start = key.partition(b"=")[0] + b"="
        rest = [each for each in url.query.split(b"&") if each and not each.startswith(start)]
        return url.copy_with(query=b"&".join([*rest, key]))

    def sign(self, request: httpx2.Request) -> None:
        request.headers.update(self.headers)
        request.url = self.url(request.url)


def bearing(token: str, mask: Mask) -> Pass:
    mask.add(token)
    return Pass({"Authorization": f"Bearer {token}"}, token=token)


def static_pass(credential: Credential) -> Pass:
    match credential.kind:
        case "bearer":
            return Pass({"Authorization": f"Bearer {credential.secret}"})
        case "basic":
            return Pass({"Authorization": f"Basic {basic(credential.name, credential.secret)}"})
        case "header":
            return Pass({credential.name: credential.secret})
        case "query":
            return Pass(query={credential.name: credential.secret})
    return Pass()


class ClientTokens:
    """OAuth's client credentials grant. Each replica asks for its own tokens."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._tokens: dict[str, tuple[str, float]] = {}
        self._locks: dict[str, threading.Lock] = {}

    def token(self, access: Access, mask: Mask, rejected: str, *, is_public_only: bool) -> str:
        key = access.model_dump_json()
        if len(self._locks) > _MOST_TOKENS:
            self._tokens, self._locks = {}, {}
        with self._locks.setdefault(key, threading.Lock()):
            token, until = self._tokens.get(key, ("", 0))
            if token == rejected or time.monotonic() > until:
                token, lifetime = self._issued(access.credential, mask, is_public_only)
                self._tokens[key] = token, time.monotonic() + 0.9 * lifetime
        return token

    def _issued(
        self, credential: Credential, mask: Mask, is_public_only: bool
    ) -> tuple[str, float]:
        def ask(form: dict[str, str], headers: dict[str, str]) -> Answer:
            form |= {"grant_type": "client_credentials"}
            form |= {"scope": credential.scopes} if credential.scopes else {}
            headers |= {"Accept": "application/json"}
            request = httpx2.Request("POST", credential.token_url, data=form, headers=headers)
            return self._network.send(request, _TOKEN_SECONDS, is_public_only=is_public_only)

        answer = ask({}, {"Authorization": f"Basic {basic(credential.name, credential.secret)}"})
        if answer.status in (400, 401, 403, 422):
            # The standard has two places for the secret, and some providers read only the second.
            answer = ask({"client_id": credential.name, "client_secret": credential.secret}, {})
        if answer.status != 200:
            raise failure(answer, mask, "The token endpoint")
        issued, lifetime = {}, math.inf
        with suppress(ValueError, TypeError, KeyError, OverflowError):
            issued = as_object(load_json(answer.content.decode()))
            lifetime = float(issued["expires_in"])
        token = as_text(issued.get("access_token"))
        if not (token and token.isascii() and token.isprintable()):
            raise ToolFailedError("The token endpoint's answer has no usable `access_token`.")
        return token, lifetime
