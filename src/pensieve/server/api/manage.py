"""Routes for the daemon, its sources, scopes and settings."""

from collections.abc import Callable
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from pensieve.app.application import Application
from pensieve.app.choices import Choice
from pensieve.app.management import FolderStatus
from pensieve.app.status import Status
from pensieve.app.views import Caller
from pensieve.core.settings import Settings
from pensieve.server.api.search import LONGEST_WAIT

_CHOICES: dict[str, Choice] = {"index": "on", "skip": "skipped", "remove": "removed"}


class SourceRequest(BaseModel):
    path: str
    action: Literal["index", "skip", "remove"]
    wait: float | None = Field(None, ge=0, le=LONGEST_WAIT)


class Paths(BaseModel):
    paths: list[str]


class ScopeRequest(BaseModel):
    sources: list[str]


class Scopes(BaseModel):
    scopes: dict[str, list[str]]
    default_scope: str


class IndexCheck(BaseModel):
    damaged: bool


def _scopes(settings: Settings) -> Scopes:
    return Scopes(scopes=settings.scopes, default_scope=settings.default_scope)


def manage_routes(application: Application, stop_daemon: Callable[[], None]) -> APIRouter:
    routes, management = APIRouter(tags=["manage"]), application.management

    @routes.get("/status")
    def status() -> Status:
        """Report on the daemon and every source."""
        return application.status()

    @routes.post("/sync")
    def sync(vectors: bool = False) -> Status:
        """Read every source that is on, and answer when all are current.

        With `vectors`, switch search by meaning on, and wait for that too.
        """
        return application.sync(vectors=vectors)

    @routes.post("/stop", status_code=204)
    def stop() -> None:
        """Ask the daemon to exit."""
        stop_daemon()

    @routes.get("/index/check")
    def check_index() -> IndexCheck:
        """Compare the index's files with their checksums."""
        return IndexCheck(damaged=application.is_index_damaged())

    @routes.get("/source")
    def source(path: str) -> FolderStatus:
        """Say whether a folder is indexed, and what was skipped."""
        return management.folder(path)

    @routes.post("/source")
    def change_source(request: SourceRequest) -> FolderStatus:
        """Index a repo or folder, stop syncing it, or drop it from the index."""
        return management.choose(
            request.path, _CHOICES[request.action], Caller("all"), request.wait
        )

    @routes.post("/run-repos", status_code=204)
    def add_run_repos(request: Paths) -> None:
        """Index more repos until this daemon exits."""
        application.library.add_for_this_run(request.paths)

    @routes.get("/scopes")
    def scopes() -> Scopes:
        """List the saved scopes."""
        return _scopes(application.settings.current())

    @routes.put("/scopes/{name:path}")
    def save_scope(name: str, request: ScopeRequest) -> Scopes:
        """Save a scope. Each source is a source's id or an absolute path."""
        return _scopes(management.save_scope(name, request.sources))

    @routes.delete("/scopes/{name:path}")
    def delete_scope(name: str) -> Scopes:
        """Delete a scope. Its sources stay indexed."""
        return _scopes(management.delete_scope(name))

    @routes.get("/settings")
    def settings() -> Settings:
        """Return the settings in force."""
        return application.settings.current()

    @routes.patch("/settings")
    def update_settings(changes: dict[str, Any]) -> Settings:
        """Change some settings. null restores a default."""
        return management.update_settings(changes)

    return routes
