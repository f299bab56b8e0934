"""Seals a segment for each commit that a command made. `wrap` does so through this too."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pensieve.core.errors import GitError, first_line
from pensieve.core.lossless import as_bytes
from pensieve.core.programs import TooMuchOutputError
from pensieve.evidence.changes import changes_of
from pensieve.evidence.collect.attempt import Attempt
from pensieve.evidence.forge.workbench import Workbench
from pensieve.evidence.format.bodies import Change, Derivation
from pensieve.evidence.format.records import Kind
from pensieve.evidence.harness.lineage import Made, commits_made, makes
from pensieve.evidence.harness.marks import Moved, Trail
from pensieve.evidence.harness.uncommitted import MOST_BYTES, READABLE_DIFF
from pensieve.sources.git.checkout import normalise_remote
from pensieve.sources.git.command import git

SEALED = "sealed"
"""The key, in an attempt's state, of the commits that its run has sealed."""

_DIFF = "text/x-diff"
_MOST_SOURCES = 2000


def repository_of(folder: str | None) -> str | None:
    """Takes a working tree's root, or a git folder."""
    with suppress(GitError):
        url = git(folder, "config", "--get", "remote.origin.url") if folder else ""
        return normalise_remote(url.strip())
    return None


def seal_commits(trails: Sequence[Trail], attempt: Attempt) -> int:
    """Return how many commits were made. One that cannot be read becomes a gap."""
    count = 0
    for trail in trails:
        if not (made := [new for _, new, _, verb, phase in trail["moves"] if makes(verb, phase)]):
            continue
        try:
            with _bench(trail["common"], made[0]) as bench:
                count += _seal(bench, trail, attempt)
        except GitError as error:
            reason = f"The commits made in {trail['root']} could not be read: {first_line(error)}"
            attempt.gap(Kind.COMMIT_EVIDENCE, reason)
    return count


def with_reported(trails: Sequence[Trail], reported: Sequence[str], span: range) -> list[Trail]:
    """Add the commits that git reported and no reflog showed, as in a worktree that has gone.

    The command's output is only a lead: the commit must exist, and date from within `span`.
    """
    seen = [move[1] for trail in trails for move in trail["moves"]]
    result = []
    for trail in trails:
        moves = [*trail["moves"]]
        for short in reported:
            if not any(sha.startswith(short) for sha in seen):
                found = list(_as_move(trail["common"], short, span))
                moves, seen = moves + found, seen + [move[1] for move in found]
        result.append(trail | {"moves": moves})
    return result


def add_uncommitted(root: str, patch: bytes, attempt: Attempt, *, is_late: bool = False) -> None:
    """`is_late` says that the tree was read after the session, and may hold others' work."""
    if patch:
        body = {"commit": None, "folder": attempt.mask(root), "late": is_late}
        attempt.add(Kind.PATCH, body, patch, _DIFF, repository_of(root) or "")


def _as_move(common: str, short: str, span: range) -> Iterator[Moved]:
    with suppress(GitError, ValueError):
        asked = ("rev-list", "--no-walk", "--format=%at %ct %P", f"{short}^{{commit}}", "--")
        _, sha, authored, committed, parent, *_ = [*git(common, *asked).split(), ""]
        if int(authored) in span and int(committed) in span:
            yield parent, sha, float(committed), "commit", ""


@contextmanager
def _bench(common: str, sha: str) -> Iterator[Workbench]:
    """So that no attribute of the repo's hides a change, and the ids are those of the gates."""
    with tempfile.TemporaryDirectory(prefix="pensieve-segment-") as folder:
        object_format = "sha256" if len(sha) == 64 else "sha1"
        bench = Workbench(Path(folder), [os.path.join(common, "objects")], object_format)
        with suppress(FileNotFoundError):
            shutil.copy(os.path.join(common, "shallow"), os.path.join(bench.root, ".git"))
        yield bench


def _seal(bench: Workbench, trail: Trail, attempt: Attempt) -> int:
    sealed: list[str] = attempt.state.setdefault(SEALED, [])
    found = commits_made(bench, trail["moves"], trail["brought"])
    lone_sources = (each.sources[0] for each in found if len(each.sources) == 1)
    present = bench.commits(lone_sources)
    changes = changes_of(bench.root, [*(each.sha for each in found), *present])
    repository = repository_of(trail["common"]) or ""
    # Calls that overlap each see the other's commits.
    for made in (each for each in found if each.sha not in sealed):
        change = changes[made.sha]
        if made.relation and len(made.sources) > _MOST_SOURCES:
            continue
        if made.relation:
            body = Derivation(relation=made.relation, commit=change, sources=made.sources)
            attempt.add(Kind.DERIVATION, body, repository=repository)
        if _is_claimed(made, changes, sealed):
            _add_patch(bench, change, attempt, repository)
            attempt.seal(change, repository)
            sealed.append(made.sha)
    return len(found)


def _is_claimed(made: Made, changes: dict[str, Change], sealed: Sequence[str]) -> bool:
    """To replay somebody else's change is not to make it."""
    if made.relation == "merge-of":
        return made.is_by_hand
    if any(source in sealed for source in made.sources):
        return True
    source = changes.get(made.sources[0]) if len(made.sources) == 1 else None
    return made.is_by_hand and not (source and _ids(source) == _ids(changes[made.sha]))


def _ids(change: Change) -> object:
    return (change.patch_id, change.verbatim_patch_id) if change.patch_id else change.tree


def _add_patch(bench: Workbench, change: Change, attempt: Attempt, repository: str) -> None:
    """A merge's patch is what it has and none of its parents does."""
    asked = ("diff-tree", "--root", "--cc", "--no-commit-id", *READABLE_DIFF, change.sha, "--")
    try:
        patch = as_bytes(git(bench.root, *asked, most_bytes=MOST_BYTES))
    except TooMuchOutputError:
        attempt.gap(Kind.PATCH, f"The diff of {change.sha} has over {MOST_BYTES:,} bytes.")
    else:
        attempt.add(Kind.PATCH, {"commit": change.sha}, patch, _DIFF, repository)
