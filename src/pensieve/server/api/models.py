"""Routes for the search models."""

from fastapi import APIRouter
from pydantic import BaseModel

from pensieve.app.application import Application
from pensieve.app.meaning.models import Offers


class ModelRequest(BaseModel):
    model: str
    name: str = ""
    key: str | None = None


def model_routes(application: Application) -> APIRouter:
    routes = APIRouter(tags=["models"])

    @routes.get("/models")
    def models() -> Offers:
        """List the search models, and say how far the vectors have got."""
        return application.models.offers()

    @routes.post("/models/use")
    def use_model(request: ModelRequest) -> Offers:
        """Search by meaning with a listed model, a folder, or a URL with `name` and `key`."""
        return application.models.use(request.model, request.name, request.key)

    @routes.post("/models/remove")
    def remove_model(request: ModelRequest) -> Offers:
        """Delete the files and vectors of a model that is not in use."""
        return application.models.remove(request.model, request.name)

    return routes
