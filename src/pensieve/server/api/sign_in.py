"""Routes that let a browser in and out."""

from fastapi import APIRouter, Request
from pydantic import BaseModel

from pensieve.core.sign_in import SignIns


class Link(BaseModel):
    url: str
    link: str


class Key(BaseModel):
    key: str


def sign_in_routes(sign_ins: SignIns, address: str) -> APIRouter:
    routes = APIRouter(tags=["sign-in"])

    @routes.post("/sign-in/link")
    def link() -> Link:
        """Make a link that signs one browser in."""
        return Link(url=address, link=sign_ins.link(address))

    @routes.post("/sign-in")
    def sign_in(request: Request) -> Key:
        """Send a link's code in place of the token, and get a key to send from then on."""
        ports = (request.scope["client"][1], request.scope["server"][1])
        return Key(key=sign_ins.redeem(request.headers["authorization"].split()[-1], ports))

    @routes.post("/sign-out", status_code=204)
    def sign_out() -> None:
        """Sign every browser out."""
        sign_ins.sign_out_everywhere()

    return routes
