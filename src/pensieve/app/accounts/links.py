"""One-time links to `/join`: for the first admin, for someone invited, and for a new password."""

from typing import Any

from sqlalchemy import Connection, Engine, Row, delete, insert, select

from pensieve.app.accounts.codes import digest, is_id, new_id, new_secret
from pensieve.app.accounts.members import account_named, has_accounts, lock_accounts
from pensieve.app.accounts.records import Invitation, LinkKind, LinkPurpose, NewLink, Role
from pensieve.app.accounts.rules import Clock, checked_name, expiry, owner_of
from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.database import writing
from pensieve.core.errors import ConflictError, InvalidRequestError, NotFoundError, SignInError
from pensieve.core.schema.accounts import account_links as links
from pensieve.core.schema.accounts import accounts
from pensieve.core.times import moment

_DAY = 86_400


class Links:
    def __init__(self, database: Engine, clock: Clock) -> None:
        self._database, self._clock = database, clock

    def for_first_admin(self, origin: str) -> str | None:
        """None once there is an account. Each call makes another, and the first one used wins."""
        with writing(self._database) as connection:
            lock_accounts(connection)
            if has_accounts(connection):
                return None
            end = self._clock() + _DAY
            return self._add(connection, origin, OWNER, LinkKind.FIRST, end, role=Role.ADMIN).link

    def invite(
        self, asker: Principal, origin: str, note: str, role: Role, expires: str = "7d"
    ) -> NewLink:
        asker.require(Right.ADMIN)
        note = checked_name(note, "A note") if note.strip() else ""
        if not (end := expiry(expires, self._clock())):
            raise InvalidRequestError("An invitation must expire. Give a time such as 7d.")
        with writing(self._database) as connection:
            lock_accounts(connection)
            return self._add(connection, origin, asker, LinkKind.INVITATION, end, note, role=role)

    def reset(self, asker: Principal, origin: str, who: str) -> NewLink:
        """The old password works until the link is used. An earlier link becomes void."""
        asker.require(Right.ADMIN)
        with writing(self._database) as connection:
            lock_accounts(connection)
            account, end = account_named(connection, who), self._clock() + _DAY
            if account.disabled_at is not None:
                raise ConflictError(f"{account.name} is disabled. Enable them first.")
            connection.execute(delete(links).where(links.c.account == account.id))
            return self._add(connection, origin, asker, LinkKind.RESET, end, account=account.id)

    def invitations(self, asker: Principal) -> list[Invitation]:
        asker.require(Right.ADMIN)
        still_open = select(links).where(
            links.c.kind == LinkKind.INVITATION, links.c.expires_at > self._clock()
        )
        with self._database.connect() as connection:
            rows = connection.execute(still_open.order_by(links.c.created_at.desc())).all()
        return [
            Invitation(row.id, row.note, Role(row.role), moment(row.expires_at)) for row in rows
        ]

    def withdraw(self, asker: Principal, id: str) -> None:
        asker.require(Right.ADMIN)
        with writing(self._database) as connection:
            lock_accounts(connection)
            if not (
                is_id(id) and connection.execute(delete(links).where(links.c.id == id)).rowcount
            ):
                raise NotFoundError("No invitation has that id. It may have been used.")

    def purpose(self, code: str) -> LinkPurpose:
        with self._database.connect() as connection:
            link = live_link(connection, code, self._clock())
        return LinkPurpose(LinkKind(link.kind), Role(link.role or link.current_role), link.name)

    def _add(
        self,
        connection: Connection,
        origin: str,
        maker: Principal,
        kind: LinkKind,
        end: float,
        note: str = "",
        **subject: str,
    ) -> NewLink:
        id, code, now = new_id("lnk"), new_secret(), self._clock()
        connection.execute(delete(links).where(links.c.expires_at <= now))
        row = {"id": id, "digest": digest(code), "kind": kind, "maker": owner_of(maker)}
        connection.execute(
            insert(links).values(**row, **subject, note=note, created_at=now, expires_at=end)
        )
        # No server, proxy or link preview is sent a fragment.
        return NewLink(id, f"{origin}/join#{code}", moment(end))


def live_link(connection: Connection, code: str, now: float) -> Row[Any]:
    link = connection.execute(
        select(links, accounts.c.name, accounts.c.role.label("current_role"))
        .outerjoin(accounts, accounts.c.id == links.c.account)
        .where(links.c.digest == digest(code), links.c.expires_at > now)
    ).first()
    if not link or (link.kind == LinkKind.FIRST and has_accounts(connection)):
        raise SignInError("This link has been used, or has expired. Ask an admin for a new one.")
    return link
