"""What has happened in a thread's repo since its session last wrote."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from pensieve.core.errors import GitError
from pensieve.core.paths import relative
from pensieve.core.programs import TooMuchOutputError
from pensieve.core.text import counted
from pensieve.sources.git.history import Arrival, arrivals
from pensieve.sources.git.refs import Ref, read_refs
from pensieve.threads.evidence import Findings

_MOST_COMMITS, _COMMITS_NAMED, _FILES_NAMED = 500, 10, 5
_SAVING_SECONDS = 5
"""A formatter or a hook may write a file just after the session's last word."""


def drift_in(findings: Findings, since: float, files: Collection[str]) -> list[str]:
    """`files` are those that the session edited, by their whole paths."""
    folders = {findings.root, *(each.path for each in findings.folders)}
    inner = {path for file in files for folder in folders if (path := relative(file, folder))}
    found = list(_rewritten(findings, since))
    try:
        return found + list(_commits(findings, since, inner))
    except (GitError, TooMuchOutputError, OSError):
        return [*found, f"Its commits since are unknown: git could not read {findings.root}."]


def _rewritten(findings: Findings, since: float) -> Iterator[str]:
    later = []
    for folder in findings.folders:
        for path in folder.uncommitted:
            with suppress(OSError, ValueError):
                if os.lstat(os.path.join(folder.path, path)).st_mtime > since + _SAVING_SECONDS:
                    later.append(path)
    if later:
        yield f"Saved since, and not committed: {_named(later)}"


def _commits(findings: Findings, since: float, files: set[str]) -> Iterator[str]:
    refs = read_refs(findings.root)

    def new_on(name: str, not_in: list[str]) -> Iterator[tuple[Ref, list[Arrival]]]:
        tips = [refs.local.get(name), refs.tracking.get((findings.remote, name))]
        for tip in filter(None, tips):
            if found := arrivals(findings.root, tip.sha, not_in, since, _MOST_COMMITS):
                yield tip, found
            not_in.append(tip.sha)

    trunks: list[str] = []
    on_trunk = list(new_on(refs.default, trunks))
    for branch in findings.branches:
        for tip, commits in new_on(branch.name, [*trunks]):
            # Rewriting keeps the author's time.
            new = [each for each in commits if each.author_time > since]
            if rewritten := len(commits) - len(new):
                yield f"{tip.label} was amended or rebased: {counted(rewritten, 'commit')}."
            if new:
                yield f"{tip.label} has {_counted(new)}."
            yield from (_commit(each, each.files) for each in new[:_COMMITS_NAMED])
    for tip, commits in on_trunk:
        touching = [each for each in commits if files.intersection(each.files)]
        yield f"{tip.label} has {_counted(commits)}, {len(touching)} in files the session edited."
        for each in touching[:_COMMITS_NAMED]:
            yield _commit(each, sorted(files.intersection(each.files)))


def _counted(commits: list[Arrival]) -> str:
    return "at least " * (len(commits) == _MOST_COMMITS) + counted(len(commits), "new commit")


def _commit(commit: Arrival, files: list[str]) -> str:
    return f"  {commit.sha[:7]} {commit.subject}" + f" ({_named(files)})" * bool(files)


def _named(files: list[str]) -> str:
    more = len(files) - _FILES_NAMED
    return ", ".join(files[:_FILES_NAMED]) + f" and {more:,} more" * (more > 0)
