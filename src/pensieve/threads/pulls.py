"""Which pull requests are a branch's, and whether one that ended took a given commit with it."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from pensieve.sources.git.checkout import normalise_remote
from pensieve.sources.git.refs import Refs
from pensieve.sources.github import PullRequest, github_repo
from pensieve.threads.clone import Clone


def repo_to_ask(refs: Refs, other_hosts: Iterable[str]) -> str:
    """A fork's pull requests are in the repo that it was forked from."""
    names = sorted(refs.remotes, key=lambda name: name != "upstream")
    return github_repo((refs.remotes[name] for name in names), other_hosts)


def owners_of(urls: Iterable[str]) -> set[str]:
    return {(normalise_remote(url) or "/").split("/")[1] for url in urls}


def pulls_of(
    known: Iterable[PullRequest],
    names: tuple[str, ...],
    tips: Collection[str],
    owners: Collection[str],
    started: float,
) -> list[PullRequest]:
    """`names` are the branch's here and on the remote.

    A name proves little: strangers' forks have it too, and so did earlier work.
    """
    return [
        replace(pull, branch=names[0])
        for pull in known
        if pull.branch in names
        and (
            pull.head in tips
            or (
                (pull.fork_owner is None or pull.fork_owner in owners)
                and (pull.state == "open" or not pull.closed or pull.closed >= started)
            )
        )
    ]


def ended(pulls: Iterable[PullRequest]) -> list[PullRequest]:
    """The merged first."""
    return sorted((p for p in pulls if p.state != "open"), key=lambda p: p.state != "merged")


def took(clone: Clone, pull: PullRequest, tip: str, time: float, *, was_pushed: bool) -> bool:
    if pull.head == tip:
        return True
    if clone.resolve([pull.head]):
        return not clone.distance(tip, pull.head)[0] or bool(clone.content_in(tip, pull.head))
    # Its last commits were never fetched, so someone added them to what we had pushed.
    return was_pushed and time <= pull.closed


def later_than(clone: Clone, pull: PullRequest, tip: str) -> int:
    """Count the commits up to a tip, and in no trunk, that follow what a pull request had."""
    commits = [each for each in clone.commits(tip) if len(each.parents) < 2]
    if clone.resolve([pull.head]) and not clone.distance(pull.head, tip)[0]:
        taken = {each.sha for each in clone.commits(pull.head)}
        return sum(each.sha not in taken for each in commits)
    # Its head was rewritten or never fetched. Rewriting keeps the author's time.
    return sum(0 < pull.closed < each.author_time for each in commits)


def proof_by(pull: PullRequest) -> str:
    return f"#{pull.number} was " + ("merged" if pull.state == "merged" else "closed unmerged")
