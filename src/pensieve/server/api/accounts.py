"""Routes for the people on a team's server."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from pensieve.app.accounts.accounts import Accounts
from pensieve.app.accounts.records import Account, Invitation, LinkPurpose, NewLink, Role
from pensieve.app.accounts.rules import Visitor
from pensieve.server.api.sign_in import Key
from pensieve.server.guard import Asker, PublicOrigin

_OPEN: dict[str, object] = {"security": []}


@dataclass
class Welcome:
    has_accounts: bool


@dataclass
class Team:
    accounts: list[Account]
    invitations: list[Invitation]


class Credentials(BaseModel):
    name: str
    password: str


class LinkCode(BaseModel):
    code: str


class Joining(LinkCode):
    name: str = ""
    password: str


class PasswordChange(BaseModel):
    old: str
    new: str


class InvitationRequest(BaseModel, extra="forbid"):
    note: str = ""
    role: Role = Role.MEMBER
    expires: str = "7d"


class AboutAnAccount(BaseModel, extra="forbid"):
    account: str = Field(description="A name or an id.")


class AccountChange(AboutAnAccount):
    role: Role | None = None
    disabled: bool | None = None


async def _visitor(request: Request) -> Visitor:
    address = request.client.host if request.client else ""
    return Visitor(address, request.headers.get("user-agent", ""))


Visiting = Annotated[Visitor, Depends(_visitor)]


def account_routes(accounts: Accounts) -> APIRouter:
    routes = APIRouter(tags=["accounts"], dependencies=[Depends(accounts.require_team)])

    @routes.post("/access/password", status_code=204)
    def change_password(asker: Asker, asked: PasswordChange, visitor: Visiting) -> None:
        """Change your password, and sign your other browsers out."""
        accounts.entrance.change_password(asker, asked.old, asked.new, visitor)

    @routes.get("/access/accounts")
    def everyone(asker: Asker) -> Team:
        """List the people, and the invitations that are open."""
        return Team(accounts.members.everyone(asker), accounts.links.invitations(asker))

    @routes.patch("/access/accounts")
    def change_account(asker: Asker, asked: AccountChange) -> Account:
        """Change a person's role, or disable or enable them."""
        return accounts.members.change(asker, asked.account, asked.role, asked.disabled)

    @routes.post("/access/accounts/reset")
    def reset(asker: Asker, asked: AboutAnAccount, origin: PublicOrigin) -> NewLink:
        """Make a link with which a person sets a new password."""
        return accounts.links.reset(asker, origin, asked.account)

    @routes.post("/access/invitations")
    def invite(asker: Asker, asked: InvitationRequest, origin: PublicOrigin) -> NewLink:
        """Make a link with which one person makes an account."""
        return accounts.links.invite(asker, origin, asked.note, asked.role, asked.expires)

    @routes.delete("/access/invitations/{id}", status_code=204)
    def withdraw(asker: Asker, id: str) -> None:
        """Withdraw an invitation."""
        accounts.links.withdraw(asker, id)

    if accounts.is_team:
        routes.include_router(_entrance(accounts))
    return routes


def _entrance(accounts: Accounts) -> APIRouter:
    routes = APIRouter(prefix="/entrance")

    @routes.get("", openapi_extra=_OPEN)
    def welcome() -> Welcome:
        """Say whether anyone can sign in yet."""
        return Welcome(accounts.members.exist())

    @routes.post("/sign-in", openapi_extra=_OPEN)
    def sign_in_by_password(asked: Credentials, visitor: Visiting) -> Key:
        """Get a key for this browser, to send as a bearer token."""
        return Key(key=accounts.entrance.sign_in(asked.name, asked.password, visitor))

    @routes.post("/link", openapi_extra=_OPEN)
    def link_purpose(asked: LinkCode) -> LinkPurpose:
        """Say what a link to `/join` is for."""
        return accounts.links.purpose(asked.code)

    @routes.post("/join", openapi_extra=_OPEN)
    def join(asked: Joining, visitor: Visiting) -> Key:
        """Use a link to make an account or set its password, and sign in."""
        return Key(key=accounts.entrance.join(asked.code, asked.name, asked.password, visitor))

    return routes
