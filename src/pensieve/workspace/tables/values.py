"""What each type of field accepts, and the one form in which it is stored and returned."""

import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import UNSTORABLE
from pensieve.workspace.tables.shapes import FieldType, Value

MOST_CHARACTERS = 100_000
LARGEST_EXACT = 2**53
"""Past this, a JSON reader or a spreadsheet changes a whole number's last digits."""

_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class BadValueError(InvalidRequestError):
    """Says what is wrong with a value. Whoever catches it adds where the value was."""


@dataclass(frozen=True, slots=True)
class Field:
    slot: str
    """Its name in stored cells: a number that is never used again, so that keys may change."""
    key: str
    label: str
    type: FieldType
    required: bool = False
    options: tuple[str, ...] = ()


def shown(value: object) -> str:
    """A value as an error message quotes it: short, on one line, and always encodable."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    if isinstance(value, str) and len(value) > 60:
        value = f"{value[:60]}…"
    text = json.dumps(value, ensure_ascii=False, default=str)[:200]
    return text.encode(errors="backslashreplace").decode()


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(shown, names))


def checked(field: Field, value: object) -> Value:
    """Return the stored form, which is None for an empty value."""
    return None if value is None or value == "" else _CHECKS[field.type](field, value)


def checked_name(what: str, name: str, most: int = 200) -> str:
    if not name.strip() or len(name) > most or re.search("[\0-\x1f\x7f\ud800-\udfff]", name):
        raise InvalidRequestError(
            f"{what} must be one line of 1 to {most} characters, and {shown(name)} is not."
        )
    return name


def checked_text(value: str, most: int = MOST_CHARACTERS) -> str:
    if len(value) > most:
        raise BadValueError(f"The text has {len(value):,} characters, and may have {most:,}.")
    if found := UNSTORABLE.search(value):
        raise BadValueError(f"Text cannot hold the character U+{ord(found[0]):04X}.")
    return value


def instant(moment: datetime) -> str:
    """As JavaScript's `toISOString` has it, with microseconds only where there are some."""
    precision = "microseconds" if moment.microsecond % 1000 else "milliseconds"
    return f"{moment.astimezone(UTC).isoformat(timespec=precision)[:-6]}Z"


def instant_at(milliseconds: int) -> str:
    return instant(_EPOCH + timedelta(milliseconds=milliseconds))


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _text(_: Field, value: object) -> Value:
    if not isinstance(value, str):
        raise BadValueError(f"{shown(value)} is not a string.")
    return checked_text(value)


def _number(_: Field, value: object) -> Value:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise BadValueError(f"{shown(value)} is not a number.")
    if isinstance(value, int):
        if abs(value) > LARGEST_EXACT and not (abs(value) < 1e308 and float(value) == value):
            raise BadValueError("This whole number is too long to keep exactly. Use a text field.")
        value = float(value)
    if not math.isfinite(value):
        raise BadValueError(f"{shown(value)} is not a finite number.")
    return int(value) if value.is_integer() and abs(value) <= LARGEST_EXACT else value


def _boolean(_: Field, value: object) -> Value:
    if not isinstance(value, bool):
        raise BadValueError(f"{shown(value)} is not true or false.")
    return value


def _date(_: Field, value: object) -> Value:
    try:
        if isinstance(value, str) and _DAY.fullmatch(value):
            return date.fromisoformat(value).isoformat()
    except ValueError:
        pass
    raise BadValueError(f'{shown(value)} is not a date such as "2026-08-26".')


def _datetime(_: Field, value: object) -> Value:
    from dateutil.parser import isoparse

    try:
        moment = isoparse(value.upper()) if isinstance(value, str) and len(value) < 60 else None
        if moment and moment.tzinfo:
            return instant(moment)
    except (ValueError, OverflowError):
        moment = None
    problem = "has no offset from UTC" if moment else "is not an ISO-8601 instant"
    raise BadValueError(
        f'{shown(value)} {problem}. Write it as "2026-08-26T09:00:00Z" or '
        '"2026-08-26T09:00:00+02:00".'
    )


def _select(field: Field, value: object) -> Value:
    if not isinstance(value, str) or value not in field.options:
        raise BadValueError(f"{shown(value)} is not one of the options: {listed(field.options)}.")
    return value


_CHECKS: dict[FieldType, Callable[[Field, object], Value]] = {
    "text": _text,
    "number": _number,
    "boolean": _boolean,
    "date": _date,
    "datetime": _datetime,
    "select": _select,
}
