"""What the user decided about each source, kept in the durable database."""

from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import Engine, delete, insert, select, update

from pensieve.core.schema.personal import source_choices as table

Choice = Literal["on", "skipped", "removed"]


class Choices:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def all(self) -> dict[str, Choice]:
        """Return the choice for each path, oldest first."""
        query = select(table.c.path, table.c.choice).order_by(table.c.first_chosen_at, table.c.path)
        with self._database.connect() as connection:
            return {row.path: row.choice for row in connection.execute(query)}

    def set(self, path: str, choice: Choice) -> None:
        with self._database.begin() as connection:
            changed = connection.execute(
                update(table).where(table.c.path == path).values(choice=choice)
            )
            if not changed.rowcount:
                now = datetime.now(UTC)
                connection.execute(
                    insert(table).values(path=path, choice=choice, first_chosen_at=now)
                )

    def clear(self, paths: list[str]) -> None:
        with self._database.begin() as connection:
            connection.execute(delete(table).where(table.c.path.in_(paths)))
