"""One repo's commits, sorted by who made them and by what they changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from pensieve.people.authorship import Commit

_SWEEP_FILES = 50
"""A commit with more is a rename, a reformat or an import, and shows no shared work."""
_AREA_DEPTH, _AREAS = 2, 4


class Tally:
    def __init__(self, commits: Sequence[Commit]) -> None:
        """They are newest first."""
        self.commits = commits

    @cached_property
    def by_author(self) -> dict[str, list[Commit]]:
        found = defaultdict(list)
        for commit in self.commits:
            found[commit.author].append(commit)
        return dict(found)

    @cached_property
    def editors(self) -> dict[str, dict[str, float]]:
        """For each path, when each author last changed it."""
        found: dict[str, dict[str, float]] = defaultdict(dict)
        for commit in reversed(self.commits):
            for path in focused(commit):
                found[path][commit.author] = commit.time
        return dict(found)


def focused(commit: Commit) -> tuple[str, ...]:
    return commit.paths if len(commit.paths) <= _SWEEP_FILES else ()


def main_folders(commits: Iterable[Commit], exists: Callable[[str], bool]) -> list[str]:
    counts: Counter[str] = Counter()
    for commit in commits:
        counts.update(sorted({"/".join(p.split("/")[:-1][:_AREA_DEPTH]) for p in focused(commit)}))
    return [folder for folder, _ in counts.most_common() if folder and exists(folder)][:_AREAS]
