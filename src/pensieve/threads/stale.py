"""Finds the worktrees and branches that look abandoned. `remove` is said only with proof."""

import filecmp
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from pensieve.core.errors import GitError
from pensieve.core.paths import join
from pensieve.core.programs import TooMuchOutputError
from pensieve.core.quoting import shell_line
from pensieve.core.text import counted
from pensieve.sources.git import patches
from pensieve.sources.git.layout import has_own_refs
from pensieve.sources.git.refs import Ref, Worktree
from pensieve.sources.git.worktree import beyond_status, status
from pensieve.threads.clone import Clone
from pensieve.threads.states import DAY

IDLE_DAYS, REPO_IDLE_DAYS = 14, 90

_CACHES = frozenset(
    "node_modules __pycache__ .mypy_cache .pytest_cache .ruff_cache .tox .nox .gradle .next .nuxt "
    ".turbo .parcel-cache .svelte-kit .DS_Store Thumbs.db".split()
)
_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")
_NAMED = 3


class StaleItem(Struct, frozen=True):
    kind: Literal["worktree", "branch", "repo"]
    path: str
    branch: str | None
    verdict: Literal["remove", "review"]
    reason: str
    command: str | None
    """Only for `remove`."""
    idle_days: int


def stale_in(
    clone: Clone, folders: Mapping[str, float], branches: Mapping[str, float], now: float
) -> Iterator[StaleItem]:
    """`folders` and `branches` have the time of the last agent session in each."""
    for each in clone.refs.worktrees:
        if each.is_linked:
            days = _days(now, _time_of(clone, each), folders.get(each.root, 0))
            if days >= IDLE_DAYS:
                yield _worktree(clone, each, days)
    in_use = {each.branch for each in clone.refs.worktrees}
    for name, ref in clone.refs.local.items():
        days = _days(now, ref.time, branches.get(name, 0))
        if days >= IDLE_DAYS and name not in in_use and not clone.is_trunk(name):
            with suppress(TooMuchOutputError):
                yield from _branch(clone, ref, days)


def stale_repo(clone: Clone, last_session: float, now: float) -> Iterator[StaleItem]:
    refs = clone.refs
    times = [ref.time for ref in (*refs.local.values(), *refs.tracking.values())]
    times += [_time_of(clone, each) for each in refs.worktrees]
    if any(times) and (days := _days(now, last_session, *times)) >= REPO_IDLE_DAYS:
        reason = (
            f"No session and no commit for {days} days. It would leave the index, not the disk."
        )
        command = shell_line(["pensieve", "repo", "remove", clone.root])
        yield StaleItem("repo", clone.root, None, "remove", reason, command, days)


