"""Which repo a folder belongs to. Names are labels; identity is the remote or the git dir."""

import os
import re
from dataclasses import dataclass
from urllib.parse import unquote

from pensieve.core.errors import GitError
from pensieve.core.text import encodable
from pensieve.sources.git.command import git, records
from pensieve.sources.git.layout import find_root as find_root
from pensieve.sources.git.layout import is_root as is_root

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/]+?)(?::\d*)?/(.+)", re.IGNORECASE)
_SCP_STYLE = re.compile(r"(?:[^/@]+@)?([^/\\:]{2,}):(?!//)(.+)")
_MOST_LOCAL_HOPS = 3


@dataclass(frozen=True, slots=True)
class Checkout:
    """One working tree: a clone's main one, or a linked worktree."""

    root: str
    git_dir: str
    common_dir: str
    repo: str
    """The same for all worktrees and clones of a repo. It never holds a URL's credentials."""
    branch: str
    """The branch, or the short commit id when detached."""
    siblings: tuple[str, ...]
    """The roots that git lists for this clone's working trees, the main one first."""

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir


def inspect(root: str, hops: int = _MOST_LOCAL_HOPS) -> Checkout:
    git_dir, common_dir = (
        os.path.realpath(os.path.join(root, line))
        for line in git(root, "rev-parse", "--git-dir", "--git-common-dir").split("\n")[:2]
    )
    branch = git(root, "symbolic-ref", "-q", "--short", "HEAD") or git(
        root, "rev-parse", "-q", "--short", "HEAD"
    )
    siblings = []
    if os.path.isdir(os.path.join(common_dir, "worktrees")):
        lines = git(root, "worktree", "list", "--porcelain").split("\n")
        siblings = [os.path.realpath(line[9:]) for line in lines if line.startswith("worktree ")]
    repo = _remote_identity(root, hops) or common_dir
    label = encodable(branch.strip())
    return Checkout(root, git_dir, common_dir, repo, label, tuple(siblings))


def _remote_identity(root: str, hops: int) -> str | None:
    found = records(git(root, "config", "-z", "--get-regexp", r"^remote\..*\.url$"))
    urls = {key: url for key, _, url in (record.partition("\n") for record in reversed(found))}
    url = urls.get("remote.origin.url") or (urls[min(urls)] if urls else "")
    if not url:
        return None
    if remote := normalise_remote(url):
        return remote
    path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    origin = os.path.realpath(os.path.join(root, path.rstrip("/").removesuffix("/.git")))
    try:
        return inspect(origin, hops - 1).repo if hops and is_root(origin) else origin
    except GitError:
        return origin


def normalise_remote(url: str) -> str | None:
    """Return `host/owner/name` for any spelling of a network remote, and None for a local path."""
    if match := _URL.fullmatch(url) or _SCP_STYLE.fullmatch(url):
        path = match[2].partition("?")[0].strip("/").removesuffix(".git")
        return f"{match[1]}/{path}".lower()
    return None
