"""What admins do: let workloads in, keep custody, and make the index anew."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from pensieve.app.commons import Commons
from pensieve.app.evidence import keeping
from pensieve.app.evidence.keeping import Keeper
from pensieve.evidence.access.rules import TrustRule
from pensieve.evidence.sink.listings import Done
from pensieve.server.api.evidence.coding import address_of, answer, body_of, shaped
from pensieve.server.guard import Asker, PublicOrigin

Word = Annotated[str, Path(pattern=r"^[\w.-]{1,100}$")]


def keeping_routes(commons: Commons) -> APIRouter:
    routes, keeper = APIRouter(tags=["evidence"]), Keeper(commons)

    @routes.get("/enrolments")
    @shaped(keeping.Enrolments)
    async def enrolments(request: Request) -> Response:
        """List the enrolments, without their credentials."""
        return await answer(request, keeper.enrolments)

    @routes.post("/enrolments")
    @shaped(keeping.NewEnrolment, keeping.EnrolmentRequest)
    async def enrol(request: Request, asker: Asker) -> Response:
        """Make a long-lived credential for one workload identity. It is shown this once."""
        asked = await body_of(request, keeping.EnrolmentRequest)
        return await answer(request, lambda: keeper.enrol(asker, asked))

    @routes.delete("/enrolments/{id}", status_code=204)
    def revoke(id: Word) -> None:
        """Revoke an enrolment, and the tokens that it gave."""
        keeper.register.revoke(id)

    @routes.get("/trust-rules")
    @shaped(keeping.TrustRules)
    async def rules(request: Request) -> Response:
        """List the rules under which OIDC tokens are exchanged."""
        return await answer(request, keeper.rules)

    @routes.post("/trust-rules")
    @shaped(TrustRule, TrustRule)
    async def trust(request: Request, asker: Asker, origin: PublicOrigin) -> Response:
        """Add a rule. Its audience is this server's origin, unless it names one."""
        rule = await body_of(request, TrustRule)
        return await answer(request, lambda: keeper.trust(asker, rule, origin))

    @routes.delete("/trust-rules/{name}", status_code=204)
    def distrust(name: Word) -> None:
        """Remove a rule, which ends the tokens that it gave."""
        keeper.register.distrust(name)

    @routes.get("/actor")
    @shaped(keeping.Actor)
    async def actor(request: Request, asker: Asker, name: str | None = None) -> Response:
        """Whom your authorizations must name. A token that is no account's gives a `name`."""
        return await answer(request, lambda: keeper.actor(asker, name))

    @routes.post("/operations")
    @shaped(Done, keeping.Operation)
    async def operate(request: Request, asker: Asker) -> Response:
        """Extend, hold, release, check, dispose, break the glass or rotate the key, once."""
        asked = await body_of(request, keeping.Operation)
        return await answer(request, lambda: keeper.perform(asker, address_of(request), asked))

    @routes.post("/rebuild")
    @shaped(keeping.Rebuilt)
    async def rebuild(request: Request, force: bool = False) -> Response:
        """Make the index anew from the store. It answers when that is done."""
        return await answer(request, lambda: keeper.rebuild(force))

    @routes.get("/rebuild")
    @shaped(keeping.Rebuilding)
    async def rebuilding(request: Request) -> Response:
        """How far a rebuild on this replica has come."""
        return await answer(request, keeper.rebuilding)

    return routes
