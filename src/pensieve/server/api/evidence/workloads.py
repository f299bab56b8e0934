"""What collectors, gates and verifiers call: tokens, ingest, and the log with its proofs."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from pensieve.app.commons import Commons
from pensieve.app.evidence.callers import issue_token, workload_of
from pensieve.core.access import Principal
from pensieve.evidence import wire
from pensieve.evidence.format.chain import Submission
from pensieve.evidence.ports import Source
from pensieve.evidence.remote import answers
from pensieve.server.api.evidence.coding import address_of, answer, body_of, shaped
from pensieve.server.guard import Asker, bearer

Size = Annotated[int, Query(ge=0, lt=2**53)]


def workload_routes(commons: Commons) -> APIRouter:
    routes, host = APIRouter(tags=["evidence"]), commons.evidence

    def source(request: Request, asker: Principal) -> Source:
        caller = workload_of(asker, address_of(request))
        return host.sink().source(caller)

    @routes.get("/sink")
    @shaped(wire.Description)
    async def describe(request: Request) -> Response:
        """The sink's name, its public keys and its newest checkpoint. A team's are public."""
        return await answer(request, lambda: answers.description(host.sink().about()))

    @routes.post("/tokens")
    @shaped(wire.WorkloadToken, wire.TokenRequest)
    async def token(request: Request) -> Response:
        """Exchange the credential in `Authorization` for a short-lived workload token."""
        asked, credential = await body_of(request, wire.TokenRequest), bearer(request.headers)
        return await answer(request, lambda: issue_token(commons, credential, asked))

    @routes.post("/records")
    @shaped(wire.Outcomes, wire.Batch)
    async def ingest(request: Request, asker: Asker) -> Response:
        """Store records. Each is accepted or refused by itself."""
        caller = workload_of(asker, address_of(request))
        batch = await body_of(request, wire.Batch)
        sent = [Submission(each.record, each.signature, each.payload) for each in batch.submissions]
        return await answer(request, lambda: answers.outcomes(host.sink().submit(caller, sent)))

    @routes.get("/log/checkpoint")
    @shaped(wire.Newest)
    async def checkpoint(request: Request, asker: Asker) -> Response:
        """The newest checkpoint, byte for byte."""
        return await answer(request, lambda: wire.Newest(source(request, asker).checkpoint()))

    @routes.post("/log/entries")
    @shaped(wire.Entries, wire.EntriesRequest)
    async def entries(request: Request, asker: Asker) -> Response:
        """The statements with any of these labels, each with its proof of inclusion."""
        asked = await body_of(request, wire.EntriesRequest)
        return await answer(request, lambda: answers.entries(source(request, asker), asked))

    @routes.get("/log/consistency")
    @shaped(wire.Proof)
    async def consistency(request: Request, asker: Asker, old: Size, size: Size) -> Response:
        """The proof that the log of `old` entries is the start of that of `size`."""
        return await answer(
            request, lambda: wire.Proof(source(request, asker).consistency(old, size))
        )

    @routes.post("/log/objects")
    @shaped(wire.Objects, wire.ObjectsRequest)
    async def objects(request: Request, asker: Asker) -> Response:
        """Records and payloads as the store has them, with their locks."""
        asked = await body_of(request, wire.ObjectsRequest)
        return await answer(request, lambda: answers.objects(source(request, asker), asked))

    return routes
