"""The log of calls."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from sqlalchemy import Engine, delete, insert, or_, select, update
from sqlalchemy.exc import SQLAlchemyError

from pensieve.core.access import Principal
from pensieve.core.database import writing
from pensieve.core.errors import InvalidRequestError, NotFoundError, PensieveError
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.schema.broker import workspace_calls as calls
from pensieve.workspace.broker.names import storable
from pensieve.workspace.broker.records import CallPage, LoggedCall, Outcome
from pensieve.workspace.broker.rows import in_reach, owner_of

KEPT_DAYS, MOST_IN_A_PAGE = 30, 500
_FLUSH_SECONDS, _PRUNE_SECONDS, _LONGEST_ERROR = 1, 3600, 600
_TIME_DIGITS = 17
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(
        ("not_connected", "missing_scope", "forbidden", "too_many_requests"), "refused"
    ),
    "invalid_request": "invalid",
}


@dataclass(slots=True)
class Entry:
    id: str
    agent: str | None
    caller: str
    caller_owner: str
    tool: str
    tool_name: str
    method: str
    tool_owner: str | None = None
    arguments: str = ""
    outcome: Outcome = "unfinished"
    error: str = ""
    seconds: float | None = None


class CallLog:
    def __init__(self, database: Engine, clock: Callable[[], float] = time.time) -> None:
        self._database, self._clock = database, clock
        self._waiting: list[Entry] = []
        self._lock, self._flushing = threading.Lock(), threading.Lock()
        self._pruned_at = 0.0

    def entry(self, who: Principal, tool: str, method: str) -> Entry:
        id = f"{_stamp(self._clock())}{secrets.randbelow(10**9):09}"
        tool, method = storable(tool, 80), storable(method, 140)
        return Entry(id, who.agent, who.name, owner_of(who), tool, tool, method)

    def write(self, *entries: Entry) -> None:
        with writing(self._database) as connection:
            connection.execute(insert(calls), [asdict(each) for each in entries])
            if self._clock() - self._pruned_at > _PRUNE_SECONDS:
                self._pruned_at = self._clock()
                connection.execute(delete(calls).where(calls.c.id < self._oldest()))

    def write_soon(self, entry: Entry) -> None:
        """For Tables and Files, whose calls are too many for each to wait for the disk."""
        with self._lock:
            self._waiting.append(entry)
            if len(self._waiting) == 1:
                timer = threading.Timer(_FLUSH_SECONDS, self.flush)
                timer.daemon = True
                timer.start()

    def flush(self) -> None:
        with self._flushing:
            with self._lock:
                entries, self._waiting = self._waiting, []
            try:
                if entries:
                    self.write(*entries)
            except SQLAlchemyError:
                logging.getLogger(__name__).exception("%d calls were not logged", len(entries))

    def end(self, entry: Entry, error: BaseException | None) -> None:
        entry.seconds = max(0, round(self._clock() - _seconds(entry.id), 4))
        if (entry.tool, entry.method) == ("files", "stat") and isinstance(error, NotFoundError):
            error = None  # That is how one asks whether a file is there, and no is an answer.
        entry.outcome = _OUTCOMES.get(getattr(error, "code", ""), "failed") if error else "ok"
        if error:
            said = str(error) if isinstance(error, PensieveError) else type(error).__name__
            entry.error = storable(Redactor().text(said[: 4 * _LONGEST_ERROR]), _LONGEST_ERROR)

    def amend(self, entry: Entry) -> None:
        """The service has acted by now, so its answer must reach the caller even if this fails."""
        ending = {"outcome": entry.outcome, "error": entry.error, "seconds": entry.seconds}
        try:
            with writing(self._database) as connection:
                connection.execute(update(calls).where(calls.c.id == entry.id).values(ending))
        except SQLAlchemyError:
            logging.getLogger(__name__).exception("A call's outcome was not logged")

    def page(
        self,
        asker: Principal,
        *,
        agent: str | None = None,
        tool: str | None = None,
        method: str | None = None,
        outcome: Outcome | None = None,
        before: str | None = None,
        limit: int = 50,
    ) -> CallPage:
        """Newest first. A member sees the calls by their agents, and those to their tools."""
        query = select(calls).where(in_reach(asker, calls.c.caller_owner, calls.c.tool_owner))
        if not 0 < limit <= MOST_IN_A_PAGE:
            raise InvalidRequestError(f"`limit` is from 1 to {MOST_IN_A_PAGE}.")
        if before and not (before.isascii() and before.isdigit()):
            raise InvalidRequestError("`before` is a call's id.")
        self.flush()
        for value, columns in (
            (agent, [calls.c.agent, calls.c.caller]),
            (tool, [calls.c.tool, calls.c.tool_name]),
            (method, [calls.c.method]),
            (outcome, [calls.c.outcome]),
        ):
            if value:
                query = query.where(or_(*(each == storable(value, 200) for each in columns)))
        query = query.where(
            calls.c.id >= self._oldest(), *([calls.c.id < before] if before else [])
        )
        with self._database.connect() as connection:
            rows = connection.execute(query.order_by(calls.c.id.desc()).limit(limit + 1)).all()
        found = [
            LoggedCall(
                at=datetime.fromtimestamp(_seconds(row.id), UTC),
                **{name: each for name, each in row._asdict().items() if "owner" not in name},
            )
            for row in rows[:limit]
        ]
        return CallPage(found, found[-1].id if len(rows) > limit else None, KEPT_DAYS)

    def _oldest(self) -> str:
        return _stamp(self._clock() - KEPT_DAYS * 86_400)


def _stamp(seconds: float) -> str:
    return f"{int(seconds * 1e6):0{_TIME_DIGITS}}"


def _seconds(id: str) -> float:
    return int(id[:_TIME_DIGITS]) / 1e6
