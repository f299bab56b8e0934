"""Asks a tool what it offers, and calls it."""

import json
import threading
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

import httpx2
from sqlalchemy import Engine

from pensieve.core.errors import InvalidRequestError, PensieveError, TooLargeError
from pensieve.core.origins import origin_of
from pensieve.core.vault import Vault
from pensieve.mcp_client.records import Limits, ServerError
from pensieve.sources.files.reading import decode_text
from pensieve.workspace.broker.access import Access
from pensieve.workspace.broker.addresses import checked_url
from pensieve.workspace.broker.calling import replies, requests
from pensieve.workspace.broker.calling.network import MOST_REPLY_BYTES, Answer, Network
from pensieve.workspace.broker.calling.passes import ClientTokens, Pass, bearing, static_pass
from pensieve.workspace.broker.errors import ToolFailedError
from pensieve.workspace.broker.masking import Mask, secrets_of
from pensieve.workspace.broker.offers import documents, mcp, openapi
from pensieve.workspace.broker.offers.records import Method, Offer
from pensieve.workspace.broker.records import ToolChanges
from pensieve.workspace.services import Json

if TYPE_CHECKING:
    from pensieve.mcp_client.client import Line
    from pensieve.workspace.broker.calling.sessions import Sessions
    from pensieve.workspace.broker.calling.sign_ins import SignIn

Result = TypeVar("Result")

MOST_PROCESSES = 4
"""Of one tool's command, at work at once."""
_DOCUMENT_SECONDS = 120


