"""Reads numbers and dates as people write them. What could mean two things is never guessed."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime, time, timedelta, tzinfo
from typing import NamedTuple, TypeVar

from dateutil import parser

from pensieve.workspace.tables.shapes import Value
from pensieve.workspace.tables.values import (
    LARGEST_EXACT,
    BadValueError,
    Field,
    checked,
    instant,
    shown,
)

Cell = str | float
"""A number is a workbook's own, and has no spelling."""
Meaning = TypeVar("Meaning")

DECIMALS = frozenset(("point", "comma"))
POINT = frozenset(["point"])
DATE_ORDERS = frozenset(("dmy", "mdy"))
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
"""Enough to make a column boolean."""
_MORE_TRUTHS = (
    TRUTHS
    | dict.fromkeys("1 y t x on ja wahr oui vrai sí verdadero ✓".split(), True)
    | dict.fromkeys("0 n f off nein falsch non faux falso".split(), False)
)

UNIT = re.compile(r"[$€£¥₹%]")
_PLAIN = re.compile(r"-?[0-9]{1,15}")
_SPACING = str.maketrans("\u00a0\u202f\u2009'’−０１２３４５６７８９．，－", "     -0123456789.,-")
_NUMBERS = {
    way: re.compile(
        rf"[+-]?(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group} ][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:{group}[0-9]{{2}})+,[0-9]{{3}})(?:{mark}[0-9]+)?(?:[eE][+-]?[0-9]+)?"
    )
    for way, mark, group in (("point", r"\.", ","), ("comma", ",", r"\."))
}
_DIGITS_ONLY = {"point": str.maketrans("", "", ", "), "comma": str.maketrans(",", ".", ". ")}

_SERIAL = re.compile(r"[1-7][0-9]{4}(?:\.[0-9]+)?")
"""A spreadsheet's count of days, which is a date only in a column that is declared as one."""
_SERIAL_ZERO = datetime(1899, 12, 30)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[日.]?(?!\d)(.*)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)(.*)")
_CLOCK = re.compile(
    r"(?:[T, ]+(?:at )?(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)?\s?([AP])?(?(4)\.?M\.?)"
    r" ?(Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_IN_WORDS = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- /]?{_MONTH}|{_MONTH}[- /]{_DAY}),?[- /]?(\d{{4}}|\d\d)(?!\d)"
    r"(.*)",
    re.IGNORECASE,
)


class Spelling(NamedTuple):
    """The ways that are still possible for a column."""

    decimals: frozenset[str] = DECIMALS
    date_orders: frozenset[str] = DATE_ORDERS
    zone: tzinfo | None = None
    trusts_points: bool = True
    """Whether 1.234 has a decimal point when nothing else in the file says so."""


