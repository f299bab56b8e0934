"""Routes for connections. A secret that comes in here never goes out again."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from pensieve.app.application import Application
from pensieve.app.connections.listing import Connections, ConnectionStatus, Removal, Tools
from pensieve.app.connections.servers.checks import words_of
from pensieve.app.connections.sign_in import SignIn
from pensieve.mcp_client.records import Server

_LONGEST_WAIT = 86_400


class ServerRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str = ""
    headers: dict[str, str] = {}
    command: list[str] | str = Field([], description="Its words, or one line as in a shell.")
    environment: dict[str, str] = {}
    cwd: str | None = None
    token: str = Field("", description="A connector's token, or a bearer token for `url`.")


class OnRequest(BaseModel):
    on: bool


class LoginRequest(BaseModel):
    client_id: str = ""
    client_secret: str = ""
    redirect_uri: str = ""


class CollectRequest(BaseModel):
    name: str | None = None
    wait: float = Field(_LONGEST_WAIT, ge=0, le=_LONGEST_WAIT)


def connection_routes(application: Application) -> APIRouter:
    routes, control = APIRouter(tags=["connections"]), application.connections

    @routes.get("/connections")
    def connections() -> Connections:
        """List the connections with their states, and the connectors. This contacts none."""
        return control.listing()

    @routes.post("/connections/collect")
    def collect(request: CollectRequest) -> Connections:
        """Collect one connection, or all that are on, and wait at most `wait` seconds."""
        return control.collect(request.name, request.wait)

    @routes.put("/connections/{name}")
    def add_connection(name: str, request: ServerRequest) -> ConnectionStatus:
        """Add or replace a server, and switch it on. With an empty body, `name` is a connector."""
        command, headers = words_of(request.command), request.headers
        server = Server(request.url.strip(), command, headers, request.environment, request.cwd)
        return control.add(name, server, request.token)

    @routes.delete("/connections/{name}")
    def remove_connection(name: str, delete_items: bool = False) -> Removal:
        """Forget a connection and its credentials. Its items stay, unless `delete_items`."""
        return control.remove(name, delete_items=delete_items)

    @routes.post("/connections/{name}/switch")
    def switch_connection(name: str, request: OnRequest) -> ConnectionStatus:
        """Switch a connection on or off."""
        return control.switch(name, on=request.on)

    @routes.post("/connections/{name}/tools")
    def connection_tools(name: str) -> Tools:
        """Start or contact the server, even if it is off, and say which of its tools only read."""
        return control.tools(name)

    @routes.post("/connections/{name}/login")
    def start_login(name: str, request: LoginRequest) -> SignIn:
        """Begin an OAuth sign-in, and return the link to open."""
        return control.sign_in(name, request.client_id, request.client_secret, request.redirect_uri)

    @routes.get("/connections/{name}/login")
    def login_state(name: str, wait: Annotated[float, Query(ge=0, le=_LONGEST_WAIT)] = 0) -> SignIn:
        """Say how the sign-in stands, after waiting at most `wait` seconds for its end."""
        return control.sign_ins.state(name.lower(), wait)

    @routes.delete("/connections/{name}/login")
    def cancel_login(name: str) -> SignIn:
        """Give up a sign-in that is waiting."""
        control.sign_ins.cancel(name.lower())
        return control.sign_ins.state(name.lower())

    return routes
