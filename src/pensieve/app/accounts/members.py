"""The people on a team's server, as its admins manage them."""

from typing import Any

from sqlalchemy import Connection, Engine, Row, delete, select, update

from pensieve.app.accounts.codes import is_id
from pensieve.app.accounts.records import Account, Role, TokenKind
from pensieve.app.accounts.rules import Clock, name_key
from pensieve.app.accounts.token_rows import drop_tokens
from pensieve.core.access import Principal, Right
from pensieve.core.database import upsert, writing
from pensieve.core.errors import ConflictError, NotFoundError
from pensieve.core.schema.accounts import account_links, accounts, tokens
from pensieve.core.schema.shared import server_facts
from pensieve.core.times import moment


class Members:
    def __init__(self, database: Engine, clock: Clock) -> None:
        self._database, self._clock = database, clock

    def exist(self) -> bool:
        with self._database.connect() as connection:
            return has_accounts(connection)

    def everyone(self, asker: Principal) -> list[Account]:
        asker.require(Right.ADMIN)
        with self._database.connect() as connection:
            rows = connection.execute(select(accounts)).all()
        return [_account(row) for row in sorted(rows, key=lambda row: row.name_key)]

    def name_of(self, account: str) -> str:
        with self._database.connect() as connection:
            return str(account_named(connection, account).name)

    def change(
        self, asker: Principal, who: str, role: Role | None = None, disabled: bool | None = None
    ) -> Account:
        """A disabled person's tokens are kept, and work again when they are enabled."""
        asker.require(Right.ADMIN)
        with writing(self._database) as connection:
            lock_accounts(connection)
            before = account_named(connection, who)
            since = before.disabled_at
            if disabled is not None:
                since = (since or self._clock()) if disabled else None
            changing = update(accounts).values(role=role or before.role, disabled_at=since)
            after = connection.execute(
                changing.where(accounts.c.id == before.id).returning(accounts)
            ).one()
            if _is_admin(before) and not _is_admin(after):
                if not any(map(_is_admin, connection.execute(select(accounts)).all())):
                    raise ConflictError(
                        f"{before.name} is the only admin. Make someone else an admin first."
                    )
                # Or they could come back by an invitation of their own.
                connection.execute(delete(account_links).where(account_links.c.maker == after.id))
            if disabled:
                sign_out(connection, after.id)
        return _account(after)


def lock_accounts(connection: Connection) -> None:
    """Changes take turns, so that two at once cannot make two first admins or leave none."""
    locking = upsert(connection, server_facts).values(name="accounts_lock", value="")
    connection.execute(locking.on_conflict_do_update(index_elements=["name"], set_={"value": ""}))


def has_accounts(connection: Connection) -> bool:
    return connection.scalar(select(accounts.c.id).limit(1)) is not None


def find_account(connection: Connection, name: str) -> Row[Any] | None:
    if not (key := name_key(name)).isprintable():
        return None
    return connection.execute(select(accounts).where(accounts.c.name_key == key)).first()


def account_named(connection: Connection, who: str) -> Row[Any]:
    """`who` is an id or a name."""
    by_id = is_id(who) and connection.execute(select(accounts).where(accounts.c.id == who)).first()
    if not (found := by_id or find_account(connection, who)):
        raise NotFoundError("Nobody has that name. `pensieve account list` shows who is here.")
    return found


def sign_out(connection: Connection, account: str, but: str = "") -> None:
    """End a person's sessions, and void the links that would reset their password."""
    sessions = (tokens.c.owner == account) & (tokens.c.kind == TokenKind.SESSION)
    drop_tokens(connection, sessions, tokens.c.id != but)
    connection.execute(delete(account_links).where(account_links.c.account == account))


def _is_admin(row: Row[Any]) -> bool:
    return row.role == Role.ADMIN and row.disabled_at is None


def _account(row: Row[Any]) -> Account:
    is_disabled = row.disabled_at is not None
    return Account(row.id, row.name, Role(row.role), is_disabled, moment(row.created_at))
