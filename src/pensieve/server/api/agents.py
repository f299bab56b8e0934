"""Routes for the add-ons that connect agents."""

from fastapi import APIRouter
from pydantic import BaseModel

from pensieve.app.application import Application
from pensieve.integrate.installer import Report
from pensieve.integrate.listing import Listing


class AddonRequest(BaseModel):
    names: list[str]
    remove: bool = False
    dry_run: bool = False


def agent_routes(application: Application) -> APIRouter:
    routes, addons = APIRouter(tags=["agents"]), application.addons

    def port() -> int:
        return addons.usual_port(application.status().port)

    @routes.get("/addons")
    def list_addons() -> Listing:
        """List the agents, the state of each add-on, and texts to copy."""
        return addons.listing(port())

    @routes.post("/addons")
    def change_addons(request: AddonRequest) -> Report:
        """Add or remove what `pensieve integrate` would for these names, or give only the diff."""
        return addons.change(request.names, port(), remove=request.remove, dry_run=request.dry_run)

    return routes
