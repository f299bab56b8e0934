"""What the Evidence tab and `evidence list` show. A run's name is a parameter, for its slashes."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Request, Response

from pensieve.app.commons import Commons
from pensieve.app.evidence.callers import reader_of
from pensieve.app.evidence.reading import Commits, PayloadFacts, facts_of, filter_of
from pensieve.evidence.access.grants import repository_of
from pensieve.evidence.format.canonical import hex_of
from pensieve.evidence.format.records import Kind
from pensieve.evidence.sink.catalog import Catalog
from pensieve.evidence.sink.listings import Event, Page, Run
from pensieve.server.api.blobs import INERT
from pensieve.server.api.evidence.coding import address_of, encoded, shaped
from pensieve.server.guard import Asker

Several = Annotated[list[str], Query(default_factory=list, max_length=200)]


def reading_routes(commons: Commons) -> APIRouter:
    routes = APIRouter(tags=["evidence"])

    def catalog_of(request: Request, asker: Asker) -> Catalog:
        reader = reader_of(asker, address_of(request))
        return commons.evidence.sink().catalog(reader)

    Seen = Annotated[Catalog, Depends(catalog_of)]

    @routes.get("/runs")
    @shaped(Page[Run])
    def runs(
        request: Request,
        catalog: Seen,
        identity: str | None = None,
        repository: str | None = None,
        since: str | None = None,
        until: str | None = None,
        kind: Kind = Kind.SESSION,
        cursor: str | None = None,
        limit: int = 50,
    ) -> Response:
        """List runs with their attempts, commits and gaps, the last to arrive first."""
        only = filter_of(identity, repository, since, until, kind)
        return encoded(request, catalog.runs(only, cursor, limit))

    @routes.get("/runs/summary")
    @shaped(Run)
    def summary(request: Request, catalog: Seen, run: str) -> Response:
        """One run, as the list has it."""
        return encoded(request, catalog.run(run))

    @routes.get("/runs/timeline")
    @shaped(Page[Event])
    def timeline(
        request: Request,
        catalog: Seen,
        run: str,
        attempt: int | None = None,
        cursor: str | None = None,
        limit: int = 100,
    ) -> Response:
        """A run's records in the order in which they were made, each with its statement."""
        return encoded(request, catalog.timeline(run, attempt, cursor, limit))

    @routes.get("/runs/commits")
    @shaped(Commits)
    def commits(request: Request, catalog: Seen, sha: Several, session: Several) -> Response:
        """The runs that claim these commits, and the commits of these agents' sessions."""
        return encoded(request, Commits(catalog.commits(shas=sha, sessions=session)))

    @routes.get("/records")
    @shaped(Page[Event])
    def records(
        request: Request,
        catalog: Seen,
        kind: Kind,
        repository: str | None = None,
        cursor: str | None = None,
        limit: int = 50,
    ) -> Response:
        """The records of one kind, such as landings or findings, the last to arrive first."""
        named = repository_of(repository) if repository else None
        return encoded(request, catalog.records(kind, cursor, limit, named))

    @routes.get("/records/{digest}")
    @shaped(Event)
    def record(request: Request, catalog: Seen, digest: str) -> Response:
        """One record with its statement."""
        return encoded(request, catalog.record(digest))

    @routes.get("/payloads/{digest}")
    @shaped(PayloadFacts)
    def payload(request: Request, catalog: Seen, digest: str) -> Response:
        """A payload's media type, locator, lock and statement. Its bytes are hashed again."""
        return encoded(request, facts_of(catalog.payload(digest)))

    @routes.get("/payloads/{digest}/content", response_class=Response)
    def content(catalog: Seen, digest: str) -> Response:
        """Its bytes, as a download that no browser will run, whatever type it claims."""
        found = catalog.payload(digest)
        headers = {
            "Content-Disposition": f"attachment; filename={hex_of(found.digest)}",
            "Pensieve-Media-Type": quote(found.media_type, safe="/;=+ "),
        }
        return Response(found.content, 200, INERT | headers, "application/octet-stream")

    return routes
