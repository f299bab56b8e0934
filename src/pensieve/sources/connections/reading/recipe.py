"""How to read one kind of server, as data. A `Path` is a JMESPath expression."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pensieve.sources.connections.items import Kind, Role
from pensieve.sources.connections.reading.values import from_json

Path = str
Row = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Paging:
    """Where a reply says that there is more. Calls get `{cursor}`, `{offset}`, `{page}`."""

    cursor: Path = ""
    more: Path = ""
    total: Path = ""
    withheld: Path = ""
    """How many rows a page says that it left out, whatever its cursor."""
    by_count: bool = False
    """With no cursor, ask for the next offset or page."""
    full_means_more: bool = False
    most: int | None = None
    """Where the service stops paging."""
    narrow: Callable[[Sequence[Row]], Row] | None = None
    """Given the rows so far, the variables of a query for the rest."""


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    """Its names, as `new|old`."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """Keys are `name|other_name`, with a last `?` if the call works without it.

    Strings may hold `{variables}`: see `collecting.window`. `{row.…}` is the row followed up.
    """
    rows: Path = ""
    """Empty when the reply is one record."""
    paging: Paging = Paging()
    expects: str = ""
    """A field that every record has, if nothing else would notice its absence."""
    size: int = 100
    decode: Callable[[str], Any] = from_json
    when: Path = ""
    """A condition on the variables."""
    adds: str = ""
    """What it adds, if the rest is worth having when the tool or the permission is missing."""

    @property
    def names(self) -> list[str]:
        return self.tool.split("|")


@dataclass(frozen=True, slots=True)
class Who:
    """Paths within one person's record. A bare string is taken for a name."""

    id: Path = "id"
    name: Path = "name"
    email: Path = "email"
    picture: Path = ""


@dataclass(frozen=True, slots=True)
class Shape:
    """Paths within a row, which also holds each follow-up's result and the variables, `given`."""

    kind: Kind
    id: Path
    title: Path
    text: Path = ""
    url: Path = ""
    updated: Path = ""
    status: Path = ""
    place: Path = ""
    key: Path = ""
    done: Path = ""
    private: Path = ""
    is_pull_request: Path = ""
    who: Who = Who()
    people: Mapping[Role, Path] = field(default_factory=dict)
    comments: Path = ""
    """A list of `{by, at, text}`."""
    derive: Callable[[Row], Row] | None = None
    """More fields for the row, where a path cannot say it."""


@dataclass(frozen=True, slots=True)
class Feed:
    call: Call
    shape: Shape
    details: Mapping[str, Call] = field(default_factory=dict)
    """Follow-up calls for each row."""
    mine: Role | None = None
    """The role that the query gives the user in every row."""
    is_backlog: bool = False
    """Lists the user's open tickets, however old."""
    newest_first: bool = False
    """Has no filter by time, so reading stops at the first row that is too old."""
    settles: float = 0
    """For how many seconds a row may go on changing without its time saying so."""
    variables: Row = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Recipe:
    id: str
    service: str
    feeds: Sequence[Feed]
    marks: frozenset[str] = frozenset()
    """A server that has all these tools is this one."""
    hosts: Sequence[str] = ()
    named_reads: frozenset[str] = frozenset()
    lookups: Mapping[str, Call] = field(default_factory=dict)
    """Called first, and kept as variables."""
    me: Path = ""
    """The user's id among those. It is `{my_id}`."""
    sites: Call | None = None
    """The feeds are read once for each of its rows, which is `{site.…}`."""
    reread: Feed | None = None
    """Reads the ticket `{key}`, whose item was `{id}`."""
    profile: Call | None = None
    """Gives the `name`, `email`, `title` and `picture` of the person whose id is `{person}`."""
    seen_only: Sequence[Feed] = ()
    """Never called: these read what agents got from other tools."""
    caveat: str = ""
    """Told to the user after every collection."""
