"""The answers to questions about who knows what. Paths are absolute, and times are ISO 8601."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Holder:
    """A person, with their part in some code."""

    id: str
    name: str
    email: str
    is_you: bool
    is_active: bool
    last_commit: str | None
    lines: int
    share: float


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    line: int
    lines: int
    """How many of the lines on the topic there are theirs."""


@dataclass(frozen=True, slots=True)
class Expert(Holder):
    files: list[Place]


@dataclass(frozen=True, slots=True)
class Member(Holder):
    commits: int
    areas: list[str]
    """Where most of their lines are, from the repo's root."""


@dataclass(frozen=True, slots=True)
class Area:
    """The files in a folder, apart from those in a folder that is an area of its own."""

    repo: str
    """The repo's root."""
    area: str
    """From that root. The root itself is `.`."""
    path: str
    files: int
    lines: int
    owners: list[Holder]


@dataclass(frozen=True, slots=True)
class Gap(Area):
    inactive_share: float
    active_people: int
    """How many active people know it."""
    ask: list[Holder]
    """Who to ask now. Someone with no lines there has committed to it, or knows the code nearby."""
    is_gap: bool


@dataclass(frozen=True, slots=True)
class Unexplored(Area):
    next_to: str
    """The area of yours that it is nearest."""
    shared_commits: int
    """Commits that changed both it and your areas."""


@dataclass(frozen=True, slots=True)
class Footprint:
    repo: str
    name: str
    lines: int
    total_lines: int
    share: float
    files: int
    commits: int
    areas: list[Area]
    """Those with most of your lines. Each has you as its only owner."""


@dataclass(frozen=True, slots=True)
class Overlap(Holder):
    """Someone with lines in the files that you have lines in."""

    files: int
    paths: list[str]


@dataclass(frozen=True, slots=True)
class Change:
    repo: str
    commit: str
    time: str
    subject: str


@dataclass(frozen=True, slots=True)
class Shipper:
    id: str
    name: str
    is_you: bool
    commits: int
    areas: list[str]
    latest: list[Change]


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    notes: list[str] = field(default_factory=list)
    complete: bool = True
    """False when the notes give a reason to doubt the rest."""
    pending: tuple[int, int] | None = None
    """Files blamed and files to blame, while asking again would give more."""


@dataclass(frozen=True, slots=True)
class Experts(Answer):
    people: list[Expert]


@dataclass(frozen=True, slots=True)
class Owned(Answer):
    path: str
    lines: int
    people: list[Holder]


@dataclass(frozen=True, slots=True)
class Members(Answer):
    repo: str
    people: list[Member]


@dataclass(frozen=True, slots=True)
class Gaps(Answer):
    gaps: list[Gap]


@dataclass(frozen=True, slots=True)
class UnexploredAreas(Answer):
    areas: list[Unexplored]


@dataclass(frozen=True, slots=True)
class Footprints(Answer):
    repos: list[Footprint]


@dataclass(frozen=True, slots=True)
class Overlaps(Answer):
    people: list[Overlap]


@dataclass(frozen=True, slots=True)
class Shipped(Answer):
    people: list[Shipper]
