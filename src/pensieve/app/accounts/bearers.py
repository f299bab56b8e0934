"""Says who a bearer token is. It asks the database each time, so revoking works at once."""

import logging
from concurrent.futures import ThreadPoolExecutor, wait
from hmac import compare_digest

from sqlalchemy import Engine, bindparam, func, select, update
from sqlalchemy.exc import SQLAlchemyError

from pensieve.app.accounts.codes import TOKEN_PREFIX, digest
from pensieve.app.accounts.records import TokenKind
from pensieve.app.accounts.rules import MEMORY, Clock, in_order, rights_of
from pensieve.core.access import OWNER, Principal
from pensieve.core.database import writing
from pensieve.core.errors import InvalidRequestError, first_line
from pensieve.core.schema.accounts import accounts, token_secrets, tokens
from pensieve.core.schema.accounts import workspace_agents as agents

log = logging.getLogger(__name__)

SHARED = Principal("shared", "shared", MEMORY)
SESSION_IDLE_SECONDS = 30 * 86_400
_SHORTEST_SHARED = 16
_USE_NOTED_EVERY = 60
_NOTING_WAIT = 0.1

_HOLDER = (
    select(
        tokens,
        accounts.c.role,
        func.coalesce(agents.c.name, tokens.c.name).label("acts_as"),
        accounts.c.name.label("person"),
    )
    .join_from(token_secrets, tokens, tokens.c.id == token_secrets.c.token)
    .outerjoin(accounts, accounts.c.id == tokens.c.owner)
    .outerjoin(agents, agents.c.id == tokens.c.agent)
    .where(
        token_secrets.c.digest == bindparam("digest"),
        token_secrets.c.use == "access",
        token_secrets.c.expires_at.is_(None) | (token_secrets.c.expires_at > bindparam("now")),
        tokens.c.expires_at.is_(None) | (tokens.c.expires_at > bindparam("now")),
        tokens.c.agent.is_(None) | agents.c.id.is_not(None),
        accounts.c.disabled_at.is_(None),
    )
)


class Bearers:
    def __init__(self, database: Engine, is_team: bool, shared: str | None, clock: Clock) -> None:
        if shared is not None and len(shared := shared.strip()) < _SHORTEST_SHARED:
            raise InvalidRequestError(
                f"PENSIEVE_TOKEN needs at least {_SHORTEST_SHARED} characters. "
                "`openssl rand -hex 32` makes one."
            )
        self._database, self._is_team, self._clock = database, is_team, clock
        self._shared = shared and digest(shared)
        self._noting = ThreadPoolExecutor(1, "token-use")
        self._being_noted: set[str] = set()

    def identify(self, secret: str) -> Principal | None:
        if self._shared and compare_digest(digest(secret), self._shared):
            return SHARED
        if not secret.startswith(TOKEN_PREFIX):
            return None
        now = self._clock()
        with self._database.connect() as connection:
            row = connection.execute(_HOLDER, {"digest": digest(secret), "now": now}).first()
        # A folder that once served a team must not let that team into a personal daemon.
        if not row or not (self._is_team or row.owner == OWNER.id):
            return None
        is_session = row.kind == TokenKind.SESSION
        if now - (row.used_at or 0) > _USE_NOTED_EVERY and row.id not in self._being_noted:
            # A long write holds SQLite's one lock, and a request that only reads must not wait.
            self._being_noted.add(row.id)
            wait([self._noting.submit(self._note_use, row.id, is_session, now)], _NOTING_WAIT)
        rights = frozenset(in_order(row.rights.split()))
        if row.owner == OWNER.id:
            return Principal(row.id, row.acts_as, rights, None, row.agent)
        if is_session:
            return Principal(row.id, row.person, rights_of(row.role), row.owner)
        return Principal(row.id, row.acts_as, rights & rights_of(row.role), row.owner, row.agent)

    def close(self) -> None:
        self._noting.shutdown(cancel_futures=True)

    def _note_use(self, id: str, is_session: bool, now: float) -> None:
        renewal = {"expires_at": now + SESSION_IDLE_SECONDS} if is_session else {}
        try:
            with writing(self._database) as connection:
                noting = update(tokens).values(used_at=now, **renewal)
                connection.execute(noting.where(tokens.c.id == id))
        except SQLAlchemyError as error:
            log.warning("A token's last use was not noted: %s", first_line(error))
        finally:
            self._being_noted.discard(id)
