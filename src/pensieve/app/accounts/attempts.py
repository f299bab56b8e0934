"""Limits the guessing of passwords. The counts are in the database, so replicas share them."""

import math
from contextlib import suppress
from ipaddress import IPv6Address, ip_network

from sqlalchemy import Connection, Engine, case, delete, select, update

from pensieve.app.accounts.codes import digest
from pensieve.app.accounts.rules import name_key
from pensieve.core.database import upsert, writing
from pensieve.core.errors import TooManyRequestsError
from pensieve.core.schema.accounts import sign_in_attempts as attempts

WINDOW_SECONDS = 15 * 60
MOST_OF_A_NAME_FROM_AN_ADDRESS = 10
MOST_OF_A_NAME = 50
"""Higher, so that one stranger cannot lock a person out."""
MOST_FROM_AN_ADDRESS = 100


def count_attempt(database: Engine, name: str, address: str, now: float) -> None:
    """Call this before the password is tried, or guesses sent together would all get through."""
    is_over = attempts.c.since <= now - WINDOW_SECONDS
    with writing(database) as connection:
        for key, most in _limits(name, address).items():
            counting = upsert(connection, attempts).values(key=key, count=1, since=now)
            again = {
                "count": case((is_over, 1), else_=attempts.c["count"] + 1),
                "since": case((is_over, now), else_=attempts.c.since),
            }
            count, since = connection.execute(
                counting.on_conflict_do_update(index_elements=["key"], set_=again).returning(
                    attempts.c["count"], attempts.c.since
                )
            ).one()
            if count > most:
                minutes = math.ceil((since + WINDOW_SECONDS - now) / 60)
                raise TooManyRequestsError(
                    f"Too many wrong passwords. Try again in {minutes} minute"
                    f"{'s' * (minutes != 1)}, or ask an admin for a reset link."
                )
        old = select(attempts.c.key).where(is_over).with_for_update(skip_locked=True)
        connection.execute(delete(attempts).where(attempts.c.key.in_(old)))


def forgive(connection: Connection, name: str, address: str) -> None:
    """After a right password. An address keeps its other failures, which may be guesses."""
    pair, of_name, of_address = _limits(name, address)
    connection.execute(delete(attempts).where(attempts.c.key == pair))
    connection.execute(delete(attempts).where(attempts.c.key == of_name))
    fewer = update(attempts).values(count=attempts.c["count"] - 1)
    connection.execute(fewer.where(attempts.c.key == of_address, attempts.c["count"] > 0))


def _limits(name: str, address: str) -> dict[str, int]:
    with suppress(ValueError):
        # One IPv6 customer has a whole /64.
        parsed = IPv6Address(address)
        address = str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return {
        digest(f"both {address} {name_key(name)}"): MOST_OF_A_NAME_FROM_AN_ADDRESS,
        digest(f"name {name_key(name)}"): MOST_OF_A_NAME,
        digest(f"address {address}"): MOST_FROM_AN_ADDRESS,
    }