class Outside:
    def __init__(self, database: Engine, vault: Vault, *, is_team: bool) -> None:
        self._database, self._vault, self._is_team = database, vault, is_team
        self._network = Network()
        self._client_tokens = ClientTokens(self._network)
        self._turns: dict[str, threading.Semaphore] = {}

    @cached_property
    def _sessions(self) -> "Sessions":
        # The MCP SDK takes a second to import, which a server with only APIs need never spend.
        from pensieve.workspace.broker.calling.sessions import Sessions

        return Sessions()

    def hang_up(self, tool: str | None = None) -> None:
        if "_sessions" in vars(self):
            self._sessions.close(tool)

    def close(self) -> None:
        self.hang_up()
        self._network.close()

    def sign_in(self, tool: str, access: Access) -> "SignIn":
        from pensieve.workspace.broker.calling.sign_ins import SignIn

        parts = self._database, self._vault, self._network, tool, access
        return SignIn(*parts, is_public_only=self._is_public_only(access))

    def offer(self, tool: str, access: Access, given: ToolChanges) -> tuple[Offer, str]:
        """Return what the tool offers, and its URL, which a document may have supplied."""
        with _masking_errors(mask := Mask(secrets_of(access))):
            if access.kind == "mcp":
                listing = partial(self._listed, access, mask)
                return self._with_pass(tool, access, mask, listing), access.url
            document = self._document(tool, access, given, mask)
            document = mask.for_documents().value(document)
            url = access.url
            if given.url or not url:
                url = openapi.address_of(document, url, access.document_url.partition("?")[0])
                url = checked_url(url, "The document's server").rstrip("/")
            return openapi.offer_of(document, url), url

    def call(
        self,
        tool: str,
        access: Access,
        caller: str,
        method: Method,
        arguments: Json,
        routes: Sequence[str],
        mask: Mask,
    ) -> object:
        def over_mcp(entry: Pass) -> object:
            key = caller, access.model_dump_json(), entry.token
            opener = partial(self._connect, access, entry)
            with self._turn(tool, access):
                reply = self._sessions.call(tool, key, opener, method.operation, arguments)
            return replies.result_of_tool(reply, mask)

        with _masking_errors(mask):
            if not method.plan:
                return self._with_pass(tool, access, mask, over_mcp)
            key = access.credential.name if access.credential.kind == "query" else ""
            request = requests.build(method.plan, arguments, access.url, routes, key)
            send = partial(
                self._send, access, request, access.timeout_seconds, MOST_REPLY_BYTES, mask
            )
            answer = self._with_pass(tool, access, mask, send)
            return replies.result_of(answer, method.plan["reply"], mask)

    def _is_public_only(self, access: Access) -> bool:
        return self._is_team and not access.allow_private

    def _with_pass(
        self, tool: str, access: Access, mask: Mask, work: Callable[[Pass], Result]
    ) -> Result:
        """A token that was issued to Pensieve is replaced once, if the service refuses it."""

        def entry(rejected: str) -> Pass:
            if access.credential.kind == "oauth":
                return bearing(self.sign_in(tool, access).token(rejected), mask)
            if access.credential.kind != "client_credentials":
                return static_pass(access.credential)
            only = self._is_public_only(access)
            return bearing(
                self._client_tokens.token(access, mask, rejected, is_public_only=only), mask
            )

        first = entry("")
        try:
            return work(first)
        except (ToolFailedError, ServerError) as error:
            status = (
                error.http_status if isinstance(error, ServerError) else error.details.get("status")
            )
            if not (first.token and status == 401):
                raise
        return work(entry(first.token))

    def _send(
        self,
        access: Access,
        request: httpx2.Request,
        seconds: float,
        most_bytes: int,
        mask: Mask,
        entry: Pass,
    ) -> Answer:
        only = self._is_public_only(access)
        answer = self._network.send(
            request, seconds, is_public_only=only, sign=entry.sign, most_bytes=most_bytes
        )
        if not 200 <= answer.status < 300:
            raise replies.failure(answer, mask)
        return answer

    def _document(self, tool: str, access: Access, given: ToolChanges, mask: Mask) -> Json:
        if isinstance(given.document, dict):
            return documents.load(json.dumps(given.document))
        if given.document is not None:
            return documents.load(given.document)
        if given.document_base64 is not None:
            try:
                return documents.load(decode_text(b64decode(given.document_base64)))
            except ValueError:
                raise InvalidRequestError("`document_base64` is not valid base64.") from None
        if not access.document_url:
            raise InvalidRequestError(
                "Give the tool's OpenAPI document, or a URL to fetch it from."
            )
        accept = {"Accept": "application/json, application/yaml, */*;q=0.5"}
        request = httpx2.Request("GET", access.document_url, headers=accept)
        most = documents.MOST_DOCUMENT_BYTES
        fetch = partial(self._send, access, request, _DOCUMENT_SECONDS, most, mask)
        is_at_home = origin_of(access.document_url) == origin_of(access.url)
        try:
            answer = self._with_pass(tool, access, mask, fetch) if is_at_home else fetch(Pass())
        except ToolFailedError as error:
            is_locked = not is_at_home and error.details.get("status") in (401, 403)
            hint = " It is sent the credential only if you give the API's URL, on the same origin."
            raise ToolFailedError(
                f"The document was not fetched. {error}{hint * is_locked}"
            ) from None
        return documents.load(decode_text(answer.content))

    def _listed(self, access: Access, mask: Mask, entry: Pass) -> Offer:
        with self._connect(access, entry) as line:
            tools, title, about = line.tools(), line.title, line.instructions
        mask = mask.for_documents()
        masked = [
            replace(
                each,
                description=mask.text(each.description),
                schema=mask.value(each.schema),
                output_schema=mask.value(each.output_schema),
            )
            for each in tools
        ]
        return mcp.offer_of(masked, mask.text(title), mask.text(about))

    def _connect(
        self, access: Access, entry: Pass, interrupt: Future[Exception] | None = None
    ) -> AbstractContextManager["Line"]:
        from pensieve.mcp_client.client import connect

        server = access.server(access.url and str(entry.url(access.url)), entry.headers)
        seconds = access.timeout_seconds
        limits = Limits(Limits().start_seconds if access.command else seconds, seconds)
        only, origin = self._is_public_only(access), origin_of(access.url)
        fence = partial(self._network.fence, is_public_only=only, origin=origin)
        return connect(server, limits=limits, interrupt=interrupt, transport=fence)

    @contextmanager
    def _turn(self, tool: str, access: Access) -> Iterator[None]:
        if not access.command:
            yield
            return
        turns = self._turns.setdefault(tool, threading.Semaphore(MOST_PROCESSES))
        if not turns.acquire(timeout=access.timeout_seconds):
            raise ToolFailedError("The tool stayed busy with other calls, so this was not sent.")
        try:
            yield
        finally:
            turns.release()


@contextmanager
def _masking_errors(mask: Mask) -> Iterator[None]:
    try:
        yield
    except ServerError as error:
        if error.trouble == "flooded":
            raise TooLargeError(str(error)) from None
        raise ToolFailedError(mask.text(str(error)), retryAfter=error.retry_after) from None
    except PensieveError as error:
        error.args = (mask.text(str(error)),)
        raise
