"""The repository under a gate. Only its refs are read here: its objects are the workbench's."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pensieve.core.errors import GitError, InvalidRequestError, NotFoundError
from pensieve.core.paths import ancestors
from pensieve.evidence.changes import AS_STORED
from pensieve.evidence.forge.policy import POLICY_FILE, Policy, Rules, matches, parse
from pensieve.evidence.forge.workbench import Workbench
from pensieve.sources.git.checkout import is_root, normalise_remote
from pensieve.sources.git.command import git, readable
from pensieve.sources.git.remote import origin_of

HEADS, TAGS, ORIGIN = "refs/heads/", "refs/tags/", "refs/remotes/origin/"
FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def is_zero(sha: str) -> bool:
    return not sha.strip("0")


def full_ref(name: str) -> str:
    return name if name.startswith("refs/") else HEADS + name


class Repository:
    def __init__(
        self,
        root: str,
        git_dir: str,
        bench: Workbench,
        name: str | None,
        default: str | None,
        is_server: bool,
    ) -> None:
        self.root, self._git_dir, self.bench = root, git_dir, bench
        self.name = (normalise_remote(name) or name.lower()) if name else None
        self.name = self.name or normalise_remote(origin_of(root))
        self.zero = "0" * (64 if bench.object_format == "sha256" else 40)
        fields = "%(refname)%00%(objecttype)%00%(objectname)%00%(*objecttype)%00%(*objectname)"
        self.refs: dict[str, str] = {}
        """Each ref that leads to a commit, as this clone names it."""
        for line in self._git("for-each-ref", f"--format={fields}").split("\n")[:-1]:
            ref, kind, sha, inner_kind, inner = line.split("\0")
            if "commit" in (kind, inner_kind):
                self.refs[readable(ref)] = inner or sha
        # A clone's own branches are its user's, and anyone may have moved them.
        # On a server, though, anyone may push a ref that looks like origin's.
        fetching = "" if is_server else self._git("config", "--get-all", "remote.origin.fetch")
        self._follows = f":{ORIGIN}" in fetching and any(r.startswith(ORIGIN) for r in self.refs)
        prefix = ORIGIN if self._follows else HEADS
        self.published = {
            HEADS + ref.removeprefix(prefix) if ref.startswith(prefix) else ref: sha
            for ref, sha in self.refs.items()
            if ref.startswith((prefix, TAGS)) and ref != f"{ORIGIN}HEAD"
        }
        """The branches and tags, as the forge names them."""
        self.default = full_ref(default or self._default())

    def resolve(self, revision: str) -> str:
        """A commit's id, which may be one that is still in a push's quarantine."""
        ask = self.bench.git if FULL_ID.fullmatch(revision) else self._git
        try:
            found = ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            found = ""
        if not FULL_ID.fullmatch(sha := found.strip()):
            raise NotFoundError(f"{self.root} has no commit {revision}. Fetch it first.")
        return sha

    def policy_at(self, commit: str | None, where: str) -> Policy | None:
        for _, kind, content in self.bench.objects([f"{commit}:{POLICY_FILE}"] if commit else []):
            return parse(content if kind == "blob" else b"\0", Policy, f"{POLICY_FILE} {where}")
        return None

    def previous_tag(self, head: str, pattern: str, besides: str | None = None) -> str | None:
        """The nearest matching tag in the history of `head`."""
        tagged = {
            sha: name
            for ref, sha in sorted(self.published.items())
            if ref.startswith(TAGS)
            and (name := ref.removeprefix(TAGS)) != besides
            and matches(pattern, name)
        }
        history = reversed(self.bench.between([self.resolve(head)], [], "--date-order"))
        return next((tagged[sha] for sha in history if sha in tagged), None)

    def could_check_out(self, path: str) -> bool:
        file = Path(os.path.abspath(path))
        places = (file, file.resolve())
        return any(
            p.is_relative_to(self.root) and not p.is_relative_to(self._git_dir) for p in places
        )

    def protects(self, ref: str, rules: Rules) -> bool:
        return ref == self.default or any(matches(full_ref(each), ref) for each in rules.protected)

    def fetched_at(self) -> datetime | None:
        """None for a repository that follows no other, and so cannot be behind."""
        files = [Path(self._git_dir, name) for name in ("FETCH_HEAD", "packed-refs")]
        times = [file.stat().st_mtime for file in files if file.exists()]
        return datetime.fromtimestamp(max(times), UTC) if times and self._follows else None

    def _default(self) -> str:
        """Never the branch that is checked out, which is the change itself."""
        if self._follows:
            if named := self._git("symbolic-ref", "-q", f"{ORIGIN}HEAD").strip():
                return named.removeprefix(ORIGIN)
        elif self.root == self._git_dir and (named := self._git("symbolic-ref", "-q", "HEAD")):
            return named.strip()
        for name in ("main", "master"):
            if HEADS + name in self.published:
                return name
        raise InvalidRequestError(
            f"Cannot tell the default branch of {self.root}. Name it with --default-branch."
        )

    def _git(self, *arguments: str) -> str:
        return git(self.root, *arguments, config=AS_STORED)


@contextmanager
def open_repository(
    folder: str,
    name: str | None = None,
    default_branch: str | None = None,
    incoming: Sequence[str] | None = None,
) -> Iterator[Repository]:
    """`incoming` is for a server that is taking a push: the folders of its quarantine."""
    around = ancestors(os.path.realpath(folder))
    if not os.path.isdir(folder) or not (root := next(filter(_is_repository, around), None)):
        raise NotFoundError(f"{folder} is not in a git repo. Name one with --repo.")
    asked = ("--is-shallow-repository", "--show-object-format", "--git-common-dir")
    is_shallow, object_format, common = git(root, "rev-parse", *asked).split("\n")[:3]
    if is_shallow != "false":
        raise GitError(
            f"{root} is a shallow clone, which hides commits. Run `git fetch --unshallow`, "
            "or check out with `fetch-depth: 0`."
        )
    git_dir = os.path.realpath(os.path.join(root, common))
    if any(Path(git_dir, "objects/pack").glob("*.promisor")):
        raise GitError(
            f"{root} is a partial clone, which lacks files that patch ids and merges need. "
            "Clone it without --filter."
        )
    with tempfile.TemporaryDirectory(prefix="pensieve-") as scratch:
        lenders = [os.path.join(git_dir, "objects"), *map(os.path.abspath, incoming or ())]
        bench = Workbench(Path(scratch).resolve(), lenders, object_format)
        yield Repository(root, git_dir, bench, name, default_branch, incoming is not None)


def _is_repository(folder: str) -> bool:
    inside = Path(folder)
    return is_root(folder) or ((inside / "HEAD").is_file() and (inside / "objects").is_dir())
