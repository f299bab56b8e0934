"""The thread file, `pensieve-thread/2`. Other programs write a `Card`; a `Thread` is ours."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from pensieve.search.outcomes import Label
from pensieve.threads.contradictions import Contradiction
from pensieve.threads.evidence import Branch, Folder, SetBy, State
from pensieve.threads.links import Reach
from pensieve.threads.steps import Step

SCHEMA = "pensieve-thread/2"


class _Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What has no value is left out, since other readers need not take a null."""


class StateRecord(_Record, frozen=True):
    value: State
    why: str = ""
    set_by: SetBy | None = None


class Origin(_Record, frozen=True):
    by: str = ""
    generator: str = ""


class Core(_Record, frozen=True):
    """`question` is the one that the last session asked and nobody answered."""

    problem: str = ""
    goal: str = ""
    state: str = ""
    next: str = ""
    question: str = ""
    as_of: str = ""


class Resource(_Record, frozen=True):
    """`ref` has some of path, url, git, branch, commit, repo, source, key and state."""

    kind: str
    title: str
    reach: Reach
    ref: dict[str, Any] = {}
    summary: str = ""
    relevance: Any = None


class Handoff(_Record, frozen=True):
    next: str = ""
    start: list[str] = []
    refresh: list[str] = []


class Local(_Record, frozen=True):
    resume: str = ""


class Moment(_Record, frozen=True):
    at: str = ""
    source: str = ""
    title: str = ""
    private: bool = False


class Change(_Record, frozen=True):
    state: State
    at: str = ""
    by: str = ""
    reason: str = ""


class Card(_Record, frozen=True, kw_only=True):
    """A shared thread has no private or local resource, no last words and no local path."""

    schema: Literal["pensieve-thread/2"]
    id: str
    title: str
    label: str = ""
    kind: Literal["ticket", "branch", "work", "goal"] | None = None
    locality: Literal["local", "shared"]
    state: StateRecord
    made_at: str
    last_activity: str = ""
    last_session: str = ""
    origin: Origin | None = None
    ask: str = ""
    core: Core | None = None
    since_last_session: list[str] = []
    outdated: list[str] = []
    resources: list[Resource] = []
    handoff: Handoff | None = None
    last_words: str = ""
    local: Local | None = None
    timeline: list[Moment] = []
    history: list[Change] = []


class Pull(_Record, frozen=True):
    """`state` is `unknown` for an open one while GitHub cannot be asked."""

    number: int
    url: str
    title: str
    branch: str
    state: Literal["open", "merged", "closed", "unknown"]
    draft: bool
    checks: str
    review: str
    failing: list[str] = []


class TicketRecord(_Record, frozen=True):
    key: str
    status: str
    title: str = ""
    assignee: str = ""
    url: str = ""


class Seat(_Record, frozen=True):
    """A thread's place among those of one branch. `share` is its part of the branch's lines."""

    id: str
    branch: str
    size: int
    holder: str
    share: float


class Related(_Record, frozen=True):
    thread: str
    title: str
    agent: str
    last_session: str
    why: str


class Clash(_Record, frozen=True):
    """Another live session's edit to a file that this one is at work on."""

    path: str
    name: str
    agent: str
    session: str
    at: str
    thread: str = ""
    title: str = ""


SealStatus = Literal[
    "sealed", "incomplete", "failed-evidence", "derived", "imported", "none", "unknown"
]


class CoveredCommit(_Record, frozen=True):
    """Only `sealed` says that a collector saw it made, and that nothing is missing."""

    sha: str
    status: SealStatus
    subject: str = ""
    run: str = ""
    authoritative: bool = False


class Coverage(_Record, frozen=True):
    """What the index of evidence has on its commits. `pensieve verify` is the proof."""

    conforming: bool
    commits: list[CoveredCommit]
    problem: str = ""


class Thread(Card, frozen=True, kw_only=True):
    """The fields from `related` on are given for one thread, and left out of a list."""

    sessions: list[str]
    tickets: list[str]
    steps: list[Step]
    folders: list[Folder]
    branches: list[Branch]
    pull_requests: list[Pull]
    pull_requests_status: Literal["known", "unknown", "none"]
    ticket_details: list[TicketRecord] = []
    contradictions: list[Contradiction] = []
    agent: str = ""
    project: str = ""
    cwd: str = ""
    branch: str = ""
    cluster: Seat | None = None
    related: list[Related] = []
    files: list[str] = []
    coverage: Coverage | None = None
    outcome: Label | None = None
    outcome_reason: str = ""
    clashes: list[Clash] = []


class Cluster(_Record, frozen=True, kw_only=True):
    """The threads of one branch, newest first, and the two ways to end it."""

    id: str
    project: str
    branch: str
    holder: str
    uncommitted: int
    threads: list[Thread]
    shares: dict[str, float]
    ship: list[Step]
    discard: list[Step]


def json_schema() -> dict[str, Any]:
    """Any `pensieve-thread/2` file is valid by it, so only the format's own fields are required."""
    schema = msgspec.json.schema(Thread)
    thread = schema["$defs"].pop("Thread")
    required = [field.name for field in msgspec.structs.fields(Card) if field.required]
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": SCHEMA}
    return {**thread, **head, "description": Card.__doc__, "required": required} | {
        "$defs": schema["$defs"]
    }
