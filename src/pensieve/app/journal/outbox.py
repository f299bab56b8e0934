"""How far each session is journaled, and the entries that their pages do not have yet."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import Engine, Executable, delete, insert, select, update

from pensieve.core.database import upsert
from pensieve.core.schema.journal import journal_marks as marks
from pensieve.core.schema.journal import journal_parts as parts
from pensieve.core.schema.shared import server_facts as facts
from pensieve.memory.journal.entries import Entry, source_of

_ERASURE = "journal_erasure"
_IS_ERASURE = facts.c.name == _ERASURE


@dataclass(frozen=True, slots=True)
class Part:
    """What a session did between two times."""

    id: str
    subject: str
    """`agent/id`."""
    cwd: str
    after: float
    until: float
    page: str
    heading: str
    body: str
    is_final: bool

    @property
    def entry(self) -> Entry:
        return Entry(self.page, self.heading, self.body, source_of(self.subject, self.id))


class Outbox:
    def __init__(self, database: Engine) -> None:
        self._database = database
        self.revision = 0
        """Raised by each change."""
        with database.connect() as connection:
            self.owes_erasure = bool(connection.scalar(select(facts.c.value).where(_IS_ERASURE)))
        """Whether a team's server has yet to lose what was forgotten."""

    def marks(self) -> dict[str, float]:
        with self._database.connect() as connection:
            return {row.name: row.until for row in connection.execute(select(marks))}

    def parts(self) -> list[Part]:
        """Oldest first."""
        with self._database.connect() as connection:
            return [Part(*row) for row in connection.execute(select(parts).order_by(parts.c.until))]

    def mark(self, name: str, until: float, part: Part | None = None) -> None:
        """The mark and its part are one step, so a kill neither loses nor doubles an entry."""
        with self._database.begin() as connection:
            new = upsert(connection, marks).values(name=name, until=until)
            connection.execute(
                new.on_conflict_do_update(index_elements=["name"], set_={"until": until})
            )
            if part:
                connection.execute(insert(parts).values(asdict(part)))
        self.revision += 1

    def unmark(self, names: Collection[str]) -> None:
        self._write(*(delete(marks).where(marks.c.name == name) for name in names))

    def replace(self, part: Part) -> None:
        self._write(update(parts).where(parts.c.id == part.id).values(asdict(part)))

    def drop(self, part: Part) -> None:
        self._write(delete(parts).where(parts.c.id == part.id))

    def owe_erasure(self, is_owed: bool) -> None:
        noted = insert(facts).values(name=_ERASURE, value="owed")
        self._write(delete(facts).where(_IS_ERASURE), *[noted] * is_owed)
        self.owes_erasure = is_owed

    def _write(self, *statements: Executable) -> None:
        if statements:
            with self._database.begin() as connection:
                for each in statements:
                    connection.execute(each)
            self.revision += 1
