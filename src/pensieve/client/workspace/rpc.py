"""Calls `POST /rpc` as an agent."""

import json
import time
from typing import Any, Self

import httpx2

from pensieve.client.workspace.failures import NotConnectedError, UnavailableError, rpc_error
from pensieve.client.workspace.project import Project
from pensieve.client.workspace.session import credential_for, reach, refusal
from pensieve.client.workspace.store import Credential
from pensieve.core.errors import InvalidRequestError, PensieveError, SettingsError, first_line
from pensieve.core.paths import HOST
from pensieve.core.web import seconds_from

_CONNECT_SECONDS = 10
_ANSWER_SECONDS = 600
_MOST_ANSWER_BYTES = 256_000_000
_TOO_LARGE = -32004
_MOST_WAIT_SECONDS = 120


class _Transport(httpx2.HTTPTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        # To a browser every NAME.localhost is this machine. Many resolvers would ask the network.
        if request.url.host.endswith(".localhost"):
            request.extensions["sni_hostname"] = request.url.host
            request.url = request.url.copy_with(host=HOST)
        return super().handle_request(request)


def http_client(seconds: float = _ANSWER_SECONDS) -> httpx2.Client:
    """It uses no proxy from the environment, and follows no redirect."""
    timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=2)
    transport = _Transport(trust_env=False, limits=limits)
    return httpx2.Client(trust_env=False, timeout=timeout, transport=transport)


def send(
    http: httpx2.Client, origin: str, method: str, path: str, **request: Any
) -> httpx2.Response:
    """Raises for no answer, a redirect, 429 and 5xx."""
    try:
        with http.stream(method, origin + path, **request) as arriving:
            response = _whole(arriving, origin, http.timeout.read or _ANSWER_SECONDS)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise UnavailableError(
            f"Cannot reach {origin}: {first_line(error)} "
            "`pensieve status` shows where that address comes from."
        ) from None
    status = response.status_code
    if 300 <= status < 400:
        raise SettingsError(
            f"{origin} redirects to {response.headers.get('location', 'nowhere')[:200]}, and no "
            "token is sent after a redirect. Give `pensieve setup --server` the origin that "
            "answers."
        )
    if status == 429:
        asked = seconds_from(response.headers.get("retry-after", ""))
        seconds = 1 if asked is None else asked
        raise UnavailableError(f"{origin} asks for fewer calls: wait {seconds:g} s.", seconds)
    if status >= 500:
        raise UnavailableError(f"{origin} failed: {complaint(response)}")
    return response


def _whole(arriving: httpx2.Response, origin: str, seconds: float) -> httpx2.Response:
    """A cloned repo may name a server that never stops answering."""
    content, deadline = bytearray(), time.monotonic() + seconds
    for chunk in arriving.iter_bytes():
        content += chunk
        if len(content) > _MOST_ANSWER_BYTES:
            raise PensieveError(f"{origin} answered with more than 256 MB.")
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout("Its answer did not end")
    headers = {k: v for k, v in arriving.headers.raw if k.lower() in (b"location", b"retry-after")}
    return httpx2.Response(arriving.status_code, headers=headers, content=bytes(content))


def complaint(response: httpx2.Response) -> str:
    """What a refusal says, in our words or in OAuth's."""
    try:
        body = response.json()
        return str(body.get("error_description") or body["error"]["message"])[:500]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return f"HTTP {response.status_code}. Is it a Pensieve server?"


class Rpc:
    """Safe to share between threads. Only `patiently` repeats a call."""

    def __init__(
        self, project: Project, credential: Credential, seconds: float = _ANSWER_SECONDS
    ) -> None:
        self.project, self.credential = project, credential
        self.origin, self.token = reach(project), credential.token
        self._http = http_client(seconds)

    @classmethod
    def open(cls, project: Project, agent: str | None = None) -> Self:
        return cls(project, credential_for(project, agent))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def invoke(self, tool_id: str, method: str, params: object) -> Any:
        envelope = {"toolId": tool_id, "method": method, "params": params}
        return self.call("agent.sdk.tool.invoke", envelope)

    def patiently(self, method: str, params: object = None) -> Any:
        """Call, and wait out a rate limit. After any other failure the call may have had effect."""
        waited = 0.0
        while True:
            try:
                return self.call(method, params)
            except UnavailableError as error:
                seconds = max(error.retry_after or 0, 1)
                if error.retry_after is None or (waited := waited + seconds) > _MOST_WAIT_SECONDS:
                    raise
                time.sleep(seconds)

    def call(self, method: str, params: object = None) -> Any:
        """Raises `RpcError`, `UnavailableError`, `NotConnectedError` or `SettingsError`."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method}
        try:
            body = json.dumps(
                request | {"params": {} if params is None else params}, allow_nan=False
            )
        except (TypeError, ValueError, RecursionError) as error:
            raise InvalidRequestError(f"The arguments are not JSON: {first_line(error)}") from None
        # A daemon that has stopped leaves its port to anyone, and the token must not go there.
        self.origin = reach(self.project, is_first=False)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        response = send(self._http, self.origin, "POST", "/rpc", content=body, headers=headers)
        return self._result(response)

    def _result(self, response: httpx2.Response) -> Any:
        if response.status_code == 401:
            raise NotConnectedError(refusal(self.project, self.credential.agent))
        if response.status_code == 413:
            raise rpc_error(_TOO_LARGE, complaint(response))
        try:
            answer = response.json()
        except (ValueError, RecursionError):
            answer = None
        match answer:
            case {"error": {"code": int(number), "message": str(message)} as error}:
                raise rpc_error(number, message, error.get("data"))
            case {"jsonrpc": "2.0", "result": result}:
                return result
        raise PensieveError(f"{self.origin} did not take the call: {complaint(response)}")
