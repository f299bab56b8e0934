"""What is kept about people for good: their ids, and the merges and splits made by hand."""

import secrets
import time
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace
from sqlalchemy import Engine, delete, insert, select

from pensieve.core.errors import NotFoundError
from pensieve.core.schema.personal import identities, people_decisions
from pensieve.people.joining import Decision


class Register:
    """For one thread at a time."""

    def __init__(self, database: Engine) -> None:
        self._database = database
        self.revision = 0

    def seniority(self, ids: Iterable[str]) -> dict[str, int]:
        """Number identities in the order that they were first seen, these included."""
        with self._database.connect() as connection:
            known = {row.id: row.serial for row in connection.execute(select(identities))}
        unseen = (id for id in ids if id not in known)
        new = {id: serial for serial, id in enumerate(unseen, len(known))}
        if new:
            rows = [{"id": id, "serial": serial} for id, serial in new.items()]
            with self._database.begin() as connection:
                connection.execute(insert(identities), rows)
        return known | new

    def decisions(self) -> list[Decision]:
        """Oldest first."""
        query = select(people_decisions.c.record).order_by(people_decisions.c.serial)
        with self._database.connect() as connection:
            return [msgspec.json.decode(each, type=Decision) for each in connection.scalars(query)]

    def add(self, decision: Decision) -> str:
        decision = replace(decision, id=secrets.token_hex(6), at=time.time())
        record = msgspec.json.encode(decision).decode()
        with self._database.begin() as connection:
            connection.execute(insert(people_decisions).values(id=decision.id, record=record))
        self.revision += 1
        return decision.id

    def remove(self, id: str) -> None:
        with self._database.begin() as connection:
            gone = connection.execute(delete(people_decisions).where(people_decisions.c.id == id))
        if not gone.rowcount:
            raise NotFoundError(f"There is no merge or split {id!r}. It may be undone already.")
        self.revision += 1
