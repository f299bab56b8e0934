"""Where a person proves who they are, and their browser gets a key."""

from sqlalchemy import Connection, Engine, delete, insert, select, update

from pensieve.app.accounts.attempts import count_attempt, forgive
from pensieve.app.accounts.bearers import SESSION_IDLE_SECONDS, SHARED
from pensieve.app.accounts.codes import is_id, new_id
from pensieve.app.accounts.links import live_link
from pensieve.app.accounts.members import account_named, find_account, lock_accounts, sign_out
from pensieve.app.accounts.passwords import Passwords, check_new_password
from pensieve.app.accounts.records import TokenKind
from pensieve.app.accounts.rules import Clock, Visitor, browser_name, checked_name, name_key
from pensieve.app.accounts.token_rows import add_secret, add_token, drop_tokens
from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.database import writing
from pensieve.core.errors import ConflictError, ForbiddenError, UnauthorizedError
from pensieve.core.schema.accounts import account_links, accounts, tokens

MOST_BROWSERS = 50
_WRONG = "The name or the password is wrong."


class Entrance:
    def __init__(self, database: Engine, clock: Clock) -> None:
        self._database, self._clock, self._passwords = database, clock, Passwords()

    def sign_in(self, name: str, password: str, visitor: Visitor) -> str:
        """An unknown name, a wrong password and a disabled account all get one answer."""
        count_attempt(self._database, name, visitor.address, self._clock())
        with self._database.connect() as connection:
            account = find_account(connection, name)
        hashed = account.password_hash if account else None
        if not (self._passwords.matches(hashed, password) and account):
            raise UnauthorizedError(_WRONG)
        with writing(self._database) as connection:
            lock_accounts(connection)
            # The password may have been changed while it was being checked.
            account = account_named(connection, account.id)
            if account.password_hash != hashed or account.disabled_at is not None:
                raise UnauthorizedError(_WRONG)
            forgive(connection, name, visitor.address)
            return self._open_session(connection, account.id, visitor)

    def join(self, code: str, name: str, password: str, visitor: Visitor) -> str:
        """Make the link's account, or set its password. A refusal leaves the link good."""
        with self._database.connect() as connection:
            name = live_link(connection, code, self._clock()).name or checked_name(name, "A name")
        check_new_password(password, name)
        hashed = self._passwords.hash(password)
        with writing(self._database) as connection:
            lock_accounts(connection)
            link = live_link(connection, code, self._clock())
            connection.execute(delete(account_links).where(account_links.c.id == link.id))
            if account := link.account:
                _set_password(connection, account, hashed)
            else:
                account = _add_account(connection, name, link.role, hashed, self._clock())
            forgive(connection, name, visitor.address)
            return self._open_session(connection, account, visitor)

    def change_password(self, asker: Principal, old: str, new: str, visitor: Visitor) -> None:
        """The person's other browsers are signed out."""
        asker.require(Right.MANAGE)
        if asker.account is None:
            raise ForbiddenError("This token is not a person's, so it has no password.")
        with self._database.connect() as connection:
            account = account_named(connection, asker.account)
        check_new_password(new, account.name)
        count_attempt(self._database, account.name, visitor.address, self._clock())
        is_right = self._passwords.matches(account.password_hash, old)
        hashed = is_right and self._passwords.hash(new)
        with writing(self._database) as connection:
            lock_accounts(connection)
            current = account_named(connection, account.id).password_hash
            if not hashed or current != account.password_hash:
                raise ForbiddenError("The current password is wrong.")
            _set_password(connection, account.id, hashed, keeping=asker.id)
            forgive(connection, account.name, visitor.address)

    def _open_session(self, connection: Connection, account: str, visitor: Visitor) -> str:
        now, name = self._clock(), browser_name(visitor.user_agent)
        sessions = (tokens.c.owner == account) & (tokens.c.kind == TokenKind.SESSION)
        by_last_use = select(tokens.c.id).where(sessions).order_by(tokens.c.expires_at.desc())
        drop_tokens(connection, tokens.c.id.in_(by_last_use.offset(MOST_BROWSERS - 1)))
        end = now + SESSION_IDLE_SECONDS
        session = add_token(connection, TokenKind.SESSION, name, account, (), now, expires_at=end)
        return add_secret(connection, session, now)


def _add_account(connection: Connection, name: str, role: str, hashed: str, now: float) -> str:
    key = name_key(name)
    if key in (OWNER.name, SHARED.name) or is_id(key) or find_account(connection, name):
        raise ConflictError(f"The name {name} is taken.")
    row = {"id": (id := new_id("usr")), "name": name, "name_key": key, "role": role}
    connection.execute(insert(accounts).values(**row, password_hash=hashed, created_at=now))
    return id


def _set_password(connection: Connection, account: str, hashed: str, keeping: str = "") -> None:
    connection.execute(
        update(accounts).values(password_hash=hashed).where(accounts.c.id == account)
    )
    sign_out(connection, account, but=keeping)
