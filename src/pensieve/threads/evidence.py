"""What is known about a thread. States and steps are decided from these records alone.

`Findings` is stored when a thread closes, so a new field needs a default.
"""

from typing import Literal

from msgspec import Struct

from pensieve.sources.connections.tickets import Ticket
from pensieve.sources.github import PullRequest
from pensieve.threads.trials import Untested

State = Literal["open", "todo", "thoughts", "loose_ends", "complete", "forgotten"]
BranchStatus = Literal["landed", "given_up", "unmerged", "empty", "deleted"]
SetBy = Literal["auto", "user", "agent"]


class Folder(Struct, frozen=True):
    path: str
    branch: str = ""
    is_worktree: bool = False
    exists: bool = True
    uncommitted: tuple[str, ...] = ()
    """The first few of the files that are this thread's."""
    uncommitted_count: int = 0
    operation: str = ""
    """What git is halfway through."""
    is_detached: bool = False


class Branch(Struct, frozen=True):
    name: str
    status: BranchStatus
    """`empty` and `deleted` mean that nothing shows what became of its work."""
    is_local: bool = False
    tip: str = ""
    remote: str = ""
    """The remote that has it, if one does."""
    ahead: int = 0
    behind: int = 0
    """Both against the default branch."""
    unpushed: int = 0
    unpulled: int = 0
    is_upstream_gone: bool = False
    files: tuple[str, ...] = ()
    """The first few that the session edited and the branch's commits change."""


class Stranded(Struct, frozen=True):
    """Commits that are on no branch and have not landed."""

    sha: str
    subject: str
    count: int
    folder: str = ""
    """Set if they are still checked out there, on a detached HEAD."""


class LeftBehind(Struct, frozen=True):
    """Commits of a branch that came too late for its merged pull request, and have not landed."""

    number: int
    url: str
    branch: str
    count: int


class Recoverable(Struct, frozen=True):
    """The files for which `pensieve lost` has a session's patches."""

    session: str
    paths: tuple[str, ...]


class Findings(Struct, frozen=True):
    """What became of a thread's work in one clone."""

    root: str
    repo: str = ""
    default: str = ""
    remote: str = ""
    """Where a push would go."""
    url: str = ""
    github: str = ""
    folders: tuple[Folder, ...] = ()
    branches: tuple[Branch, ...] = ()
    pulls: tuple[PullRequest, ...] = ()
    pulls_status: Literal["known", "unknown", "asking", "none"] = "none"
    """`none` when there is nowhere to ask."""
    unpublished: tuple[str, ...] = ()
    """Long-lived branches that have its work here, and not yet on the remote."""
    stranded: tuple[Stranded, ...] = ()
    stashes: tuple[str, ...] = ()
    proofs: tuple[str, ...] = ()
    """How its work is known to have landed, or to have been given up."""
    lost: tuple[str, ...] = ()
    """Files whose last edits, made on no branch of its own, are in no commit and no folder."""
    unfound: tuple[str, ...] = ()
    """Files whose edits were not seen anywhere at a first look, on a branch or not."""
    recoverable: Recoverable | None = None
    diverged: tuple[str, ...] = ()
    """Branches to push that also have commits on the remote that are not here."""
    doubts: tuple[str, ...] = ()
    """What cannot be told, and keeps it from closing."""
    notes: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()
    """The tips that the proofs rest on. If history loses one, the proofs are void."""
    subjects: tuple[str, ...] = ()
    active: float = 0.0
    """When its last unlanded commit, or its pull request, was made."""
    left_behind: tuple[LeftBehind, ...] = ()

    @property
    def awaited(self) -> list[str]:
        """The branches whose pull requests matter. One made from a trunk counts as unnamed."""
        return [each.name for each in self.branches] + [each.branch for each in self.pulls] or [""]


class Mention(Struct, frozen=True):
    """A collected message or page that the session used, or that names one of its tickets."""

    kind: str
    title: str
    source: str
    """The connection's name."""
    path: str
    url: str = ""
    updated: float = 0.0
    is_private: bool = False
    link: str = ""
    """The address as the session had it."""


class Evidence(Struct, frozen=True):
    last_session: float = 0.0
    """0 for a thread with no session."""
    is_mid_turn: bool = False
    has_written: bool = False
    question: str = ""
    todos: tuple[str, ...] = ()
    findings: tuple[Findings, ...] = ()
    tickets: tuple[Ticket, ...] = ()
    is_closed: bool = False
    """It was proved done earlier, and `findings` are that proof."""
    mentions: tuple[Mention, ...] = ()
    """These are context, and decide nothing."""
    untested: Untested | None = None

    @property
    def last_activity(self) -> float:
        if not (self.last_session or self.findings):
            return max((ticket.updated for ticket in self.tickets), default=0.0)
        return max([self.last_session, *(each.active for each in self.findings)])
