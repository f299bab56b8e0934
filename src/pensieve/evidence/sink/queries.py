"""The pieces that queries of the index share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from sqlalchemy import Column, ColumnElement, Connection, Engine, true

from pensieve.core.database import is_sqlite
from pensieve.core.errors import ForbiddenError
from pensieve.evidence.ports import Caller, Role

_T = TypeVar("_T")


@contextmanager
def snapshot(database: Engine) -> Iterator[Connection]:
    """A connection that sees the index at one size."""
    with database.connect() as connection:
        if not is_sqlite(database):
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def check_reader(caller: Caller) -> None:
    if caller.role == Role.COLLECTOR:
        raise ForbiddenError("A collector's token writes evidence, and cannot read it.")


def within(caller: Caller, repository: Column[Any]) -> ColumnElement[bool]:
    return true() if caller.repositories is None else is_one_of(repository, caller.repositories)


def is_one_of(column: ColumnElement[Any], texts: Iterable[str]) -> ColumnElement[bool]:
    """For a caller's own words. A database would choke on some, which no record can have."""
    clean = (each for each in texts if each.encode(errors="ignore").decode() == each)
    return column.in_([each for each in clean if "\0" not in each])


def in_parts(items: Sequence[_T], size: int = 5000) -> Iterator[Sequence[_T]]:
    """A query takes only so many values."""
    return (items[start : start + size] for start in range(0, len(items), size))
