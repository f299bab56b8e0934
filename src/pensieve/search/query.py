"""Reads the query syntax. Whatever is not clearly syntax is text, so no paste is an error.

    retry "rate limit" -draft ext:py     text, a phrase, an exclusion and a filter
    print("a", -1) --force std::io       all text: no quote stands alone, no minus precedes a word
    kind:banana                          text, with a note, since there is no such kind

Quotes and minus signs are always text in a query of several lines, or of nothing but `-words`.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from pensieve.core.errors import InvalidRequestError

MOST_QUERY_CHARS = 20_000

MEDIA_KINDS = ("image", "video", "audio")
KINDS = {
    "file": ("code", "doc", "other"),
    **{
        kind: (kind,)
        for kind in "code doc folder repo session memory person page ticket message table".split()
    },
    **{kind: (kind,) for kind in MEDIA_KINDS},
}
"""What each value of `kind:` selects."""

_AS_TEXT = "The quotes and minus signs were searched as plain text, since"
PASTED_AS_TEXT = f"{_AS_TEXT} the code has them too."
RETRIED_AS_TEXT = f"{_AS_TEXT} as syntax they match nothing."

_QUOTED = r"[\"“]([^\"“”\n]{1,1000}+)[\"”]"
_TOKEN = re.compile(
    rf"(?<!\S)(?:(-?)((?i:kind|ext|in|by|person|project|since|until)):(?:{_QUOTED}|([^\s:]\S*+))"
    rf"|(-?){_QUOTED}|-([^\W\d][\w.-]*+))(?!\S)"
)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*+[A-Za-z]")
_ONLY_FLAGS = re.compile(r"(?:-[\w.-]++\s*+)++")
_TIME_BACK = re.compile(r"(\d{1,4})([hdwmy])")
_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "m": 24 * 30, "y": 24 * 365}
_DAY = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


@dataclass(frozen=True, slots=True)
class Query:
    text: str = ""
    """What to rank by: the free words and the phrases, in the order typed."""
    phrases: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    filters: tuple["Filter", ...] = ()
    since: float | None = None
    until: float | None = None
    notes: tuple[str, ...] = ()

    def wanted(self, name: str) -> list[str]:
        return [each.value for each in self.filters if each.name == name and not each.negated]


@dataclass(frozen=True, slots=True)
class Filter:
    """`kind`, `ext`, `in`, `by`, `project` or a page's `type`. Several are alternatives."""

    name: str
    value: str
    negated: bool = False


class _NotSyntaxError(Exception):
    pass


def parse(raw: str, now: datetime, *, plain: bool = False) -> Query:
    """Read a query. With `plain`, quotes and minus signs are text, and filters still apply."""
    if len(raw) > MOST_QUERY_CHARS:
        raise InvalidRequestError(f"A query may have at most {MOST_QUERY_CHARS:,} characters.")
    raw = _cleaned(raw)
    plain = plain or "\n" in raw or _ONLY_FLAGS.fullmatch(raw) is not None
    strings: dict[str, list[str]] = defaultdict(list)
    filters: list[Filter] = []
    times: dict[str, float] = {}

    def take(match: re.Match[str]) -> str:
        minus, name, quoted_value, value, phrase_minus, phrase, word = match.groups()
        if name:
            name, value = name.lower(), quoted_value or value
            try:
                if name in ("since", "until") and not minus:
                    times[name] = _moment(value, now, end=name == "until")
                    return ""
                filters.extend(_filters(name, value, negated=bool(minus)))
            except _NotSyntaxError as reason:
                strings["notes"].append(f"{match[0]} was searched as text: {reason}.")
                return match[0]
            return value if name == "person" else ""
        if plain or not (phrase or word).strip():
            return match[0]
        if word or phrase_minus:
            strings["excluded"].append(word or phrase)
            return ""
        strings["phrases"].append(phrase)
        return str(phrase)

    text = _TOKEN.sub(take, raw).strip()
    return Query(
        text,
        tuple(strings["phrases"]),
        tuple(strings["excluded"]),
        tuple(filters),
        times.get("since"),
        times.get("until"),
        tuple(strings["notes"]),
    )


def _cleaned(raw: str) -> str:
    return _COLOUR_CODE.sub("", raw.encode(errors="replace").decode()).strip()


def without_kinds(raw: str) -> tuple[str, list[Filter]]:
    """Split a query into the rest and its `kind:` filters. `person:sam` leaves `sam`."""
    kinds: list[Filter] = []

    def take(match: re.Match[str]) -> str:
        if (match[2] or "").lower() not in ("kind", "person"):
            return match[0]
        parsed = parse(match[0], datetime.now())
        kinds.extend(parsed.filters)
        return parsed.text

    return _TOKEN.sub(take, _cleaned(raw)).strip(), kinds


def people_named(raw: str) -> list[str]:
    """Return the values of a query's `person:` filters."""
    tokens = _TOKEN.finditer(_cleaned(raw))
    named = (each for each in tokens if (each[2] or "").lower() == "person")
    return [each[3] or each[4] for each in named if not each[1]]


def kind_filters(value: str, *, negated: bool = False) -> list[Filter] | None:
    """Return the filters for one kind or several with commas, or None if one is unknown."""
    names = [name.removesuffix("s") for name in value.lower().split(",")]
    if not KINDS.keys() >= set(names):
        return None
    return [Filter("kind", kind, negated) for name in names for kind in KINDS[name]]


def _filters(name: str, value: str, *, negated: bool) -> list[Filter]:
    match name:
        case "kind":
            if (kinds := kind_filters(value, negated=negated)) is None:
                raise _NotSyntaxError(f"the kinds are {', '.join(KINDS)}")
            return kinds
        case "person":
            return [Filter("kind", "person", negated)]
        case "ext":
            return [Filter(name, each.lstrip("*."), negated) for each in value.lower().split(",")]
        case "since" | "until":
            raise _NotSyntaxError("a time cannot be excluded")
    return [Filter(name, value, negated)]


def moment(value: str, *, end: bool = False) -> float:
    """Read a time as `since:` or, with `end`, as `until:` takes it."""
    try:
        return _moment(value.strip(), datetime.now(), end=end)
    except _NotSyntaxError as reason:
        raise InvalidRequestError(f"{value!r} is not a time: {reason}.") from None


def _moment(value: str, now: datetime, *, end: bool) -> float:
    """Return when a named time starts or, for a whole day with `end`, when it is over."""
    value = value.lower()
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if back := _TIME_BACK.fullmatch(value):
        return now.timestamp() - 3600 * int(back[1]) * _HOURS[back[2]]
    try:
        if value in ("today", "yesterday"):
            day = midnight - timedelta(days=value == "yesterday")
        elif date := _DAY.fullmatch(value):
            day = midnight.replace(year=int(date[1]), month=int(date[2]), day=int(date[3]))
        else:
            raise ValueError(value)
        return (day + timedelta(days=end)).timestamp()
    except (ValueError, OverflowError, OSError):
        raise _NotSyntaxError(
            "write a date with the year first (2026-10-01), 12h, 3d, 2w, 1m, today or yesterday"
        ) from None
