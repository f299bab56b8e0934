"""An app asks, and a person allows or refuses."""

from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, Engine, delete, insert, select, update

from pensieve.app.accounts.agents import agent_named, agents_of, own_agent
from pensieve.app.accounts.codes import digest, is_id, new_id, new_secret
from pensieve.app.accounts.oauth.redirects import is_loopback, with_answer
from pensieve.app.accounts.records import Consent, TokenKind
from pensieve.app.accounts.rules import EVERYDAY, FOR_MCP, WORKSPACE, Clock, in_order, owner_of
from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.database import writing
from pensieve.core.errors import ForbiddenError, InvalidRequestError, NotFoundError
from pensieve.core.schema.accounts import oauth_clients, tokens
from pensieve.core.schema.accounts import oauth_requests as requests

ANSWER_SECONDS = 30 * 60
CODE_SECONDS = 5 * 60
MOST_WAITING = 1000


@dataclass(frozen=True, slots=True)
class Asked:
    client: str
    app: str
    issuer: str
    scopes: list[str]
    redirect_uri: str
    names_redirect: bool
    state: str | None
    challenge: str


@dataclass(frozen=True, slots=True)
class Allowed:
    owner: str
    scopes: list[Right]
    agent: str | None


class Consents:
    def __init__(self, database: Engine, rights_here: frozenset[Right], clock: Clock) -> None:
        self._database, self._here, self._clock = database, rights_here, clock

    def ask(self, asked: Asked) -> str:
        """Return the address of the page that asks the person."""
        id, now, kept = new_id("req"), self._clock(), msgspec.json.encode(asked).decode()
        waiting = select(requests.c.id).where(requests.c.allowed.is_(None))
        excess = waiting.order_by(requests.c.expires_at.desc()).offset(MOST_WAITING - 1)
        with writing(self._database) as connection:
            is_old = (requests.c.expires_at <= now) | requests.c.id.in_(excess)
            connection.execute(delete(requests).where(is_old))
            connection.execute(
                insert(requests).values(id=id, asked=kept, expires_at=now + ANSWER_SECONDS)
            )
        return f"{asked.issuer}/consent?request={id}"

    def question(self, person: Principal, id: str) -> Consent:
        with self._database.connect() as connection:
            asked = self._waiting(connection, person, id)
            agents = agents_of(connection, owner_of(person))
        uri, name = asked.redirect_uri, person.account and person.name
        return Consent(asked.app, uri, is_loopback(uri), self._offer(person, asked), agents, name)

    def allow(
        self,
        person: Principal,
        id: str,
        scopes: list[Right] | None = None,
        agent: str | None = None,
        agent_name: str | None = None,
    ) -> str:
        """Return where to send the browser. `manage` and `admin` are given only if named here."""
        code, owner, now = new_secret(), owner_of(person), self._clock()
        with writing(self._database) as connection:
            asked = self._waiting(connection, person, id)
            chosen = set(self._offer(person, asked)) & set(EVERYDAY if scopes is None else scopes)
            if not chosen:
                raise InvalidRequestError("Choose at least one thing that the app may do.")
            if not chosen & WORKSPACE:
                agent = None
            elif agent:
                own_agent(connection, owner, agent)
            elif agent_name is not None:
                agent = agent_named(connection, owner, agent_name, now)[0].id
            else:
                raise InvalidRequestError(
                    "Choose the agent that the app acts as, or name a new one."
                )
            allowed = msgspec.json.encode(Allowed(owner, in_order(chosen), agent)).decode()
            connection.execute(
                update(requests)
                .values(allowed=allowed, code_digest=digest(code), expires_at=now + CODE_SECONDS)
                .where(requests.c.id == id)
            )
            keeping = update(oauth_clients).values(allowed_at=now)
            connection.execute(keeping.where(oauth_clients.c.id == asked.client))
        return with_answer(asked.redirect_uri, code=code, state=asked.state, iss=asked.issuer)

    def refuse(self, person: Principal, id: str) -> str:
        with writing(self._database) as connection:
            asked = self._waiting(connection, person, id)
            connection.execute(delete(requests).where(requests.c.id == id))
        error = "access_denied"
        return with_answer(asked.redirect_uri, error=error, state=asked.state, iss=asked.issuer)

    def _offer(self, person: Principal, asked: Asked) -> list[Right]:
        """Scopes that are not ours, such as `offline_access`, count as not named."""
        named = self._here.intersection(asked.scopes)
        return in_order((named or FOR_MCP & self._here) & person.rights)

    def _waiting(self, connection: Connection, person: Principal, id: str) -> Asked:
        kind = connection.scalar(select(tokens.c.kind).where(tokens.c.id == person.id))
        if person != OWNER and kind != TokenKind.SESSION:
            raise ForbiddenError("Only a person in a browser that is signed in can answer an app.")
        waiting = select(requests.c.asked).where(
            requests.c.id == id, requests.c.allowed.is_(None), requests.c.expires_at > self._clock()
        )
        if not (kept := is_id(id) and connection.scalar(waiting.with_for_update())):
            raise NotFoundError(
                "This request has been answered, or has expired. Sign in from the app again."
            )
        return msgspec.json.decode(kept, type=Asked)