class UnsureError(BadValueError):
    """The value needs an option of the import to settle it."""

    def __init__(self, message: str, option: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, choices


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def numbers(cell: Cell) -> dict[str, float]:
    """What it means under each decimal mark with which it is a number."""
    if not isinstance(cell, str) or _PLAIN.fullmatch(cell):
        return dict.fromkeys(DECIMALS, float(cell))
    if len(cell) > 60:
        return {}
    text, is_percent = cell.translate(_SPACING), cell.endswith("%")
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    elif text.endswith("-"):
        text = f"-{text[:-1]}"
    if unit := UNIT.search(text):
        before, after = text[: unit.start()].strip(), text[unit.end() :].strip()
        is_misplaced = after and (before not in ("", "-", "+") or unit[0] == "%")
        text = "" if is_misplaced else before + after
    found = {}
    for way, pattern in _NUMBERS.items():
        if pattern.fullmatch(text):
            with suppress(ValueError):
                digits = text.translate(_DIGITS_ONLY[way])
                value = float(f"{digits}e-2" if is_percent else digits)
                is_rounded = abs(value) >= LARGEST_EXACT and digits.lstrip("+-").isdigit()
                if math.isfinite(value) and not (is_rounded and value != int(digits)):
                    found[way] = value
    return found


def moments(cell: Cell) -> dict[str, datetime]:
    """What it means under each order of day and month with which it is a date or a time."""
    if not isinstance(cell, str) or len(cell) > 60:
        return {}
    found = {}
    with suppress(ValueError, OverflowError):
        if _ISO.fullmatch(cell):
            return dict.fromkeys(DATE_ORDERS, datetime.fromisoformat(cell))
        if parts := _YEAR_FIRST.fullmatch(cell):
            year, month, day = map(int, parts.groups()[:3])
            return dict.fromkeys(DATE_ORDERS, _moment(year, month, day, parts[4]))
        if parts := _IN_WORDS.fullmatch(cell):
            named = parser.parse(cell[: parts.end(1)], dayfirst=True)
            moment = _moment(_year(parts[1]), named.month, named.day, parts[2])
            return dict.fromkeys(DATE_ORDERS, moment)
    if not (parts := _YEAR_LAST.fullmatch(cell)):
        return {}
    first, mark, second, last, clock = parts.groups()
    if mark == "." and len(first + second + last) < 6:
        return {}  # More likely a version, as 1.2.10 is.
    for order, month, day in (("dmy", int(second), int(first)), ("mdy", int(first), int(second))):
        with suppress(ValueError):
            found[order] = _moment(_year(last), month, day, clock)
    return found


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(digits, "%y").year


def _moment(year: int, month: int, day: int, rest: str) -> datetime:
    if not (clock := _CLOCK.fullmatch(rest)):
        raise ValueError(rest)
    if not rest:
        return datetime(year, month, day)
    hours, minutes, seconds, half, utc, offset = clock.groups("")
    hour = int(hours) % 12 + 12 * (half.upper() == "P") if half else int(hours)
    written = f"{hour:02}:{minutes}{seconds}{offset or 'Z' * bool(utc)}"
    return datetime.combine(datetime(year, month, day), time.fromisoformat(written))


def is_day(moment: datetime) -> bool:
    return moment.timetz() == time() and not moment.tzinfo


def cell_reader(field: Field, spelling: Spelling) -> Callable[[Cell], Value]:
    """Return a function from a cell that is not empty to the field's stored value."""
    options = {each.casefold(): each for each in field.options} | {o: o for o in field.options}

    def moment(cell: Cell) -> datetime:
        if _SERIAL.fullmatch(cell_text(cell)):
            return _SERIAL_ZERO + timedelta(seconds=round(float(cell) * 86_400))
        # Where dates are written with dots, the day comes first.
        is_dotted = spelling.date_orders == DATE_ORDERS and "." in cell_text(cell)[:3]
        ways = frozenset(["dmy"]) if is_dotted else spelling.date_orders
        return _one(cell, moments(cell), ways, "a date", "dateOrder")

    def read(cell: Cell) -> Value:
        match field.type:
            case "text":
                return checked(field, cell_text(cell))
            case "select":
                given = cell_text(cell)
                return checked(field, options.get(given) or options.get(given.casefold(), given))
            case "boolean":
                return checked(field, _MORE_TRUTHS.get(cell_text(cell).casefold(), cell))
            case "number":
                ways = spelling.decimals
                if spelling.trusts_points and ways == DECIMALS and "," not in cell_text(cell):
                    ways = POINT
                return checked(field, _one(cell, numbers(cell), ways, "a number", "decimal"))
            case "date":
                if (day := moment(cell)).time() != time():
                    raise BadValueError(f"{shown(cell)} has a time, and the field is a date.")
                return day.date().isoformat()
            case "datetime":
                return _instant(cell, moment(cell), spelling.zone)

    return read


def _one(
    cell: Cell, found: Mapping[str, Meaning], ways: frozenset[str], what: str, option: str
) -> Meaning:
    meanings = {found[way] for way in ways if way in found}
    if len(meanings) == 1:
        return meanings.pop()
    if not found:
        raise BadValueError(f"{shown(cell)} is not {what}.")
    if not meanings:
        raise BadValueError(
            f"{shown(cell)} is {what} only if {option} is {' or '.join(found)}, and the column is "
            f"read with {' or '.join(ways)}."
        )
    readings = " or ".join(f"{found[way]} ({way})".replace(" 00:00:00", "") for way in sorted(ways))
    raise UnsureError(f"{shown(cell)} could be {readings}.", option, tuple(sorted(ways)))


def _instant(cell: Cell, moment: datetime, zone: tzinfo | None) -> str:
    if not (moment.tzinfo or zone):
        raise UnsureError(f"{shown(cell)} has no offset from UTC.", "timezone")
    try:
        return instant(moment if moment.tzinfo else moment.replace(tzinfo=zone))
    except OverflowError:
        raise BadValueError(f"{shown(cell)} is outside the years 1 to 9999.") from None
