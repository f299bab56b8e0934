"""The apps that have registered themselves. Anyone can, so what is kept is small and bounded."""

from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, Engine, delete, insert, select

from pensieve.app.accounts.codes import is_id, new_id
from pensieve.app.accounts.oauth.redirects import redirect_problem
from pensieve.app.accounts.rules import LONGEST_NAME, Clock
from pensieve.core.database import writing
from pensieve.core.errors import InvalidRequestError
from pensieve.core.schema.accounts import oauth_clients as clients
from pensieve.core.vault import Vault

MOST_NEVER_ALLOWED = 1000
MOST_REDIRECTS = 10


@dataclass(frozen=True, slots=True)
class Registration:
    name: str
    redirect_uris: list[str]
    auth_method: str
    refreshes: bool


class Apps:
    def __init__(self, database: Engine, vault: Vault, clock: Clock) -> None:
        self._database, self._vault, self._clock = database, vault, clock

    def register(self, app: Registration) -> str:
        """Return its id. The oldest that nobody ever allowed makes room."""
        if len(app.redirect_uris) > MOST_REDIRECTS:
            raise InvalidRequestError(f"An app may have {MOST_REDIRECTS} redirect URIs.")
        if problem := next(filter(None, map(redirect_problem, app.redirect_uris)), None):
            raise InvalidRequestError(problem)
        id, kept = new_id("app"), msgspec.json.encode(app).decode()
        unused = select(clients.c.id).where(clients.c.allowed_at.is_(None))
        excess = unused.order_by(clients.c.created_at.desc()).offset(MOST_NEVER_ALLOWED - 1)
        with writing(self._database) as connection:
            connection.execute(delete(clients).where(clients.c.id.in_(excess)))
            connection.execute(
                insert(clients).values(id=id, registration=kept, created_at=self._clock())
            )
        return id

    def find(self, id: str) -> Registration | None:
        with self._database.connect() as connection:
            return registration_of(connection, id)

    def secret_of(self, id: str) -> str:
        """Derived, so that it is not stored at all."""
        return self._vault.sign("oauth client", id)


def registration_of(connection: Connection, id: str) -> Registration | None:
    kept = is_id(id) and connection.scalar(select(clients.c.registration).where(clients.c.id == id))
    return msgspec.json.decode(kept, type=Registration) if kept else None


def shown_name(claimed: str | None) -> str:
    """With nothing that could hide or reorder the words around it on the consent page."""
    visible = "".join(each if each.isprintable() else " " for each in claimed or "")
    return " ".join(visible.split())[:LONGEST_NAME] or "An app with no name"