def _days(now: float, *times: float) -> int:
    return int((now - max(times)) // DAY)


def _time_of(clone: Clone, worktree: Worktree) -> float:
    if ref := clone.refs.local.get(worktree.branch):
        return ref.time
    if not worktree.head:
        return os.path.getmtime(worktree.git_dir) if os.path.isdir(worktree.git_dir) else 0.0
    head = patches.log(clone.root, [worktree.head], [f"{worktree.head}^@"], with_changes=False)
    return head[0].time


def _worktree(clone: Clone, worktree: Worktree, days: int) -> StaleItem:
    try:
        safe, risks = _where_its_commits_are(clone, worktree), list(_risks(clone, worktree))
    except (GitError, OSError, TooMuchOutputError) as error:
        safe, risks = "", [f"it could not be examined ({str(error).rstrip('.') or 'too large'})"]
    else:
        if not safe and worktree.head:
            count = counted(len(clone.commits(worktree.head)), "commit")
            risks.insert(0, f"it has {count} that no trunk and no remote has")
    place, idle = (worktree.root, worktree.branch or None), f"Idle for {days} days"
    if risks or not safe:
        reason = f"{idle}, but {'; '.join(risks) or 'it has no commit'}."
        return StaleItem("worktree", *place, "review", reason, None, days)
    # Without --force, git refuses if the worktree has changed since this look.
    command = shell_line(["git", "-C", clone.root, "worktree", "remove", worktree.root])
    return StaleItem("worktree", *place, "remove", f"{idle}, clean, and {safe}.", command, days)


def _where_its_commits_are(clone: Clone, worktree: Worktree) -> str:
    if not (head := worktree.head):
        return ""
    if not clone.outside_trunks([head]):
        return "its commits are merged"
    remote = clone.remote_of(worktree.branch) if worktree.branch else None
    if remote and not clone.distance(head, remote.sha)[0]:
        return f"its commits are pushed to {remote.label}"
    # Removing a worktree keeps its branch. A detached HEAD has none to keep its commits.
    if worktree.branch and (landing := clone.landing(head)):
        return f"its changes are in {landing[0].label}"
    return ""


def _risks(clone: Clone, worktree: Worktree) -> Iterator[str]:
    if not worktree.exists:
        yield "its folder is gone, or on a disk that is not mounted"
        return
    if worktree.is_locked:
        yield "it is locked"
    if worktree.operation:
        yield f"a {worktree.operation} is in progress"
    if has_own_refs(worktree.git_dir):
        yield "it has refs or submodules of its own"
    left = (m.old for m in clone.moves_of_head(worktree) if f"from {m.old} to " in m.message)
    for sha in clone.outside_trunks(set(clone.resolve(left).values())):
        if not (clone.is_on_a_ref(sha) or clone.landing(sha)):
            yield f"only its reflog has the commit {sha[:7]}, made on a detached HEAD"
    found = status(worktree.root)
    main = clone.refs.worktrees[0]
    ignored = [path for path in found.ignored if not _is_replaceable(worktree, main, path)]
    for paths, what in (
        (found.changed + found.untracked, "uncommitted"),
        (ignored, "ignored by git, and would be deleted"),
        (beyond_status(worktree.root), "not shown by git status"),
    ):
        if paths:
            more = f" and {len(paths) - _NAMED:,} more" * (len(paths) > _NAMED)
            verb = "is" if len(paths) == 1 else "are"
            yield f"{', '.join(paths[:_NAMED])}{more} {verb} {what}"


def _is_replaceable(worktree: Worktree, main: Worktree, path: str) -> bool:
    """A cache, an installed environment, a link, or the same file as the main checkout has."""
    place = join(worktree.root, path.rstrip("/"))
    if os.path.lexists(os.path.join(place, ".git")):
        return False
    if os.path.basename(place) in _CACHES or place.endswith(".pyc") or os.path.islink(place):
        return True
    if os.path.isdir(place):
        is_marked = any(os.path.isfile(os.path.join(place, mark)) for mark in _CACHE_MARKS)
        return is_marked or not os.listdir(place)
    twin = join(main.root, path)
    is_another = not main.is_linked and os.path.realpath(twin) != place
    return is_another and os.path.isfile(twin) and filecmp.cmp(place, twin, shallow=False)


def _branch(clone: Clone, ref: Ref, days: int) -> Iterator[StaleItem]:
    place, idle = (clone.root, ref.name), f"Idle for {days} days"
    defaults = [each for each in clone.trunks if each.name == clone.refs.default]
    if not clone.outside_trunks([ref.sha]):
        if holder := next((t for t in defaults if not clone.distance(ref.sha, t.sha)[0]), None):
            name = ["--", ref.name] if ref.name.startswith("-") else [ref.name]
            command = shell_line(["git", "-C", clone.root, "branch", "-d", *name])
            reason = f"{idle}, and merged into {holder.label}."
            if (head := clone.refs.worktrees[0].head) and clone.distance(ref.sha, head)[0]:
                reason += f" Git may refuse until {holder.name} is up to date and checked out."
            yield StaleItem("branch", *place, "remove", reason, command, days)
    elif landing := clone.landing(ref.sha):
        reason = (
            f"{idle}. Its changes are in {landing[0].label} after a squash or a rebase, "
            "but its own commits are not, so git would refuse to delete it."
        )
        yield StaleItem("branch", *place, "review", reason, None, days)
