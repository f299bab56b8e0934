"""A clone's branches, remotes, worktrees and stashes at one moment."""

import os
from dataclasses import dataclass

from pensieve.sources.git.checkout import is_root
from pensieve.sources.git.command import BRIEF_SECONDS, git, readable, records
from pensieve.sources.git.layout import git_dirs, operation_in

_FIELDS = "%(refname)%00%(objectname)%00%(committerdate:unix)%00%(upstream)%00%(symref)"
_KINDS = ("refs/heads", "refs/remotes", "refs/stash")
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


@dataclass(frozen=True, slots=True)
class Ref:
    name: str
    """The branch's name, without its remote's."""
    sha: str
    time: float
    remote: str = ""
    upstream: tuple[str, str] | None = None
    """The remote and the branch that it follows, which may be gone."""

    @property
    def label(self) -> str:
        return f"{self.remote}/{self.name}" if self.remote else self.name


@dataclass(frozen=True, slots=True)
class Worktree:
    root: str
    git_dir: str
    head: str
    """Empty before the first commit."""
    branch: str
    """Empty when detached. During a rebase, the branch that is being rebased."""
    operation: str
    is_linked: bool
    is_locked: bool
    exists: bool


@dataclass(frozen=True, slots=True)
class Refs:
    local: dict[str, Ref]
    tracking: dict[tuple[str, str], Ref]
    """By remote and name."""
    remotes: dict[str, str]
    """Their URLs, `origin` first."""
    default: str
    """Empty if nothing says which branch that is."""
    worktrees: tuple[Worktree, ...]
    stashes: tuple[str, ...]
    is_shallow: bool


def read_refs(root: str) -> Refs:
    common_dir = git_dirs(root)[1]
    urls = records(_ask(root, "config", "-z", "--get-regexp", r"^remote\..*\.url$"))
    pairs = [(key[7:-4], url) for key, _, url in (each.partition("\n") for each in urls)]
    remotes: dict[str, str] = {}
    for name, url in sorted(pairs, key=lambda pair: pair[0] != "origin"):
        remotes.setdefault(name, url)

    local, tracking, heads, stashes = {}, {}, {}, []
    listed = _ask(root, "for-each-ref", f"--format={_FIELDS}", *_KINDS)
    for full, sha, time, upstream, link in (row.split("\0") for row in listed.split("\n") if row):
        place = _on_remote(full, remotes)
        if link:
            if place and place[1] == "HEAD" and (target := _on_remote(link, remotes)):
                heads[place[0]] = target[1]
        elif full == "refs/stash":
            # The ref outlives its log, if that has expired.
            stashes = _ask(root, "rev-list", "-g", full, "--").split() or [sha]
        elif place:
            tracking[place] = Ref(place[1], sha, float(time or 0), place[0])
        elif (name := full.removeprefix("refs/heads/")) != full:
            local[name] = Ref(name, sha, float(time or 0), "", _on_remote(upstream, remotes))

    worktrees = tuple(_worktrees(root, common_dir))
    names = local.keys() | {name for _, name in tracking}
    guesses = [heads[each] for each in ("upstream", *remotes) if each in heads]
    guesses += [name for name in _USUAL_DEFAULTS if name in names]
    # A clone of one branch has only that, and it need not be the default.
    if len(names) <= 1 and not tracking:
        guesses += names or [each.branch for each in worktrees]
    is_shallow = os.path.exists(os.path.join(common_dir, "shallow"))
    default = next(iter(guesses), "")
    return Refs(local, tracking, remotes, default, worktrees, tuple(stashes), is_shallow)


def _ask(root: str, *arguments: str) -> str:
    return readable(git(root, *arguments, seconds=BRIEF_SECONDS))


def _on_remote(full_name: str, remotes: dict[str, str]) -> tuple[str, str] | None:
    for remote in sorted(remotes, key=len, reverse=True):
        if (name := full_name.removeprefix(f"refs/remotes/{remote}/")) != full_name:
            return remote, name
    return None


def _worktrees(root: str, common_dir: str) -> list[Worktree]:
    found = []
    entries = _ask(root, "worktree", "list", "--porcelain").strip("\n").split("\n\n")
    for number, entry in enumerate(entries):
        fields = dict(line.partition(" ")[::2] for line in entry.split("\n"))
        if "bare" in fields or "worktree" not in fields:
            continue
        folder = os.path.realpath(fields["worktree"])
        # For a submodule, or a git folder kept elsewhere, git gives that folder.
        if not number and git_dirs(root)[0] == common_dir:
            folder = root
        exists, git_dir = is_root(folder), git_dirs(folder)[0]
        operation, left = operation_in(git_dir)
        head = fields.get("HEAD", "")
        branch = fields.get("branch", "").removeprefix("refs/heads/") or readable(left)
        place = (folder, git_dir, head if head.strip("0") else "", branch, operation)
        found.append(Worktree(*place, number > 0, "locked" in fields, exists))
    return found
