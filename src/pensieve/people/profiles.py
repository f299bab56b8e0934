"""What is told of people. Times are ISO 8601."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Reason:
    kind: str
    """`files`, `reviewed_you`, `you_reviewed`, `threads`, `direct`, `messages` or `items`."""
    text: str
    count: int
    last: str
    examples: list[str]


@dataclass(frozen=True, slots=True)
class Colleague:
    id: str
    name: str
    handle: str
    """Their most used address or login, which tells namesakes apart."""
    is_you: bool
    picture: str
    """Empty unless there is a copy to serve. It differs when the picture does."""
    role: str
    role_is_inferred: bool
    """It is a guess from their commits, and no title of theirs."""
    closeness: float
    """From 0, for nothing in common, towards 1."""
    reasons: list[Reason]
    """The weightiest first."""
    repos: list[str]
    last_active: str | None
    is_active: bool
    """In some repo or, lately, in some collected item."""


@dataclass(frozen=True, slots=True)
class Network:
    you: Colleague
    people: list[Colleague]
    """The closest first."""
    total: int
    """Before the limit."""
    links: list[tuple[str, str]]
    """Pairs among the closest who edit the same files."""
    pending: bool
    """Histories or pictures are still being read, so asking again will give more."""
    notes: list[str]


@dataclass(frozen=True, slots=True)
class RepoWork:
    name: str
    path: str
    commits: int
    first: str
    last: str
    is_active: bool
    areas: list[str]
    """The folders that they change most."""


@dataclass(frozen=True, slots=True)
class Pull:
    title: str
    url: str
    state: str
    repo: str
    time: str


@dataclass(frozen=True, slots=True)
class RecentCommit:
    repo: str
    id: str
    subject: str
    time: str


@dataclass(frozen=True, slots=True)
class Account:
    id: str
    service: str
    handle: str
    name: str
    aliases: tuple[str, ...] = ()
    """The addresses that a `.mailmap` turns into this one."""


@dataclass(frozen=True, slots=True)
class Edit:
    """A merge or a split that was made by hand."""

    id: str
    kind: str
    time: str
    handles: list[str]
    """The identities that were taken away. Of a merge, one that was kept and those added."""


@dataclass(frozen=True, slots=True)
class Profile:
    person: Colleague
    repos: list[RepoWork]
    pull_requests: list[Pull]
    commits: list[RecentCommit]
    identities: list[Account]
    edits: list[Edit]
    pending: bool = False


@dataclass(frozen=True, slots=True)
class Edited:
    edit: str
    """What undoes it."""
    person: str
    """The id of the merged person, or of the one who was split from."""
