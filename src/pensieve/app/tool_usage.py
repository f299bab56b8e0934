"""Counts agents' calls, by day and tool. No query or reply is kept."""

import logging
import threading
from dataclasses import asdict, astuple, dataclass, fields
from datetime import date, timedelta

from sqlalchemy import Connection, Engine, func, insert, select, update
from sqlalchemy.exc import SQLAlchemyError

from pensieve.core.errors import InvalidRequestError
from pensieve.core.schema.personal import tool_calls

log = logging.getLogger(__name__)

HOOK = "hook:"
_MOST_DAYS = 3650


@dataclass(frozen=True, slots=True)
class Sums:
    calls: int = 0
    failures: int = 0
    empty: int = 0
    seconds: float = 0.0
    reply_bytes: int = 0
    file_bytes: int = 0
    """The whole size of the file that each reply led with."""

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*(getattr(self, name) + getattr(other, name) for name in _COLUMNS))


_COLUMNS = tuple(field.name for field in fields(Sums))


@dataclass(frozen=True, slots=True)
class Usage:
    since: date
    tools: dict[str, Sums]
    """The most called first."""


class ToolUsage:
    def __init__(self, database: Engine) -> None:
        self._database = database
        self._unsaved: dict[tuple[str, str], Sums] = {}
        self._counting, self._saving = threading.Lock(), threading.Lock()
        self._is_failing = False

    def count(
        self,
        tool: str,
        seconds: float,
        *,
        failed: bool = False,
        empty: bool = False,
        reply_bytes: int = 0,
        file_bytes: int = 0,
    ) -> None:
        """Never waits for the disk. A hook counts as the tool `hook:EVENT`."""
        call = Sums(1, int(failed), int(empty), seconds, reply_bytes, file_bytes)
        self._add((date.today().isoformat(), tool), call)

    def flush(self) -> None:
        """The schedule calls this every second, and `close` once more."""
        with self._saving:
            with self._counting:
                unsaved, self._unsaved = self._unsaved, {}
            if not unsaved:
                return
            try:
                with self._database.begin() as connection:
                    for (day, tool), sums in sorted(unsaved.items()):
                        _save(connection, day, tool, sums)
                self._is_failing = False
            except SQLAlchemyError as error:
                # Counts are not worth stopping the schedule for, nor a line of the log a second.
                if not self._is_failing:
                    log.warning("The counts of calls could not be saved yet: %s", error)
                self._is_failing = True
                for key, sums in unsaved.items():
                    self._add(key, sums)

    def over(self, days: int) -> Usage:
        """Sum the last days, of which today is one."""
        if not 1 <= days <= _MOST_DAYS:
            raise InvalidRequestError(f"days must be from 1 to {_MOST_DAYS}.")
        self.flush()
        since = date.today() - timedelta(days - 1)
        query = (
            select(tool_calls.c.tool, *(func.sum(tool_calls.c[name]) for name in _COLUMNS))
            .where(tool_calls.c.day >= since.isoformat())
            .group_by(tool_calls.c.tool)
            .order_by(func.sum(tool_calls.c.calls).desc(), tool_calls.c.tool)
        )
        with self._database.connect() as connection:
            rows = connection.execute(query).all()
        # PostgreSQL sums integers as decimals.
        kinds = [type(zero) for zero in astuple(Sums())]
        tools = {
            tool: Sums(*(kind(each) for kind, each in zip(kinds, sums, strict=True)))
            for tool, *sums in rows
        }
        return Usage(since, tools)

    def _add(self, key: tuple[str, str], sums: Sums) -> None:
        with self._counting:
            self._unsaved[key] = self._unsaved.get(key, Sums()) + sums


def _save(connection: Connection, day: str, tool: str, sums: Sums) -> None:
    """Each database spells an upsert its own way. A lost race to insert is tried again."""
    row = (tool_calls.c.day == day) & (tool_calls.c.tool == tool)
    raised = {name: tool_calls.c[name] + value for name, value in asdict(sums).items()}
    if not connection.execute(update(tool_calls).where(row).values(raised)).rowcount:
        connection.execute(insert(tool_calls).values(day=day, tool=tool, **asdict(sums)))
