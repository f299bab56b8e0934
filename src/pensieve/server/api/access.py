"""Routes for agents, tokens, and the apps that ask for one."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import BaseModel, Field

from pensieve.app.accounts.accounts import Accounts
from pensieve.app.accounts.records import AccessToken, Consent, NewToken, WorkspaceAgent
from pensieve.app.accounts.rules import in_order, owner_of
from pensieve.core.access import Right
from pensieve.server.guard import Asker


@dataclass
class Me:
    id: str
    name: str
    scopes: list[Right]
    owner: str
    agent: str | None


@dataclass
class WorkspaceAgents:
    agents: list[WorkspaceAgent]


@dataclass
class AccessTokens:
    tokens: list[AccessToken]


class AgentName(BaseModel):
    name: str


class TokenRequest(BaseModel, extra="forbid"):
    name: str
    scopes: list[str] | None = Field(None, description="By default, the everyday ones.")
    expires: str | None = Field(None, description="12h, 30d, 2w, 6m, 1y, a date, or never.")
    agent: str | None = Field(None, description="By default, your agent of the token's name.")


class ConsentAnswer(BaseModel, extra="forbid"):
    allow: bool
    scopes: list[Right] | None = None
    agent: str | None = None
    agent_name: str | None = None


@dataclass
class Onward:
    redirect: str


def access_routes(accounts: Accounts) -> APIRouter:
    routes = APIRouter(prefix="/access", tags=["access"])

    @routes.get("/me")
    async def me(asker: Asker) -> Me:
        """Say who this token is, and what it may do."""
        scopes = in_order(asker.rights & accounts.rights)
        return Me(asker.id, asker.name, scopes, owner_of(asker), asker.agent)

    @routes.get("/agents")
    def agents(asker: Asker) -> WorkspaceAgents:
        """List your workspace agents, or for an admin everyone's."""
        return WorkspaceAgents(accounts.agents.visible_to(asker))

    @routes.post("/agents")
    def create_agent(asker: Asker, asked: AgentName) -> WorkspaceAgent:
        """Make a workspace agent."""
        return accounts.agents.create(asker, asked.name)

    @routes.patch("/agents/{id}")
    def rename_agent(asker: Asker, id: str, asked: AgentName) -> WorkspaceAgent:
        """Rename an agent."""
        return accounts.agents.rename(asker, id, asked.name)

    @routes.delete("/agents/{id}", status_code=204)
    def delete_agent(asker: Asker, id: str) -> None:
        """Delete an agent, with its tokens and grants."""
        accounts.agents.delete(asker, id)

    @routes.get("/tokens")
    def list_tokens(asker: Asker) -> AccessTokens:
        """List your tokens, apps and browsers, and for an admin everyone's tokens and apps."""
        return AccessTokens(accounts.tokens.visible_to(asker))

    @routes.post("/tokens")
    def create_token(asker: Asker, asked: TokenRequest) -> NewToken:
        """Make a token, which is shown this once."""
        return accounts.tokens.create(asker, asked.name, asked.scopes, asked.expires, asked.agent)

    @routes.delete("/tokens/{id}", status_code=204)
    def revoke_token(asker: Asker, id: str) -> None:
        """Revoke a token, an app or a browser."""
        accounts.tokens.revoke(asker, id)

    @routes.get("/consents/{id}")
    def consent(asker: Asker, id: str) -> Consent:
        """Say what an app is asking for."""
        return accounts.consents.question(asker, id)

    @routes.post("/consents/{id}")
    def answer_app(asker: Asker, id: str, answer: ConsentAnswer) -> Onward:
        """Allow or refuse it, and learn where to send the browser."""
        if not answer.allow:
            return Onward(accounts.consents.refuse(asker, id))
        chosen = (answer.scopes, answer.agent, answer.agent_name)
        return Onward(accounts.consents.allow(asker, id, *chosen))

    return routes
